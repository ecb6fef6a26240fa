//! A stand-in for Acme Chat on loopback, for the suite, tests of the binary and the benchmark.

mod api;

pub use api::World;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::verify::HmacSha256;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, Timestamp, async_trait};
use channels_fake::{FakePlatform, Payload, Server, Shown, Trouble, Wire, webhook};
use serde_json::{Value, json};

/// The bot's token.
pub const TOKEN: &str = "fake-token";
/// What webhooks are signed with.
pub const SECRET: &str = "fake-webhook-secret";
/// The bot's id.
pub const BOT: &str = "bot-1";

/// Starts a fake. Every adapter has this function, and `tests/fakes.rs` lists them.
pub async fn platform() -> std::io::Result<FakeAcmeChat> {
    Ok(FakeAcmeChat { server: Server::start(|_| World::default()).await? })
}

/// A running fake, on which each conversation is a thread. It stops when it is dropped.
pub struct FakeAcmeChat {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
}

// REPLACE: the platform's signature.
fn signed(body: &str, secret: &str, age_in_seconds: u64) -> Request {
    let time = (Timestamp::now().0 / 1000 - age_in_seconds).to_string();
    let signature = HmacSha256::new(secret).sign_hex(&[format!("{time}.{body}").as_bytes()]);
    let headers = [("content-type", "application/json"), ("x-timestamp", &time), ("x-signature", &signature)];
    webhook(&headers, body.to_owned())
}

impl FakeAcmeChat {
    /// Ann mentions the bot in a message with these fields.
    pub fn write(&self, conversation: usize, mut message: Value) -> Payload {
        // REPLACE: the platform's payload.
        (message["from"], message["mentions"]) = (json!({ "id": "ann", "name": "Ann" }), json!([BOT]));
        self.server.world().add(&format!("t{conversation}"), message).into()
    }

    /// The bot's messages there, oldest first.
    pub fn replies(&self, conversation: usize) -> Vec<Value> {
        let world = self.server.world();
        let messages = world.messages.in_place(&format!("t{conversation}"));
        messages.filter(|message| message["from"]["id"] == BOT).cloned().collect()
    }
}

#[async_trait]
impl FakePlatform for FakeAcmeChat {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({ "token": TOKEN, "webhook_secret": SECRET, "api_url": self.server.url() })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, json!({ "text": text }))
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let id = format!("f{}", self.server.world().files.len());
        let url = format!("{}/files/{id}", self.server.url());
        self.server.world().files.insert(id, file.clone());
        Some(self.write(conversation, json!({ "files": [{ "name": file.name, "type": file.mime_type, "url": url }] })))
    }

    fn unknown(&self) -> Option<Payload> {
        Some(json!({ "type": "room_renamed", "room": "general" }).into())
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        self.replies(conversation).pop().map(Into::into)
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(signed(&payload.body, SECRET, 0))
    }

    fn forge(&self, _: &Wire, Payload { body, .. }: &Payload) -> Vec<Request> {
        let changed = Request { body: body.replace("Ann", "Eve").into(), ..signed(body, SECRET, 0) };
        vec![signed(body, "another secret", 0), signed(body, SECRET, 3600), changed]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |message: &Value| {
            let text = message.string("text");
            // REPLACE: what makes a message notify a whole room.
            Shown::from(text).notifying_room(message["markdown"] == true && text.contains("@everyone"))
        };
        self.replies(conversation).iter().map(shown).collect()
    }

    // REPLACE: where the platform's rate limit or its refusal of a token has a form of its own, inject that `Reply`.
    fn inject(&self, trouble: Trouble) {
        self.server.inject("POST /messages", trouble);
    }

    fn secrets(&self) -> Vec<String> {
        vec![TOKEN.to_owned(), SECRET.to_owned()]
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
