//! What `channels connect` asks, what `channels doctor` checks, and the webhook's registration.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::async_trait;
use channels_core::setup::{Backlog, Finding, Registered, Registrar, Setup, Step};
use serde_json::Value;

use crate::Twilio;
use crate::config::{ACCOUNT_SID, AUTH_TOKEN, PHONE_NUMBER, SERVICE_SID};
use crate::verify::RETRIES;

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell("Buy a number that can text at https://console.twilio.com. Its front page has the SID and the token."),
    Step::Ask(ACCOUNT_SID, "The account SID"),
    Step::AskSecret(AUTH_TOKEN, "The auth token"),
    Step::AskOptional(PHONE_NUMBER, "The number, with + and its country code"),
    Step::AskOptional(SERVICE_SID, "The SID of its messaging service, if it is in one"),
];

const NOT_OURS: &str = "the account has no such number";

/// What holds the webhook that texts go to.
enum Holder {
    Number(Value),
    Service(Value),
    /// A short code, whose webhook is set by hand.
    Other,
}

impl Twilio {
    async fn own_number(&self, number: &str) -> PlatformResult<Option<Value>> {
        let call = self.api.get(&["IncomingPhoneNumbers.json"]).query(&[("PhoneNumber", number)]);
        let found: Value = call.read().await?;
        Ok(found.list("incoming_phone_numbers").iter().find(|one| one["phone_number"] == number).cloned())
    }

    async fn holder(&self) -> PlatformResult<Holder> {
        if let Some(sid) = &self.service {
            let service: Value = self.messaging.get(&["v1", "Services", sid]).read().await?;
            if self.number.is_none() || service["use_inbound_webhook_on_number"] == false {
                return Ok(Holder::Service(service));
            }
        }
        let Some(number) = self.number.as_deref().filter(|number| number.starts_with('+')) else {
            return Ok(Holder::Other);
        };
        let missing = || Failure::Rejected.because(format!("{NOT_OURS}: check {PHONE_NUMBER}"));
        Ok(Holder::Number(self.own_number(number).await?.ok_or_else(missing)?))
    }

    /// The one number whose texts come here, unless those of all the service's numbers do.
    pub(crate) async fn only_number(&self) -> PlatformResult<Option<&str>> {
        let has_both = self.number.is_some() && self.service.is_some();
        let is_all = has_both && matches!(self.holder().await?, Holder::Service(_));
        Ok(self.number.as_deref().filter(|_| !is_all))
    }

    async fn point_at(&self, url: &str) -> PlatformResult<()> {
        let url = &*format!("{url}{RETRIES}");
        match self.holder().await? {
            Holder::Number(number) => {
                // An application on the number would outrank its URL.
                let form = [("SmsUrl", url), ("SmsMethod", "POST"), ("SmsApplicationSid", "")];
                let name = format!("{}.json", number.string("sid"));
                self.api.post(&["IncomingPhoneNumbers", &name]).form(&form).send().await?;
            }
            Holder::Service(service) => {
                let form =
                    [("InboundRequestUrl", url), ("InboundMethod", "POST"), ("UseInboundWebhookOnNumber", "false")];
                self.messaging.post(&["v1", "Services", service.string("sid")]).form(&form).send().await?;
            }
            Holder::Other => tracing::info!("a short code's webhook is set in Twilio's console: give it {url}"),
        }
        Ok(())
    }
}

#[async_trait]
impl Setup for Twilio {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let mut findings = Vec::new();
        if self.account().await?["type"] == "Trial" {
            let fix = "Verify each phone under Verified Caller IDs, or upgrade the account.";
            findings.push(Finding::warning("a trial account texts only verified numbers", fix));
        }
        if let Some(number) = self.number.as_deref().filter(|number| number.starts_with('+')) {
            findings.push(match self.own_number(number).await? {
                None => Finding::broken(NOT_OURS, format!("Set {PHONE_NUMBER} to one of its active numbers.")),
                Some(own) if own["capabilities"]["sms"] == false => {
                    Finding::broken("the number cannot text", "Buy one with the SMS capability.")
                }
                Some(_) => Finding::fine("the number can text"),
            });
        }
        Ok(findings)
    }
}

#[async_trait]
impl Registrar for Twilio {
    async fn register(&self, url: &str) -> PlatformResult<()> {
        if self.registers {
            self.point_at(url).await?;
        }
        Ok(())
    }

    async fn registered(&self) -> PlatformResult<Registered> {
        let url = match self.holder().await? {
            Holder::Number(number) => number["sms_url"].clone(),
            Holder::Service(service) => service["inbound_request_url"].clone(),
            Holder::Other => return Ok(Registered::Unknown),
        };
        Ok(url.as_str().and_then(|url| url.split('#').next()).unwrap_or_default().into())
    }

    /// Twilio does not try the URL, but only a running server can take the texts that were missed.
    fn calls_back(&self) -> bool {
        true
    }

    fn backlog(&self) -> Option<&dyn Backlog> {
        Some(self)
    }
}
