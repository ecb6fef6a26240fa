//! What `channels connect` asks and `channels doctor` checks.

use channels_core::adapter::PlatformResult;
use channels_core::async_trait;
use channels_core::setup::{Finding, Setup, Step};
use serde_json::Value;

use crate::Mattermost;
use crate::config::{BASE_URL, BOT_TOKEN, CALLBACK_URL};

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell(
        "In Mattermost, open Integrations > Bot Accounts > Add Bot Account. If it is not there, an admin turns on \
         System Console > Integrations > Bot Accounts.",
    ),
    Step::Ask(BASE_URL, "The site's address, such as https://chat.example.org"),
    Step::AskSecret(BOT_TOKEN, "The bot's access token (not its id)"),
    Step::ByHand("Add the bot to a team, and to the channels in which it is to answer."),
];

#[async_trait]
impl Setup for Mattermost {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let site = self.live.get()?;
        let teams: Vec<Value> = self.api.get(&["users", &site.id, "teams"]).read().await?;
        let mut findings = vec![match teams.len() {
            0 => {
                Finding::warning("the bot is in no team, so it gets only DMs", "Invite it to a team, then to channels.")
            }
            count => Finding::fine(format!("teams joined: {count}")),
        }];
        findings.push(match &site.webhook {
            Some(url) => Finding::fine(format!("presses of buttons go to {url}")),
            None if site.public_key.is_empty() => Finding::warning(
                "the site publishes no key to check presses with, so there are no buttons",
                "Upgrade it.",
            ),
            None => Finding::warning(
                "there are no buttons, so approvals are typed",
                format!("Set {CALLBACK_URL} to this server's address as Mattermost reaches it."),
            ),
        });
        if let Err(error) = self.connect().await {
            let fix = "Have the proxy in front of Mattermost pass WebSockets on to /api/v4/websocket.";
            findings.push(Finding::broken(error.detail, fix));
        }
        if site.is_open {
            let what = "anyone can sign up to this site, and so reach the bot";
            findings.push(Finding::warning(what, "Set `allow`, if you have not."));
        }
        Ok(findings)
    }
}
