//! A stand-in for Linq on loopback, for the suite, tests of the binary and the benchmark.

mod api;

pub use api::{World, handle, refusal};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::webhook::StandardWebhooks;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, Timestamp, async_trait};
use channels_fake::{FakePlatform, Fault, Payload, Server, Shown, Trouble, Wire, webhook};
use serde_json::{Value, json};

/// The account's key.
pub const API_KEY: &str = "fake-linq-key";
/// What webhooks are signed with.
pub const SECRET: &str = "whsec_ZmFrZS1saW5xLXNlY3JldA==";
/// The account's number.
pub const LINE: &str = "+15550100000";

/// Starts a fake.
pub async fn platform() -> std::io::Result<FakeLinq> {
    FakeLinq::start(crate::FACTORY).await
}

/// A running fake, on which conversation N is the direct chat `chat-N`. It stops when it is dropped.
pub struct FakeLinq {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
    factory: AdapterFactory,
}

/// The number of the person in a conversation.
pub fn person(conversation: usize) -> String {
    format!("+1555{:07}", 2_000_000 + conversation)
}

/// The request that carries a body, as sent this many seconds ago. It is unsigned if `secret` is no Base64.
pub fn signed(body: &str, secret: &str, age: u64) -> Request {
    let (id, time) = ("delivery", (Timestamp::now().0 / 1000 - age).to_string());
    let signature = StandardWebhooks::new(&secret.into(), "").map(|key| key.sign(id, &time, body.as_bytes()));
    let signature = signature.unwrap_or_default();
    let headers = [
        ("content-type", "application/json"),
        ("webhook-id", id),
        ("webhook-timestamp", &time),
        ("webhook-signature", &signature),
    ];
    webhook(&headers, body.to_owned())
}

impl FakeLinq {
    /// Starts a fake for an adapter that this factory builds.
    pub async fn start(factory: AdapterFactory) -> std::io::Result<Self> {
        Ok(Self { server: Server::start(World::new).await?, factory })
    }

    /// The bot's messages there, oldest first.
    pub fn replies(&self, conversation: usize) -> Vec<Value> {
        let world = self.server.world();
        world
            .messages
            .in_place(&format!("chat-{conversation}"))
            .filter(|it| it["is_from_me"] == true)
            .cloned()
            .collect()
    }

    fn write(&self, conversation: usize, part: Value) -> Payload {
        self.server.world().write(&format!("chat-{conversation}"), &person(conversation), json!([part])).into()
    }
}

#[async_trait]
impl FakePlatform for FakeLinq {
    fn factory(&self) -> AdapterFactory {
        self.factory
    }

    fn settings(&self) -> Value {
        json!({ "api_key": API_KEY, "webhook_secret": SECRET, "api_url": self.server.url() })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, json!({ "type": "text", "value": text }))
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let id = self.server.world().keep(file.clone());
        let (name, kind, size) = (&file.name, &file.mime_type, file.bytes.len());
        let part = json!({ "type": "media", "id": id, "filename": name, "mime_type": kind, "size_bytes": size });
        Some(self.write(conversation, part))
    }

    fn unknown(&self) -> Option<Payload> {
        Some(self.server.world().event("chat.poll_created", json!({ "chat_id": "chat-0" })).into())
    }

    /// The reply, reflected as a new inbound message.
    fn echo(&self, conversation: usize) -> Option<Payload> {
        let parts = self.replies(conversation).pop()?["parts"].clone();
        let mut event = self.server.world().write(&format!("chat-{conversation}"), LINE, parts);
        event["data"]["sender_handle"]["is_me"] = false.into();
        Some(event.into())
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(signed(&payload.body, SECRET, 0))
    }

    fn forge(&self, _: &Wire, Payload { body, .. }: &Payload) -> Vec<Request> {
        let changed = Request { body: body.replace("+1555", "+1666").into(), ..signed(body, SECRET, 0) };
        vec![signed(body, "whsec_b3RoZXI=", 0), signed(body, SECRET, 3600), changed]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let (replies, world) = (self.replies(conversation), self.server.world());
        let shown = |part: &Value| {
            let file = world.files.get(part.string("attachment_id"));
            Shown::from(part.string("value")).with_files(file.map(|file| file.bytes.clone()))
        };
        replies.iter().flat_map(|reply| reply.list("parts")).map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        let fault: Fault = match trouble {
            Trouble::RateLimit => refusal(429, 1007, "Rate limit exceeded").into(),
            Trouble::Revoked => refusal(401, 2004, "Unauthorized").into(),
            trouble => trouble.into(),
        };
        self.server.inject("POST /v3/chats/*/messages", fault);
    }

    fn secrets(&self) -> Vec<String> {
        vec![API_KEY.to_owned(), SECRET.to_owned()]
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
