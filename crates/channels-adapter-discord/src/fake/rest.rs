//! The fake's REST routes.

use channels_adapter_kit::emoji::Emoji;
use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_core::{Bytes, Timestamp};
use serde_json::{Value, json};
use serenity::all::{ApplicationFlags, Permissions};

use super::world::{World, member, roles, user};
use super::{BOT, Call, GUILD, body, people};
use crate::snowflake::number;

/// A body, null for 204, or a refusal's status and body.
pub(super) type Answer = Result<Value, (u16, Value)>;

pub(super) fn refuse<T>(status: u16, code: u64) -> Result<T, (u16, Value)> {
    Err((status, json!({ "code": code, "message": "Refused" })))
}

impl World {
    pub fn answer(&mut self, call: &Call, file: Option<Bytes>) -> Answer {
        let (words, body): (Vec<_>, _) = (call.path.split('/').skip(1).collect(), &call.body);
        let method = call.route.split(' ').next().unwrap_or_default();
        match (method, &words[..]) {
            (_, ["channels", id, ..]) if !self.channels.contains_key(*id) => refuse(404, 10003),
            (_, ["channels", id, "messages", message, ..])
                if self.messages.get(&number(message)).is_none_or(|message| message["channel_id"] != *id) =>
            {
                refuse(404, 10008)
            }
            ("GET", ["channels", id]) => Ok(self.channels[*id].clone()),
            ("POST", ["channels", _, "typing"]) => Ok(Value::Null),
            ("GET", ["channels", id, "messages"]) => self.history(id, &call.query),
            ("POST", ["channels", id, "messages"]) => self.create(id, body, file),
            (_, ["channels", id, "messages", message, rest @ ..]) => self.on_message(method, id, message, rest, body),
            ("GET", ["users", "@me"]) => Ok(user(BOT)),
            ("GET", ["users", "@me", "guilds"]) => Ok(json!([{ "id": GUILD }])),
            ("POST", ["users", "@me", "channels"]) if self.channels.contains_key(body.string("recipient_id")) => {
                refuse(400, 50033)
            }
            ("POST", ["users", "@me", "channels"]) => Ok(self.direct_channel(body.string("recipient_id"))),
            ("GET", ["oauth2", "applications", "@me"]) => Ok(self.app()),
            ("PATCH", ["applications", "@me"]) => {
                if let Some(url) = body.given("interactions_endpoint_url") {
                    self.endpoint =
                        Some(url.starts_with("https://").then(|| url.to_owned()).map_or(refuse(400, 50035), Ok)?);
                }
                if let Some(flags) = body["flags"].as_u64() {
                    self.gateway.allows_content = flags & ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED.bits() != 0;
                }
                Ok(self.app())
            }
            ("GET", ["gateway", "bot"]) => {
                let limit = json!({ "remaining": self.gateway.identifies_left, "reset_after": 3_600_000 });
                Ok(json!({ "url": self.socket_url, "shards": 1, "session_start_limit": limit }))
            }
            ("GET", ["guilds", GUILD, "roles"]) => Ok(roles()),
            ("GET", ["guilds", GUILD, "channels"]) => Ok(json!(self.in_guild(false))),
            ("GET", ["guilds", GUILD, "threads", "active"]) => Ok(json!({ "threads": self.in_guild(true) })),
            ("GET", ["guilds", GUILD, "members", id]) => Ok(member(id)),
            ("GET", ["applications", BOT, "commands"]) => Ok(json!(self.commands)),
            ("POST", ["applications", BOT, "commands"]) => {
                self.commands.retain(|command| command["name"] != body["name"]);
                self.commands.push(body.clone());
                Ok(body.clone())
            }
            ("POST", ["interactions", _, token, "callback"]) => match self.interactions.get_mut(*token) {
                Some((_, true)) => refuse(400, 40060),
                Some((at, is_answered)) if Timestamp::now().since(*at) <= Duration::from_secs(3) => {
                    *is_answered = true;
                    Ok(Value::Null)
                }
                _ => refuse(404, 10062),
            },
            ("POST", ["webhooks", BOT, token]) => match self.interactions.get(*token) {
                Some((_, true)) => body::fields(body),
                _ => refuse(404, 10015),
            },
            _ => refuse(404, 0),
        }
    }

    fn app(&self) -> Value {
        let mut flags = ApplicationFlags::GATEWAY_GUILD_MEMBERS_LIMITED | ApplicationFlags::APPLICATION_COMMAND_BADGE;
        flags.set(ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED, self.gateway.allows_content);
        let (key, endpoint) = (people::public_key(), &self.endpoint);
        json!({ "id": BOT, "verify_key": key, "flags": flags.bits(), "interactions_endpoint_url": endpoint })
    }

    fn need(&self, channel: &str, permissions: Permissions) -> Answer {
        let is_denied = self.channels[channel]["guild_id"] == GUILD && self.denied.intersects(permissions);
        if is_denied { refuse(403, 50013) } else { Ok(Value::Null) }
    }

