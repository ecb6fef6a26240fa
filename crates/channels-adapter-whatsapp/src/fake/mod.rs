//! A stand-in for the Cloud API on loopback, for the suite, tests of the binary and the benchmark.

mod people;
mod rules;
mod world;

use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, async_trait};
use channels_fake::{FakePlatform, Payload, Server, Shown, Trouble, Wire};
pub use channels_meta::fake::{APP_SECRET, TOKEN, VERIFY_TOKEN, refuse, signed};
use channels_meta::fake::{fault, forgeries};
pub use people::phone;
use serde_json::{Value, json};
pub use world::{World, failed};

/// The business's number.
pub const NUMBER: &str = "15550001111";
/// Its id.
pub const NUMBER_ID: &str = "100000000000001";
/// The id of its account.
pub const ACCOUNT: &str = "100000000000002";
/// The one template, in `en_US`.
pub const TEMPLATE: &str = "message_waiting";

/// Starts a fake.
pub async fn platform() -> std::io::Result<FakeWhatsApp> {
    Ok(FakeWhatsApp { server: Server::start(World::new).await? })
}

/// A running fake. It stops when it is dropped.
pub struct FakeWhatsApp {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
}

fn now() -> String {
    (channels_core::Timestamp::now().0 / 1000).to_string()
}

/// A webhook with one change of the field `messages`, which holds these lists.
pub fn change(mut value: Value) -> Payload {
    value["messaging_product"] = "whatsapp".into();
    value["metadata"] = json!({ "display_phone_number": NUMBER, "phone_number_id": NUMBER_ID });
    let entry = json!({ "id": ACCOUNT, "changes": [{ "field": "messages", "value": value }] });
    json!({ "object": "whatsapp_business_account", "entry": [entry] }).into()
}

/// A webhook with one message from Ann.
pub fn carrying(message: Value) -> Payload {
    let contact = json!({ "profile": { "name": "Ann" }, "wa_id": message["from"], "user_id": message["from_user_id"] });
    change(json!({ "contacts": [contact], "messages": [message] }))
}

#[async_trait]
impl FakePlatform for FakeWhatsApp {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({
            "access_token": TOKEN,
            "app_secret": APP_SECRET,
            "verify_token": VERIFY_TOKEN,
            "phone_number_id": NUMBER_ID,
            "business_account_id": ACCOUNT,
            "api_url": format!("{}/v25.0", self.server.url()),
        })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        carrying(self.server.world().write(conversation, "text", json!({ "body": text })))
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        Some(carrying(self.server.world().share(conversation, file)))
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        self.server.world().press(conversation, label).map(carrying)
    }

    fn unknown(&self) -> Option<Payload> {
        let entry = json!({ "id": ACCOUNT, "changes": [{ "field": "account_alerts", "value": {} }] });
        Some(json!({ "object": "whatsapp_business_account", "entry": [entry] }).into())
    }

    /// A business's own messages come back only as statuses.
    fn echo(&self, conversation: usize) -> Option<Payload> {
        let mut status = failed(self.server.world().sent.in_place(&phone(conversation)).next_back()?, 0, "");
        (status["status"], status["errors"]) = ("delivered".into(), json!([]));
        Some(change(json!({ "statuses": [status] })))
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(signed(&payload.body, APP_SECRET))
    }

    fn forge(&self, _: &Wire, payload: &Payload) -> Vec<Request> {
        forgeries(&payload.body)
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        self.server.world().seen(conversation)
    }

    fn inject(&self, trouble: Trouble) {
        self.server.inject("POST */messages", fault(trouble, 130429));
    }

    fn secrets(&self) -> Vec<String> {
        [TOKEN, APP_SECRET, VERIFY_TOKEN].map(str::to_owned).into()
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
