//! How updates arrive: by webhook or by long polling.

use std::time::Duration;

use channels_adapter_kit::http::CALL_TIMEOUT;
use channels_adapter_kit::{listener, webhook};
use channels_core::adapter::{AdapterCx, Failure, Listener, PlatformResult, Received, Refusal, Request, Started};
use channels_core::async_trait;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use teloxide_core::payloads::{GetMe, GetWebhookInfo};
use url::Url;

use crate::adapter::Session;
use crate::api::finish;
use crate::config::SECRET;
use crate::decode::{Decoder, Me};
use crate::{Mode, Telegram};

/// teloxide's `AllowedUpdate` lacks the stop button, so the two calls that carry this list are written by hand.
pub(crate) const UPDATES: [&str; 5] =
    ["message", "edited_message", "callback_query", "message_reaction", "stopped_message_generation"];

const POLL_SECONDS: u64 = 25;

#[derive(Deserialize)]
pub(crate) struct Webhook {
    pub url: String,
    #[serde(default)]
    pub pending_update_count: u64,
    pub last_error_message: Option<String>,
}

impl Webhook {
    /// ` at HOST`. The rest of the URL can hold its owner's secret.
    pub fn place(&self) -> String {
        let url = Url::parse(&self.url).ok();
        url.as_ref().and_then(Url::host_str).map(|host| format!(" at {host}")).unwrap_or_default()
    }
}

#[derive(Deserialize)]
struct Numbered {
    update_id: i64,
}

impl Telegram {
    pub(crate) async fn connect(&self, cx: AdapterCx) -> PlatformResult<Started> {
        let me: Me = self.api.call(&GetMe::new()).await?;
        let arrival = match (self.settings.mode, &self.settings.secret) {
            (Mode::Polling, _) if cx.gateway() => self.check_polling().await?,
            (Mode::Webhook, Some(_)) if cx.public_url().is_none() && self.webhook_info().await?.url.is_empty() => {
                "no webhook is registered: set public_url, or poll"
            }
            (Mode::Webhook, Some(_)) => "webhook",
            (Mode::Polling, Some(_)) => "webhooks only, since gateway is off",
            (_, None) => {
                let reason = format!("gateway = false leaves webhooks only, and {SECRET} is not set");
                return Err(Failure::Rejected.because(reason));
            }
        };
        let privacy = if me.can_read_all_group_messages { "" } else { "; privacy mode limits what it sees in groups" };
        let summary = format!("@{}, {arrival}{privacy}", me.username);
        let started = Started { summary, handle: Some(me.username.clone()), ..Started::default() };
        self.session.set(Session { decoder: Decoder::new(me), cx });
        Ok(started)
    }

    pub(crate) async fn webhook_info(&self) -> PlatformResult<Webhook> {
        self.api.call(&GetWebhookInfo::new()).await
    }

    async fn check_polling(&self) -> PlatformResult<&'static str> {
        let webhook = self.webhook_info().await?;
        if webhook.url.is_empty() {
            return Ok("polling");
        }
        if self.settings.delete_webhook {
            return Ok("polling, in place of its webhook");
        }
        Err(Failure::Rejected.because(format!(
            "this bot has a webhook{}, and Telegram allows no polling beside one. To take the bot over, set \
             delete_webhook = true; to be its webhook, set {SECRET} and mode = \"webhook\"; or use another bot",
            webhook.place()
        )))
    }

    pub(crate) fn webhook(&self, request: &Request) -> Result<Received, Refusal> {
        webhook::posted(request)?;
        let secret = self.settings.secret.as_ref().ok_or_else(|| Refusal::unverified("this bot takes no webhooks"))?;
        webhook::knows(secret, request.header("x-telegram-bot-api-secret-token"))?;
        let (session, update) = (self.session.for_request()?, webhook::json(&request.body)?);
        let id = update["update_id"].as_i64().ok_or_else(|| Refusal::malformed("the body has no update_id"))?;
        Ok(Received::events(session.decoder.events(id, &update)))
    }
}

/// Telegram keeps each bot's cursor, and we keep no copy that could go stale. An offset is sent once, to confirm the
/// batch just stored. A batch that a crash left unconfirmed comes again, and its keys mark it as a repeat.
#[async_trait]
impl Listener for Telegram {
    async fn listen(&self, cx: &AdapterCx) -> PlatformResult<()> {
        let decoder = &self.session.get()?.decoder;
        // The first call returns at once, which shows that the connection works.
        let (mut offset, mut wait) = (0, 0);
        loop {
            let arguments = json!({ "offset": offset, "timeout": wait, "allowed_updates": UPDATES });
            let poll = self.api.post("getUpdates").json(&arguments).timeout(CALL_TIMEOUT + Duration::from_secs(wait));
            let batch: Vec<Box<RawValue>> = finish(poll).await?;
            if wait == 0 {
                cx.connected();
            }
            (offset, wait) = (0, POLL_SECONDS);

            let mut events = Vec::with_capacity(batch.len());
            for raw in &batch {
                let update = serde_json::from_str::<Value>(raw.get()).ok();
                let id = update.as_ref().and_then(|update| update["update_id"].as_i64());
                match id.zip(update) {
                    Some((id, update)) => {
                        events.extend(decoder.events(id, &update));
                        offset = id.saturating_add(1);
                    }
                    // It would come back for a day, ahead of everything else.
                    None => {
                        let Numbered { update_id } = serde_json::from_str(raw.get())
                            .map_err(|_| Failure::Transient.because("Telegram sent an update with no id"))?;
                        tracing::warn!(update_id, "skipped a Telegram update that cannot be read");
                        offset = update_id.saturating_add(1);
                    }
                }
            }
            listener::accept(cx, events).await?;
        }
    }
}