    fn history(&self, channel: &str, query: &[(String, String)]) -> Answer {
        let get = |name: &str| query.iter().find(|(key, _)| key == name).map(|(_, value)| number(value));
        let (limit, before, after) = (get("limit").unwrap_or(50) as usize, get("before"), get("after"));
        if !(1..=100).contains(&limit) || before.and(after).is_some() {
            return refuse(400, 50035);
        }
        if self.need(channel, Permissions::READ_MESSAGE_HISTORY).is_err() {
            return Ok(json!([]));
        }
        let range = self
            .messages
            .range(after.map_or(0, |id| id.saturating_add(1))..=before.map_or(u64::MAX, |id| id.saturating_sub(1)));
        let all: Vec<_> =
            range.map(|(_, message)| message).filter(|message| message["channel_id"] == channel).collect();
        let skipped = if after.is_some() { 0 } else { all.len().saturating_sub(limit) };
        Ok(all.into_iter().skip(skipped).take(limit).rev().map(|message| self.shown(message)).collect())
    }

    fn create(&mut self, channel: &str, body: &Value, file: Option<Bytes>) -> Answer {
        match self.channels[channel]["type"].as_u64() {
            Some(15) => refuse(400, 40058),
            Some(11) => self.need(channel, Permissions::SEND_MESSAGES_IN_THREADS),
            _ => self.need(channel, Permissions::SEND_MESSAGES),
        }?;
        if body["message_reference"].is_object() && self.need(channel, Permissions::READ_MESSAGE_HISTORY).is_err() {
            return refuse(400, 160_002);
        }
        let mut fields = body::fields(body)?;
        if let Some(id) = self.nonces.get(body.string("nonce")).filter(|_| body["enforce_nonce"] == true) {
            return self.messages.get(id).map_or_else(|| refuse(404, 10008), |message| Ok(self.shown(message)));
        }
        match file {
            Some(bytes) if bytes.len() > 10 << 20 => return refuse(413, 40005),
            Some(bytes) => {
                self.need(channel, Permissions::ATTACH_FILES)?;
                fields["attachments"] = json!([self.add_file(body["attachments"][0].string("filename"), bytes)]);
            }
            None if fields.given("content").is_none()
                && body.list("embeds").len() + body.list("components").len() == 0 =>
            {
                return refuse(400, 50006);
            }
            None => {}
        }
        let id = self.next_id();
        let message = self.add_message(id, channel, BOT, fields);
        self.nonces.extend(body.given("nonce").map(|nonce| (nonce.to_owned(), id)));
        let mut event = self.event(&message);
        event["nonce"] = body["nonce"].clone();
        self.dispatch("MESSAGE_CREATE", event);
        Ok(self.shown(&message))
    }

    fn on_message(&mut self, method: &str, channel: &str, id: &str, rest: &[&str], body: &Value) -> Answer {
        let mut message = self.messages[&number(id)].clone();
        match (method, rest) {
            ("GET", []) => self.need(channel, Permissions::READ_MESSAGE_HISTORY).map(|_| self.shown(&message)),
            ("PATCH" | "DELETE", []) if message["author"]["id"] != BOT => refuse(403, 50005),
            ("PATCH", []) => {
                body::fields(body)?
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(name, new)| message[name] = new.clone());
                message["edited_timestamp"] = serenity::all::Timestamp::now().to_string().into();
                self.dispatch("MESSAGE_UPDATE", self.event(&message));
                self.messages.insert(number(id), message.clone());
                Ok(message)
            }
            ("DELETE", []) => {
                self.messages.remove(&number(id));
                let guild = self.channels[channel]["guild_id"].clone();
                self.dispatch("MESSAGE_DELETE", json!({ "id": id, "channel_id": channel, "guild_id": guild }));
                Ok(Value::Null)
            }
            ("POST", ["threads"]) => {
                self.need(channel, Permissions::CREATE_PUBLIC_THREADS)?;
                match body.string("name") {
                    name if !(1..=100).contains(&name.encode_utf16().count()) => refuse(400, 50035),
                    _ if self.channels[channel]["type"] != 0 => refuse(400, 50024),
                    _ if self.channels.contains_key(id) => refuse(400, 160_004),
                    name => Ok(self.add_thread(channel, id, name)),
                }
            }
            ("PUT" | "DELETE", ["reactions", emoji, "@me"]) => {
                self.need(channel, Permissions::ADD_REACTIONS)?;
                let emoji = percent_encoding::percent_decode_str(emoji).decode_utf8_lossy();
                if (emoji.is_ascii() || Emoji::find(&emoji).is_none()) && !emoji.contains(':') {
                    return refuse(400, 10014);
                }
                let others = message.list("reactions").iter().filter(|one| one["emoji"]["name"] != *emoji).cloned();
                let added = (method == "PUT").then(|| json!({ "me": true, "emoji": { "name": emoji } }));
                message["reactions"] = others.chain(added).collect();
                self.messages.insert(number(id), message);
                Ok(Value::Null)
            }
            _ => refuse(404, 0),
        }
    }
}
