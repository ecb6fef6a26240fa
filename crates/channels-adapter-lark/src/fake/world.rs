//! What the fake keeps, and its long connection.

use std::collections::{BTreeMap, HashMap};

use channels_core::{Bytes, Timestamp};
use channels_fake::{Answer, Call, Messages, Socket};
use serde_json::{Value, json};

use super::cards::Entity;
use super::{APP_ID, BOT, inner};
use crate::frame::{CONTROL, DATA, Frame};

/// The `service_id` in a connection's URL.
pub(super) const SERVICE: i32 = 33_554_678;
const SCOPES: &str = "im:message im:message.p2p_msg:readonly im:message.group_msg im:resource cardkit:card:write \
    contact:user.basic_profile:readonly";

/// A message.
#[derive(Clone, Debug, Default)]
pub struct Posted {
    /// Its id.
    pub id: String,
    /// Its chat.
    pub chat: String,
    /// The sender's `open_id`.
    pub sender: String,
    /// Its `msg_type`.
    pub kind: String,
    /// Its content.
    pub content: Value,
    /// The first message of its thread or of its chain of replies.
    pub root: Option<String>,
    /// Lark's id for its thread.
    pub thread: Option<String>,
    /// Whether it has been recalled.
    pub is_recalled: bool,
    /// The messages that it forwards.
    pub forwards: Vec<String>,
    /// The names of the bot's reactions to it.
    pub reactions: Vec<String>,
}

/// All that the fake keeps.
#[derive(Default)]
pub struct World {
    /// Everybody's messages: by their thread's first message, or else by their chat.
    pub messages: Messages<Posted>,
    /// Uploads and people's files, by key.
    pub files: HashMap<String, Bytes>,
    /// The scopes that the app has been granted.
    pub scopes: Vec<String>,
    /// Whether groups refuse a reply in a thread.
    pub refuses_threads: bool,
    /// Only the token of this number works.
    pub token: usize,
    /// What the next polls of an app's registration are answered with. After them it is granted.
    pub registration: Vec<Value>,
    /// The code that each frame came back with, by its number.
    pub answers: BTreeMap<u64, Value>,
    /// How many of Lark's own pings have come.
    pub pings: usize,
    pub(super) entities: HashMap<String, Entity>,
    pub(super) origin: String,
    pub(super) socket: Option<Socket>,
    /// Events that have not been acknowledged, by their frame's number.
    pub(super) pending: BTreeMap<u64, String>,
    pub(super) counter: u64,
}

impl World {
    pub(super) fn new(origin: &str) -> Self {
        Self { origin: origin.to_owned(), scopes: SCOPES.split(' ').map(Into::into).collect(), ..Self::default() }
    }

    pub(super) fn next(&mut self, prefix: &str) -> String {
        self.counter += 1;
        format!("{prefix}{}", self.counter)
    }

    pub(super) fn add(&mut self, mut message: Posted) -> Posted {
        message.id = self.next("om_");
        let place = message.root.as_ref().filter(|_| message.thread.is_some()).unwrap_or(&message.chat);
        self.messages.add(place, &message.id, message.clone());
        message
    }

    /// Makes the thread under a message, if there is none yet, and gives its id.
    pub(super) fn thread_under(&mut self, root: &str) -> Option<String> {
        Some(self.messages.get_mut(root)?.thread.insert(format!("omt_{root}")).clone())
    }

    /// What a message shows: its content, or the card entity that this names.
    pub fn shown<'a>(&'a self, message: &'a Posted) -> &'a Value {
        let entity = message.content["data"]["card_id"].as_str().and_then(|id| self.entities.get(id));
        entity.map_or(&message.content, |entity| &entity.card)
    }

    /// Ends every stream, as Lark does after ten minutes.
    pub fn end_streams(&mut self) {
        self.entities.values_mut().for_each(|entity| entity.card["config"]["streaming_mode"] = false.into());
    }

    /// A message as the API gives it.
    pub(super) fn item(&self, message: &Posted, call: &Call) -> Value {
        let mut sender = match &*message.sender {
            BOT => json!({ "id": APP_ID, "id_type": "app_id", "sender_type": "app" }),
            id => json!({ "id": id, "id_type": "open_id", "sender_type": "user" }),
        };
        if call.query["with_sender_name"] == "true" {
            sender["sender_name"] = if message.sender == BOT { "Acme Helper" } else { "Ann" }.into();
        }
        let content = match &*message.kind {
            _ if message.is_recalled => "This message was recalled".to_owned(),
            "merge_forward" => "Merged and Forwarded Message".to_owned(),
            "interactive" if call.query["card_msg_content_type"] != "user_card_content" => {
                json!({ "elements": [[{ "tag": "text", "text": "Upgrade the client to see this" }]] }).to_string()
            }
            _ => self.shown(message).to_string(),
        };
        json!({
            "message_id": message.id, "chat_id": message.chat, "root_id": message.root, "thread_id": message.thread,
            "msg_type": message.kind, "deleted": message.is_recalled, "sender": sender, "body": { "content": content },
            "create_time": Timestamp::now().0.to_string(),
            "mentions": [{ "key": "@_user_1", "id": BOT, "id_type": "open_id", "name": "Acme Helper" }],
        })
    }

    /// Sends an event down the long connection in so many pieces, the last first, and gives its frame's number.
    pub fn push(&mut self, event: &str, pieces: usize) -> u64 {
        let (id, number) = (self.next("frame-"), self.counter);
        self.pending.insert(number, event.to_owned());
        let mut pieces: Vec<_> = event.as_bytes().chunks(event.len().div_ceil(pieces).max(1)).collect();
        pieces.resize(pieces.len().max(1), b"");
        for (place, piece) in pieces.iter().enumerate().rev() {
            let (sum, place) = (pieces.len().to_string(), place.to_string());
            let headers = [("type", "event"), ("message_id", &*id), ("sum", &sum), ("seq", &place)];
            let payload = Bytes::copy_from_slice(piece);
            self.push_bytes(Frame { sequence: number, payload, ..Frame::new(SERVICE, DATA, &headers) }.bytes());
        }
        number
    }

    /// Sends anything down the long connection.
    pub fn push_bytes(&self, bytes: Bytes) {
        self.socket.iter().for_each(|socket| socket.send_binary(bytes.clone()));
    }

    pub(super) fn connect(&mut self, socket: Option<Socket>) {
        self.socket = socket;
        for event in std::mem::take(&mut self.pending).into_values() {
            self.push(&event, 1);
        }
    }
}

impl channels_fake::World for World {
    fn answer(&mut self, call: &Call) -> Answer {
        self.route(call)
    }

    fn hear(&mut self, socket: &Socket, message: Bytes) {
        let Some(frame) = Frame::read(message).filter(|frame| frame.service == SERVICE) else { return socket.cut() };
        if frame.method == CONTROL && frame.header("type") == "ping" {
            self.pings += 1;
            let payload = json!({ "PingInterval": 120, "ReconnectCount": -1 }).to_string().into();
            return socket.send_binary(Frame { payload, ..Frame::new(SERVICE, CONTROL, &[("type", "pong")]) }.bytes());
        }
        let code = inner(&String::from_utf8_lossy(&frame.payload).into())["code"].clone();
        if code == 200 {
            self.pending.remove(&frame.sequence);
        }
        self.answers.insert(frame.sequence, code);
    }
}
