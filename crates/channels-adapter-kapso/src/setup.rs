//! What `channels connect` asks, and the webhook's registration.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::setup::{Backlog, Registered, Registrar, Step};
use channels_core::{ExposeSecret, async_trait};
use serde_json::{Value, json};

use crate::Kapso;
use crate::config::{API_KEY, PHONE_NUMBER_ID, WEBHOOK_SECRET};

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell("At https://app.kapso.ai, connect a WhatsApp number and create an API key."),
    Step::AskSecret(API_KEY, "The API key"),
    Step::Ask(PHONE_NUMBER_ID, "The phone number ID"),
    Step::Generate(WEBHOOK_SECRET),
];

const EVENTS: [&str; 2] = ["whatsapp.message.received", "whatsapp.message.failed"];

impl Kapso {
    /// A number may have many webhooks. Ours has our secret, or else this URL.
    async fn webhook(&self, url: Option<&str>) -> PlatformResult<Option<Value>> {
        let all: Value = self.numbers.get(&[self.number.id(), "webhooks"]).read().await?;
        let find = |field, value: &str| all.list("data").iter().find(|one| one[field] == *value);
        Ok(find("secret_key", self.secret.expose_secret()).or_else(|| find("url", url?)).cloned())
    }
}

#[async_trait]
impl Registrar for Kapso {
    async fn register(&self, url: &str) -> PlatformResult<()> {
        if self.registers {
            let call = match self.webhook(Some(url)).await? {
                Some(own) => self.numbers.patch(&[self.number.id(), "webhooks", own.string("id")]),
                None => self.numbers.post(&[self.number.id(), "webhooks"]),
            };
            let secret = self.secret.expose_secret();
            let webhook = json!({
                "kind": "kapso", "url": url, "secret_key": secret, "events": EVENTS, "payload_version": "v2", "active": true,
            });
            call.json(&json!({ "whatsapp_webhook": webhook })).send().await?;
        }
        Ok(())
    }

    async fn registered(&self) -> PlatformResult<Registered> {
        let is_on = |own: &Value| own["active"] == true && own.list("events").contains(&EVENTS[0].into());
        Ok(self.webhook(None).await?.filter(is_on).map_or(Registered::Nowhere, |own| own.string("url").into()))
    }

    /// Kapso does not try the URL, but only a running server can take the messages that were missed.
    fn calls_back(&self) -> bool {
        true
    }

    fn backlog(&self) -> Option<&dyn Backlog> {
        Some(self)
    }
}
