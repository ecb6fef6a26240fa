//! A stand-in for Kapso on loopback, for the suite, tests of the binary and the benchmark.

mod world;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::verify::HmacSha256;
pub use channels_adapter_whatsapp::fake::{NUMBER_ID, phone};
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, async_trait};
use channels_fake::{FakePlatform, Payload, Server, Shown, Trouble, Wire, webhook};
use serde_json::{Value, json};
pub use world::{World, refuse};

/// The project's key.
pub const API_KEY: &str = "fake-api-key";
/// What webhooks are signed with.
pub const SECRET: &str = "fake-webhook-secret";

/// Starts a fake.
pub async fn platform() -> std::io::Result<FakeKapso> {
    let world = |origin: &str| World { cloud: Default::default(), webhooks: Vec::new(), origin: origin.to_owned() };
    Ok(FakeKapso { server: Server::start(world).await? })
}

/// A running fake, on which each conversation is one person's chat. It stops when it is dropped.
pub struct FakeKapso {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
}

/// A delivery, signed with this secret. The payload's kind is the event's name.
pub fn signed(Payload { kind, body }: &Payload, secret: &str) -> Request {
    let signature = HmacSha256::new(secret).sign_hex(&[body.as_bytes()]);
    let headers =
        [("content-type", "application/json"), ("x-webhook-event", kind), ("x-webhook-signature", &signature)];
    webhook(&headers, body.clone())
}

fn about(event: &str, phone: &str, message: Value) -> Payload {
    let chat = json!({ "id": phone, "phone_number": format!("+{phone}"), "kapso": { "contact_name": "Ann" } });
    let body = json!({ "message": message, "conversation": chat, "phone_number_id": NUMBER_ID });
    Payload::new(format!("whatsapp.message.{event}"), body)
}

/// The webhook for one of Meta's message objects. As in Kapso's samples, only its conversation says who sent it.
pub fn received(mut message: Value) -> Payload {
    let from = message.string("from").to_owned();
    if let Some(fields) = message.as_object_mut() {
        fields.retain(|name, _| !name.starts_with("from"));
    }
    message["kapso"] = json!({ "direction": "inbound", "status": "received", "origin": "cloud_api" });
    about("received", &from, message)
}

/// The webhook for one of Meta's status objects.
pub fn reported(status: &Value) -> Payload {
    let extra = json!({ "direction": "outbound", "status": status["status"], "statuses": [status] });
    let message = json!({ "id": status["id"], "type": "text", "text": { "body": "Answer" }, "kapso": extra });
    about(status.string("status"), status.string("recipient_id"), message)
}

#[async_trait]
impl FakePlatform for FakeKapso {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({ "api_key": API_KEY, "webhook_secret": SECRET, "phone_number_id": NUMBER_ID, "api_url": self.server.url() })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        received(self.server.world().cloud.write(conversation, "text", json!({ "body": text })))
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let Payload { kind, body } = received(self.server.world().cloud.share(conversation, file));
        let mut body = Payload::from(body).value();
        let mime_type = body["message"]["image"]["mime_type"].take();
        body["message"]["kapso"]["media_data"] = json!({ "filename": file.name, "content_type": mime_type });
        Some(Payload::new(kind, body))
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        self.server.world().cloud.press(conversation, label).map(received)
    }

    fn unknown(&self) -> Option<Payload> {
        let body = json!({ "conversation": { "id": "1" }, "phone_number_id": NUMBER_ID });
        Some(Payload::new("whatsapp.conversation.ended", body))
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        let id = self.server.world().cloud.sent.in_place(&phone(conversation)).next_back()?["id"].clone();
        Some(reported(&json!({ "id": id, "status": "sent", "recipient_id": phone(conversation) })))
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(signed(payload, SECRET))
    }

    fn forge(&self, _: &Wire, payload: &Payload) -> Vec<Request> {
        vec![signed(payload, API_KEY), Request { body: format!("{} ", payload.body).into(), ..signed(payload, SECRET) }]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        self.server.world().cloud.seen(conversation)
    }

    fn inject(&self, trouble: Trouble) {
        self.server.inject("POST */messages", trouble);
    }

    fn secrets(&self) -> Vec<String> {
        vec![API_KEY.to_owned(), SECRET.to_owned()]
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
