//! A stand-in for a homeserver on loopback, for the suite, tests of the binary and the benchmark.

mod api;
mod sync;
mod world;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use channels_adapter_kit::json::Fields;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, async_trait};
use channels_fake::{FakePlatform, Fault, Payload, Reply, Server, Shown, Trouble, Wire};
use serde_json::{Value, json};
pub use world::World;

/// The bot's token.
pub const TOKEN: &str = "syt_fake_token";
/// The bot's password.
pub const PASSWORD: &str = "fake-password";
/// The bot.
pub const BOT: &str = "@helper:example.org";
/// The person who talks to it.
pub const ANN: &str = "@ann:example.org";
/// Someone else in [`ROOM`].
pub const BOB: &str = "@bob:example.org";
/// A room of three.
pub const ROOM: &str = "!general:example.org";

/// Starts a fake on which each conversation is a thread in [`ROOM`].
pub async fn platform() -> std::io::Result<FakeMatrix> {
    let server = Server::start(|_| World::default()).await?;
    server.world().create(ROOM, &[ANN, BOB, BOT]);
    Ok(FakeMatrix { server, is_direct: false, roots: Mutex::default() })
}

/// Starts a fake on which each conversation is a direct room.
pub async fn direct() -> std::io::Result<FakeMatrix> {
    Ok(FakeMatrix { is_direct: true, ..platform().await? })
}

/// A running fake. It stops when it is dropped.
pub struct FakeMatrix {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
    is_direct: bool,
    roots: Mutex<HashMap<usize, String>>,
}

impl FakeMatrix {
    fn roots(&self) -> MutexGuard<'_, HashMap<usize, String>> {
        self.roots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn room(&self, conversation: usize) -> String {
        if self.is_direct { format!("!direct{conversation}:example.org") } else { ROOM.to_owned() }
    }

    fn write(&self, conversation: usize, mut content: Value) -> Payload {
        let (room, mut world, mut roots) = (self.room(conversation), self.server.world(), self.roots());
        if world.membership(&room).is_empty() {
            world.create(&room, &[ANN, BOT]);
        }
        content["m.mentions"] = json!({ "user_ids": [BOT] });
        if let Some(root) = roots.get(&conversation).filter(|_| !self.is_direct) {
            content["m.relates_to"] = json!({ "rel_type": "m.thread", "event_id": root });
        }
        let event = world.event(ANN, "m.room.message", content);
        roots.entry(conversation).or_insert_with(|| event.string("event_id").to_owned());
        Payload::new(room, event)
    }

    /// The bot's messages there that have not been redacted, with their edits bundled.
    fn replies(&self, conversation: usize) -> Vec<Value> {
        let world = self.server.world();
        let events: Vec<_> = match self.roots().get(&conversation) {
            Some(_) if self.is_direct => world.rooms[&self.room(conversation)].events.clone(),
            Some(root) => world.related(root, "m.thread").collect(),
            None => Vec::new(),
        };
        let is_reply = |event: &Value| event["sender"] == BOT && event["content"]["body"].is_string();
        let events = events.into_iter().filter(|at| world.stream[*at].forced.is_none()).map(|at| world.bundled(at));
        events.filter(|event| is_reply(event) && event["content"]["m.new_content"].is_null()).collect()
    }
}

#[async_trait]
impl FakePlatform for FakeMatrix {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({ "base_url": self.server.url(), "access_token": TOKEN })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, json!({ "msgtype": "m.text", "body": text }))
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let (url, info) = (self.server.world().keep(file.clone()), json!({ "mimetype": file.mime_type }));
        Some(self.write(conversation, json!({ "msgtype": "m.file", "body": file.name, "url": url, "info": info })))
    }

    /// It becomes an event in a timeline: itself if it is JSON, and otherwise a string.
    fn malformed(&self, body: &str) -> Payload {
        let is_json = serde_json::from_str::<serde::de::IgnoredAny>(body).is_ok();
        Payload::new(ROOM, if is_json { body.to_owned() } else { json!(body).to_string() })
    }

    fn unknown(&self) -> Option<Payload> {
        Some(Payload::new(ROOM, self.server.world().event(ANN, "org.example.dice", json!({ "body": "six" }))))
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        self.replies(conversation).pop().map(|event| Payload::new(self.room(conversation), event))
    }

    fn deliver(&self, _: &Wire, Payload { kind, body }: &Payload) -> Option<Request> {
        let event = serde_json::from_str(body).ok().filter(Value::is_object).unwrap_or(json!({}));
        self.server.world().append(kind, event, Some(body.clone()));
        None
    }

    fn forge(&self, _: &Wire, _: &Payload) -> Vec<Request> {
        Vec::new()
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |event: &Value| {
            let new = &event["unsigned"]["m.relations"]["m.replace"]["content"]["m.new_content"];
            let content = if new.is_object() { new } else { &event["content"] };
            let (text, mentions) = (content.string("body"), &content["m.mentions"]);
            let at = content.string("url").rsplit('/').next().and_then(|id| id.parse::<usize>().ok());
            let file = at.and_then(|at| self.server.world().files.get(at).map(|file| file.bytes.clone()));
            let is_loud = if mentions.is_object() { mentions["room"] == true } else { text.contains("@room") };
            Shown::from(text).notifying_room(is_loud).with_files(file)
        };
        self.replies(conversation).iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        let fault: Fault = match trouble {
            Trouble::RateLimit => {
                Reply::new(429, json!({ "errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 1000 })).into()
            }
            Trouble::Revoked => api::refuse(401, "M_UNKNOWN_TOKEN").into(),
            other => other.into(),
        };
        self.server.inject("PUT */send/m.room.message/*", fault);
    }

    fn secrets(&self) -> Vec<String> {
        vec![TOKEN.to_owned()]
    }

    fn calls(&self) -> usize {
        self.server.count()
    }

    /// What is said before the first sync is old, and is not answered.
    fn is_connected(&self) -> bool {
        self.server.world().has_synced
    }
}
