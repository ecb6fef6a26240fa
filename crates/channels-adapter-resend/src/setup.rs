//! What `channels connect` asks and `channels doctor` checks.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::async_trait;
use channels_core::setup::{Finding, Setup, Step, webhook_url};
use serde_json::Value;

use crate::Resend;
use crate::config::{API_KEY, FROM_ADDRESS};
use crate::registrar::{EVENTS, Secret, is_whole};

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell("At https://resend.com/domains, add a domain, turn on its receiving, and set the DNS records shown."),
    Step::Ask(FROM_ADDRESS, "The agent's address at that domain"),
    Step::Tell("At https://resend.com/api-keys, create a key with full access."),
    Step::AskSecret(API_KEY, "The API key"),
    Step::PasteWebhook("At https://resend.com/webhooks, point the webhook that RESEND_WEBHOOK_SECRET belongs to"),
];

const DOMAINS: &str = "https://resend.com/domains";

impl Resend {
    pub(crate) async fn domains(&self) -> PlatformResult<Value> {
        Ok(self.api.get(&["domains"]).query(&[("limit", 100)]).read().await?)
    }
}

#[async_trait]
impl Setup for Resend {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let (listed, name) = (self.domains().await?, self.mailbox.address.domain());
        let domain = listed.list("data").iter().find(|domain| domain.string("name").eq_ignore_ascii_case(name));
        let mut findings = vec![match domain {
            None => {
                Finding::broken(format!("{name} is not one of the team's domains"), format!("Add it at {DOMAINS}."))
            }
            Some(domain) if domain["status"] != "verified" => Finding::broken(
                format!("{name} is not verified: its status is {}", domain.string("status")),
                format!("Set the DNS records that {DOMAINS} shows for it."),
            ),
            Some(domain) if domain["capabilities"]["sending"] == "disabled" => {
                Finding::broken(format!("{name} cannot send"), format!("Turn on its sending at {DOMAINS}."))
            }
            Some(domain) if domain["capabilities"]["receiving"] == "disabled" => Finding::warning(
                format!("{name} receives no mail at Resend"),
                format!("Turn on its receiving at {DOMAINS}, unless its mail is forwarded to an address that does."),
            ),
            Some(_) => Finding::fine(format!("{name} is verified")),
        }];
        // One that the server made is checked as its registration.
        if let (Secret::Given(_), Some(url)) = (&self.secret, webhook_url(&**self.cx.get()?))
            && !self.webhook_at(&url).await?.is_some_and(|webhook| is_whole(&webhook))
        {
            let fix = format!("At https://resend.com/webhooks, have one send {} to {url}.", EVENTS.join(", "));
            findings.push(Finding::warning("no webhook sends this channel every event", fix));
        }
        Ok(findings)
    }
}
