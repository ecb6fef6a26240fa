//! What `channels connect` asks and `channels doctor` checks.

use channels_adapter_kit::token::Tokens;
use channels_core::adapter::PlatformResult;
use channels_core::async_trait;
use channels_core::setup::{Finding, Setup, Step};

use crate::Teams;
use crate::config::{APP_ID, PASSWORD, TENANT};

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell(
        "At https://portal.azure.com, create an Azure Bot of the type Single Tenant. Its Configuration page has the \
         two ids, and Manage Password there leads to New client secret.",
    ),
    Step::Ask(APP_ID, "The Microsoft App ID"),
    Step::AskOptional(TENANT, "The App Tenant ID (none for a multi-tenant bot)"),
    Step::AskSecret(PASSWORD, "The client secret's value"),
    Step::PasteWebhook("On the Azure Bot's Configuration page, set Messaging endpoint"),
    Step::ByHand("On its Channels page, add Microsoft Teams."),
    Step::ByHand(
        "At https://dev.teams.microsoft.com/apps, make an app with the bot {TEAMS_APP_ID}, for the scopes Personal, \
         Team and Group chat and with Upload and download files. Under Basic information give it the same id as its \
         Application (client) ID, and under Permissions ChannelMessage.Read.Group and ChatMessage.Read.Chat. Then \
         choose Preview in Teams.",
    ),
];

#[async_trait]
impl Setup for Teams {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let mut findings = vec![match self.verifier.check_keys().await {
            Ok(()) => Finding::fine("the keys that verify requests are in reach"),
            Err(error) => Finding::broken(error.to_string(), format!("Let this machine reach {}", self.openid_url)),
        }];
        if self.tenant.is_none() {
            let fix =
                format!("Set {TENANT} with `app_type = \"multi_tenant\"`, or list who may talk to it in `allow`.");
            findings.push(Finding::warning("any organisation can install the bot", fix));
        }
        if let (Some(graph), Some(tenant)) = (&self.graph, &self.tenant) {
            findings.push(match graph.token(tenant).await?.token(None).await {
                Ok(_) => Finding::fine("the tenant grants a token for Graph"),
                Err(error) => Finding::warning(
                    format!("history cannot be read: {error}"),
                    "Have an admin consent to the app, or set `graph = false`.",
                ),
            });
        }
        Ok(findings)
    }
}
