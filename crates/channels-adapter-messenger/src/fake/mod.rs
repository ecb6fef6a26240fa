//! A stand-in for Messenger on loopback, for the suite, tests of the binary and the benchmark.

mod world;

use channels_adapter_kit::json::Fields;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, Timestamp, async_trait};
use channels_fake::{FakePlatform, Payload, Server, Shown, Trouble, Wire};
pub use channels_meta::fake::{APP_SECRET, TOKEN, VERIFY_TOKEN, refuse, signed};
use channels_meta::fake::{Graph, fault, forgeries};
use serde_json::{Value, json};
pub use world::World;

/// The Page's id.
pub const PAGE: &str = "100000000000001";

/// Starts a fake.
pub async fn platform() -> std::io::Result<FakeMessenger> {
    let scopes = vec!["pages_messaging", "pages_manage_metadata", "pages_read_engagement"];
    let world = World { graph: Graph { scopes, ..Graph::default() }, ..World::default() };
    Ok(FakeMessenger { server: Server::start(|_| world).await? })
}

/// A running fake, on which each conversation is one person's. It stops when it is dropped.
pub struct FakeMessenger {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
}

/// The Page-scoped id of a conversation's person.
pub fn person(conversation: usize) -> String {
    format!("2{conversation:014}")
}

/// A webhook with one event of this kind.
pub fn carrying(sender: &str, recipient: &str, kind: &str, content: Value) -> Payload {
    let now = Timestamp::now().0;
    let item = json!({ "sender": { "id": sender }, "recipient": { "id": recipient }, "timestamp": now, kind: content });
    json!({ "object": "page", "entry": [{ "id": PAGE, "time": now, "messaging": [item] }] }).into()
}

impl FakeMessenger {
    /// The person sends a `message` or a `postback`, which opens their window.
    pub fn write(&self, conversation: usize, kind: &str, content: Value) -> Payload {
        let (person, mut world) = (person(conversation), self.server.world());
        world.open.insert(person.clone());
        carrying(&person, PAGE, kind, world.add(&person, &person, content))
    }

    /// The Page's messages there, oldest first.
    pub fn replies(&self, conversation: usize) -> Vec<Value> {
        let world = self.server.world();
        world.messages.in_place(&person(conversation)).filter(|one| one["from"]["id"] == PAGE).cloned().collect()
    }

    /// The person taps the latest button with this title, or a quick reply of the last message.
    pub fn tap(&self, conversation: usize, title: &str) -> Option<Payload> {
        let replies = self.replies(conversation);
        let newest_first = replies.iter().rev().enumerate();
        let shown = newest_first.flat_map(|(age, message)| {
            world::choices(message).filter(move |choice| age == 0 || choice["type"] == "postback")
        });
        let choice = { shown }.find(|choice| choice["title"] == title)?;
        let payload = &choice["payload"];
        Some(match choice["type"] == "postback" {
            true => self.write(conversation, "postback", json!({ "title": title, "payload": payload })),
            false => {
                self.write(conversation, "message", json!({ "text": title, "quick_reply": { "payload": payload } }))
            }
        })
    }
}

#[async_trait]
impl FakePlatform for FakeMessenger {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        let url = format!("{}/v25.0", self.server.url());
        json!({ "page_access_token": TOKEN, "app_secret": APP_SECRET, "verify_token": VERIFY_TOKEN, "api_url": url })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, "message", json!({ "text": text }))
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let id = format!("f{}", self.server.world().files.len());
        let url = format!("{}/cdn/{id}/{}?oh=signed", self.server.url(), file.name);
        self.server.world().files.insert(id, file.clone());
        let attachments = json!([{ "type": "image", "payload": { "url": url } }]);
        Some(self.write(conversation, "message", json!({ "attachments": attachments })))
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        self.tap(conversation, label)
    }

    fn unknown(&self) -> Option<Payload> {
        Some(carrying(&person(0), PAGE, "game_play", json!({ "score": 1 })))
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        let own = self.replies(conversation).pop()?;
        let echo = json!({ "mid": own["mid"], "text": own["text"], "is_echo": true });
        Some(carrying(PAGE, &person(conversation), "message", echo))
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(signed(&payload.body, APP_SECRET))
    }

    fn forge(&self, _: &Wire, payload: &Payload) -> Vec<Request> {
        forgeries(&payload.body)
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |message: &Value| {
            let file = self.server.world().files.get(message.string("mid")).map(|file| file.bytes.clone());
            Shown::from(message.given("text").unwrap_or(message["attachment"]["payload"].string("text")))
                .with_files(file)
        };
        self.replies(conversation).iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        self.server.inject("POST */messages", fault(trouble, 613));
    }

    fn secrets(&self) -> Vec<String> {
        [TOKEN, APP_SECRET, VERIFY_TOKEN].map(str::to_owned).into()
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
