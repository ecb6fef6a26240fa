//! What `channels connect` asks and `channels doctor` checks.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::async_trait;
use channels_core::setup::{Finding, Setup, Step};
use serde_json::Value;

use crate::GoogleChat;
use crate::config::{CREDENTIALS, PROJECT_NUMBER};
use crate::send::path;

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell(
        "At https://console.cloud.google.com, make a project and turn on the Google Chat API. On its Configuration \
         page, name the app and save. Under IAM, make a service account with no role, and download a JSON key.",
    ),
    Step::AskSecret(CREDENTIALS, "The path of the key's file, or its JSON on one line"),
    Step::Ask(PROJECT_NUMBER, "The project's number"),
    Step::PasteWebhook("On the Chat API's Configuration page, set HTTP endpoint URL"),
    Step::ByHand(
        "On the same page, turn on Join spaces and group conversations, and add yourself under Visibility. If it \
         shows Authentication Audience, choose Project Number.",
    ),
];

#[async_trait]
impl Setup for GoogleChat {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let listed: Value =
            self.api.get(&["v1", "spaces"]).query(&[("filter", "spaceType = \"SPACE\"")]).read().await?;
        let mut findings = vec![Finding::fine("the project has a Chat app")];
        let session = self.session.get()?;
        findings.push(match session.gate.check_keys().await {
            Ok(()) => Finding::fine("the keys that verify requests are in reach"),
            Err(error) => Finding::broken(error.to_string(), "Let this machine reach www.googleapis.com."),
        });
        if let (Some(reader), Some(space)) = (&self.reader, listed["spaces"][0].given("name")) {
            let call = self.api.get(&path(space, &["messages"])).query(&[("pageSize", "1")]).tokens(reader);
            findings.push(match call.send().await {
                Ok(_) => Finding::fine("history can be read"),
                Err(failed) => Finding::warning(
                    format!("history cannot be read: {failed}"),
                    "Have an admin approve the scope chat.app.messages.readonly, or turn `history` off.",
                ),
            });
        }
        Ok(findings)
    }
}
