//! What the fake keeps.

use std::collections::{BTreeMap, HashMap};

use channels_adapter_kit::json::Fields;
use channels_core::File;
use serde_json::{Value, json};

use super::BOT;

/// All that the fake keeps.
#[derive(Default)]
pub struct World {
    /// Every event, in the order of arrival. A sync's position is an index into it.
    pub(super) stream: Vec<Entry>,
    pub(super) by_id: HashMap<String, usize>,
    pub(super) rooms: HashMap<String, Room>,
    /// The events that relate to each, oldest first.
    pub(super) children: HashMap<String, Vec<usize>>,
    pub(super) transactions: HashMap<String, String>,
    pub(super) files: Vec<File>,
    pub(super) has_synced: bool,
    made: usize,
}

pub(super) struct Entry {
    pub room: String,
    pub event: Value,
    /// It is sent as this text, whatever the filter.
    pub forced: Option<String>,
}

#[derive(Default)]
pub(super) struct Room {
    pub events: Vec<usize>,
    /// By type and state key.
    pub state: BTreeMap<(String, String), Value>,
}

impl Room {
    pub fn member(&self, user: &str) -> &Value {
        self.state.get(&("m.room.member".to_owned(), user.to_owned())).unwrap_or(&Value::Null)
    }
}

impl World {
    /// An event with a new id, which has not been sent yet.
    pub fn event(&mut self, sender: &str, kind: &str, content: Value) -> Value {
        self.made += 1;
        let id = format!("$e{}", self.made);
        json!({ "event_id": id, "type": kind, "sender": sender, "origin_server_ts": self.made, "content": content })
    }

    /// Sends an event, and gives its id.
    pub fn send(&mut self, room: &str, sender: &str, kind: &str, content: Value) -> String {
        let event = self.event(sender, kind, content);
        self.append(room, event, None)
    }

    /// Sends a state event.
    pub fn set_state(&mut self, room: &str, sender: &str, kind: &str, key: &str, content: Value) {
        let mut event = self.event(sender, kind, content);
        event["state_key"] = key.into();
        let (state, key) = (&mut self.rooms.entry(room.to_owned()).or_default().state, (kind.into(), key.into()));
        if let Some(before) = state.get(&key) {
            event["unsigned"]["prev_content"] = before["content"].clone();
        }
        state.insert(key, event.clone());
        self.append(room, event, None);
    }

    /// Has `sender` change a user's membership.
    pub fn set_member(&mut self, room: &str, sender: &str, user: &str, membership: &str) {
        let name = user.get(1..).and_then(|id| id.split(':').next()).unwrap_or_default().to_uppercase();
        self.set_state(room, sender, "m.room.member", user, json!({ "membership": membership, "displayname": name }));
    }

    /// Makes a room that these have joined.
    pub fn create(&mut self, room: &str, members: &[&str]) {
        members.iter().for_each(|user| self.set_member(room, user, user, "join"));
    }

    /// The bot's membership of a room, or nothing.
    pub fn membership(&self, room: &str) -> &str {
        self.rooms.get(room).map_or("", |room| room.member(BOT)["content"].string("membership"))
    }

    /// The events that the bot has sent to a room, without state.
    pub fn sent(&self, room: &str) -> Vec<Value> {
        let events = self.rooms.get(room).into_iter().flat_map(|room| &room.events).map(|at| &self.stream[*at].event);
        events.filter(|event| event["sender"] == BOT && event["state_key"].is_null()).cloned().collect()
    }

    pub(super) fn append(&mut self, room: &str, event: Value, forced: Option<String>) -> String {
        let (at, id) = (self.stream.len(), event["event_id"].as_str().unwrap_or_default().to_owned());
        if !self.by_id.contains_key(&id) {
            self.by_id.insert(id.clone(), at);
            if let Some(parent) = event["content"]["m.relates_to"].given("event_id") {
                self.children.entry(parent.to_owned()).or_default().push(at);
            }
        }
        self.rooms.entry(room.to_owned()).or_default().events.push(at);
        self.stream.push(Entry { room: room.to_owned(), event, forced });
        id
    }

    pub(super) fn related(&self, parent: &str, kind: &str) -> impl DoubleEndedIterator<Item = usize> {
        let is_kind = move |at: &usize| self.stream[*at].event["content"]["m.relates_to"]["rel_type"] == kind;
        self.children.get(parent).into_iter().flatten().copied().filter(is_kind)
    }

    /// An event with its latest edit bundled.
    pub(super) fn bundled(&self, at: usize) -> Value {
        let mut event = self.stream[at].event.clone();
        let edit = self.related(event.string("event_id"), "m.replace").next_back();
        if let Some(edit) = edit {
            event["unsigned"]["m.relations"]["m.replace"] = self.stream[edit].event.clone();
        }
        event
    }
}
