//! The fake, as the adapter suite and the benchmark drive it.

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::jwt::fake::{TestKey, now, sign_with_secret};
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, async_trait};
use channels_fake::{FakePlatform, Payload, Shown, Trouble, Wire};
use serde_json::{Value, json};

use super::api::TOKEN;
use super::{ENDPOINT, FakeGoogleChat, PROJECT, Shape, request};

#[async_trait]
impl FakePlatform for FakeGoogleChat {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({
            "credentials": self.credentials().to_string(),
            "project_number": PROJECT,
            "endpoint_url": ENDPOINT,
            "history": !self.is_direct,
            "api_url": self.server.url(),
            "keys_url": self.server.url(),
        })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, json!({ "text": text })).into()
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let name = format!("Cl+x//{}==", self.server.world().files.len());
        self.server.world().files.insert(name.clone(), file.bytes.clone());
        let data = json!({ "resourceName": name });
        let attachment = json!({ "contentName": file.name, "contentType": file.mime_type, "attachmentDataRef": data });
        Some(self.write(conversation, json!({ "attachment": [attachment] })).into())
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        self.click(conversation, label).map(Into::into)
    }

    fn unknown(&self) -> Option<Payload> {
        Some(self.event(0, ("WIDGET_UPDATED", "widgetUpdatedPayload"), json!({ "name": "a" }), json!({})).into())
    }

    fn echo(&self, _: usize) -> Option<Payload> {
        None
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(self.request(&payload.body))
    }

    fn forge(&self, _: &Wire, Payload { body, .. }: &Payload) -> Vec<Request> {
        let with = |claim: &str, value: Value| {
            let mut claims = self.claims();
            claims[claim] = value;
            request(&TestKey::shared().sign(&claims), body)
        };
        let mut forged = vec![
            with("iss", json!("https://other.example")),
            with("aud", json!("42")),
            with("exp", json!(now() - 600)),
            request(&sign_with_secret(&TestKey::shared().public_pem, &self.claims()), body),
        ];
        if self.shape == Shape::AddOn {
            forged.push(with("email", json!("service-42@gcp-sa-gsuiteaddons.iam.gserviceaccount.com")));
            forged.push(with("email_verified", json!(false)));
        }
        forged
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |message: &Value| {
            let text = message.given("text").map_or_else(|| message["cardsV2"].to_string(), str::to_owned);
            let notifies = text.contains("<users/all>") || text.contains("<chat-user data-user=\"users/all\"");
            Shown::from(text).notifying_room(notifies)
        };
        self.replies(conversation).iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        for _ in 0..if trouble == Trouble::Revoked { 2 } else { 1 } {
            self.server.inject("POST /v1/*/messages", trouble);
        }
    }

    fn secrets(&self) -> Vec<String> {
        let key = TestKey::shared().private_pem.lines().nth(5).unwrap_or_default();
        vec![key.to_owned(), TOKEN.to_owned(), self.token.clone()]
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
