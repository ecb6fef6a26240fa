//! What the fake keeps.

use std::collections::{BTreeMap, HashMap};

use channels_adapter_kit::json::Fields;
use channels_core::{Bytes, Timestamp};
use serde_json::{Value, json};
use serenity::all::Permissions;

use super::gateway::Session;
use super::{ANN, BO, BOT, BOT_ROLE, CHANNEL, Call, DM, FORUM, Fault, GUILD, Gateway, STAFF};
use crate::snowflake::{self, number};

pub(super) struct World {
    pub url: String,
    pub socket_url: String,
    pub gateway: Gateway,
    pub session: Option<Session>,
    pub frames: Vec<Value>,
    pub calls: Vec<Call>,
    pub faults: Vec<(String, Fault)>,
    pub denied: Permissions,
    pub channels: BTreeMap<String, Value>,
    pub messages: BTreeMap<u64, Value>,
    pub nonces: HashMap<String, u64>,
    pub files: HashMap<String, Bytes>,
    pub link_version: u32,
    pub commands: Vec<Value>,
    /// The Interactions Endpoint URL.
    pub endpoint: Option<String>,
    /// By token: when each was made, and whether it has had its first answer.
    pub interactions: HashMap<String, (Timestamp, bool)>,
    last_id: u64,
}

pub(super) fn user(id: &str) -> Value {
    match id {
        BOT => json!({ "id": id, "username": "acme", "bot": true }),
        ANN => json!({ "id": id, "username": "ann", "global_name": "Ann" }),
        BO => json!({ "id": id, "username": "bo", "global_name": "Bo" }),
        _ => json!({ "id": id, "username": format!("user{id}") }),
    }
}

pub(super) fn member(id: &str) -> Value {
    json!({ "user": user(id), "roles": Vec::from_iter((id == ANN).then_some(STAFF)) })
}

pub(super) fn roles() -> Value {
    json!([{ "id": BOT_ROLE, "name": "acme", "tags": { "bot_id": BOT } }, { "id": STAFF, "name": "Staff" }])
}

/// The ids in each `<@…>` whose opening is `start`.
fn named<'a>(text: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).filter_map(|rest| Some(rest.split_once('>')?.0)).filter(|id| number(id) > 0)
}

impl World {
    pub fn new(url: String, socket_url: String) -> Self {
        let channels = [
            json!({ "id": CHANNEL, "type": 0, "guild_id": GUILD, "name": "general", "parent_id": "99" }),
            json!({ "id": FORUM, "type": 15, "guild_id": GUILD, "name": "questions" }),
            json!({ "id": DM, "type": 1 }),
        ];
        Self {
            url,
            socket_url,
            gateway: Gateway {
                heartbeat_interval: 41_250,
                answers_heartbeats: true,
                is_up: true,
                allows_content: true,
                identifies_left: 1000,
            },
            session: None,
            frames: Vec::new(),
            calls: Vec::new(),
            faults: Vec::new(),
            denied: Permissions::empty(),
            channels: channels.map(|channel| (channel.string("id").to_owned(), channel)).into(),
            messages: BTreeMap::new(),
            nonces: HashMap::new(),
            files: HashMap::new(),
            link_version: 0,
            commands: Vec::new(),
            endpoint: None,
            interactions: HashMap::new(),
            last_id: 0,
        }
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id = self.last_id.max(snowflake::at(Timestamp::now())) + 1;
        self.last_id
    }

    pub fn in_guild(&self, are_threads: bool) -> Vec<&Value> {
        let is_wanted = |channel: &&Value| channel["guild_id"] == GUILD && (channel["type"] == 11) == are_threads;
        self.channels.values().filter(is_wanted).collect()
    }

    pub fn direct_channel(&mut self, person: &str) -> Value {
        let id = format!("7{person}");
        self.channels.entry(id.clone()).or_insert(json!({ "id": id, "type": 1 })).clone()
    }

    pub fn add_thread(&mut self, parent: &str, id: &str, name: &str) -> Value {
        let thread = json!({ "id": id, "type": 11, "guild_id": GUILD, "parent_id": parent, "name": name });
        self.channels.insert(id.to_owned(), thread.clone());
        self.dispatch("THREAD_CREATE", thread.clone());
        thread
    }

    /// Stores a message, with `fields` over the usual ones.
    pub fn add_message(&mut self, id: u64, channel: &str, author: &str, fields: Value) -> Value {
        let text = fields.string("content");
        let mut message = json!({
            "id": id.to_string(), "type": 0, "channel_id": channel, "author": user(author), "content": "",
            "edited_timestamp": null, "attachments": [], "embeds": [], "components": [],
            "mentions": named(text, "<@").map(user).collect::<Vec<_>>(),
            "mention_roles": named(text, "<@&").collect::<Vec<_>>(),
        });
        fields.as_object().into_iter().flatten().for_each(|(name, value)| message[name] = value.clone());
        if let Some(quoted) = self.messages.get(&number(fields["message_reference"].string("message_id"))) {
            (message["type"], message["referenced_message"]) = (19.into(), quoted.clone());
        }
        if let Some(channel) = self.channels.get_mut(channel) {
            channel["last_message_id"] = id.to_string().into();
            if channel["type"] == 11 {
                let count = channel["total_message_sent"].as_u64().unwrap_or(0);
                (message["position"], channel["total_message_sent"]) = (count.into(), (count + 1).into());
            }
        }
        self.messages.insert(id, message.clone());
        message
    }

    pub fn add_file(&mut self, name: &str, bytes: Bytes) -> Value {
        let id = self.next_id().to_string();
        let file = json!({ "id": id, "filename": name, "size": bytes.len() });
        self.files.insert(id, bytes);
        file
    }

    /// A message as REST gives it: with fresh links, and without what only the gateway adds.
    pub fn shown(&self, message: &Value) -> Value {
        let mut message = message.clone();
        for file in message["attachments"].as_array_mut().into_iter().flatten() {
            file["url"] = format!("{}/attachments/{}?hm={}", self.url, file.string("id"), self.link_version).into();
        }
        message
    }

    /// A message as the gateway gives it.
    pub fn event(&self, message: &Value) -> Value {
        let mut event = self.shown(message);
        if let Some(channel) = self.channels.get(message.string("channel_id")) {
            event["channel_type"] = channel["type"].clone();
            if channel["guild_id"] == GUILD {
                (event["guild_id"], event["member"]) = (GUILD.into(), member(message["author"].string("id")));
            }
        }
        event
    }
}
