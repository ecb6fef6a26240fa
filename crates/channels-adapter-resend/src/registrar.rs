//! The webhook, and its signing secret, which Resend chooses.

use std::sync::Arc;
use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::lookups::Lookups;
use channels_adapter_kit::vault::store_error;
use channels_adapter_kit::webhook::{self, StandardWebhooks};
use channels_core::adapter::{Failure, PlatformResult, Refusal, Request};
use channels_core::setup::{Registered, Registrar};
use channels_core::{ConfigError, SecretString, async_trait};
use serde_json::{Value, json};

use crate::Resend;
use crate::config::WEBHOOK_SECRET;

pub(crate) const EVENTS: [&str; 4] = ["email.received", "email.bounced", "email.failed", "email.suppressed"];
/// Where the id of the webhook that we made is stored. Its secret is not: any instance can ask for it.
const ID: &str = "webhook";
/// After a secret has been replaced, Resend signs with both for a while.
const KEEP_SECRET: Duration = Duration::from_secs(600);

pub(crate) enum Secret {
    Given(Box<StandardWebhooks>),
    Fetched(Lookups<(), Arc<StandardWebhooks>>),
}

impl Secret {
    pub fn new(given: Option<SecretString>) -> Result<Self, ConfigError> {
        Ok(match given {
            Some(secret) => Self::Given(StandardWebhooks::new(&secret, WEBHOOK_SECRET)?.into()),
            None => Self::Fetched(Lookups::new(KEEP_SECRET)),
        })
    }
}

impl Resend {
    pub(crate) async fn verify(&self, request: &Request) -> Result<(), Refusal> {
        let kept = match &self.secret {
            Secret::Given(secret) => return secret.check(request),
            Secret::Fetched(kept) => kept,
        };
        webhook::signed(request.header("svix-signature").or(request.header("webhook-signature")).is_some())?;
        let ask = || async {
            let own =
                self.own_webhook().await?.ok_or_else(|| Failure::Transient.because("no webhook is registered"))?;
            let secret = StandardWebhooks::new(&own.string("signing_secret").into(), "the webhook's secret");
            secret.map(Arc::new).map_err(|error| Failure::Rejected.because(error.to_string()))
        };
        let secret = kept.briefly(&(), ask).await;
        secret.ok_or_else(|| Refusal::unavailable("the webhook's secret is not known yet"))?.check(request)
    }

    async fn own_webhook(&self) -> PlatformResult<Option<Value>> {
        let Some(id) = self.cx.get()?.get(ID).await.map_err(store_error)? else { return Ok(None) };
        match self.api.get(&["webhooks", &String::from_utf8_lossy(&id)]).read().await {
            Err(failed) if failed.status == 404 => Ok(None),
            own => Ok(Some(own?)),
        }
    }

    pub(crate) async fn webhook_at(&self, url: &str) -> PlatformResult<Option<Value>> {
        let listed: Value = self.api.get(&["webhooks"]).query(&[("limit", 100)]).read().await?;
        Ok(listed.list("data").iter().find(|webhook| webhook["endpoint"] == url).cloned())
    }
}

/// Whether a webhook is on, and has every event that we need.
pub(crate) fn is_whole(webhook: &Value) -> bool {
    webhook["status"] == "enabled" && EVENTS.iter().all(|event| webhook.list("events").contains(&json!(event)))
}

/// An account has many webhooks. Only the one that this channel made, or one at its own URL, is ever changed.
#[async_trait]
impl Registrar for Resend {
    async fn register(&self, url: &str) -> PlatformResult<()> {
        let known = match self.own_webhook().await? {
            None => self.webhook_at(url).await?,
            own => own,
        };
        let webhook = match known {
            Some(known) if known["endpoint"] == url && is_whole(&known) => known,
            Some(known) => {
                let changes = json!({ "endpoint": url, "events": EVENTS, "status": "enabled" });
                self.api.patch(&["webhooks", known.string("id")]).json(&changes).read().await?
            }
            None => self.api.post(&["webhooks"]).json(&json!({ "endpoint": url, "events": EVENTS })).read().await?,
        };
        self.cx.get()?.set(ID, Some(webhook.string("id").to_owned().into()), None).await.map_err(store_error)?;
        if let Secret::Fetched(kept) = &self.secret {
            kept.forget(&());
        }
        Ok(())
    }

    async fn registered(&self) -> PlatformResult<Registered> {
        Ok(self.own_webhook().await?.filter(is_whole).map_or(Registered::Nowhere, |own| own.string("endpoint").into()))
    }

    fn calls_back(&self) -> bool {
        false
    }
}
