//! What `channels connect` asks and `channels doctor` checks.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::async_trait;
use channels_core::setup::{Finding, Setup, Step};
use serde_json::Value;

use crate::AcmeChat;
use crate::config::{TOKEN, WEBHOOK_SECRET};

// REPLACE: the way from no account to working credentials. If an API sets the webhook, implement `Registrar`.
pub(crate) const CONNECT: &[Step] = &[
    Step::Tell("Create a bot in the platform's settings."),
    Step::AskSecret(TOKEN, "The bot's token"),
    Step::AskSecret(WEBHOOK_SECRET, "The secret that its webhooks are signed with"),
    Step::PasteWebhook("In the bot's settings, set the webhook's URL"),
];

// REPLACE: the scopes and switches that the API can report. Remove this if there are none.
#[async_trait]
impl Setup for AcmeChat {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let me: Value = self.api.get(&["me"]).read().await?;
        Ok(vec![match me.list("scopes").contains(&"write".into()) {
            true => Finding::fine("the bot may post"),
            false => Finding::broken("the bot may not post", "Give it the scope `write` in its settings."),
        }])
    }
}
