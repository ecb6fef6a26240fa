//! What `channels connect` asks, what `channels doctor` checks, and the webhook's registration.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::async_trait;
use channels_core::setup::{Finding, Registered, Registrar, Setup, Step};
use serde_json::{Value, json};

use crate::config::{ACCESS_TOKEN, APP_SECRET, BUSINESS_ACCOUNT_ID, PHONE_NUMBER_ID, VERIFY_TOKEN};
use crate::{Template, WhatsApp};

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell("Create an app with WhatsApp at https://developers.facebook.com/apps, and open WhatsApp > API Setup."),
    Step::Ask(PHONE_NUMBER_ID, "The phone number ID"),
    Step::AskOptional(BUSINESS_ACCOUNT_ID, "The WhatsApp Business account ID"),
    Step::AskSecret(ACCESS_TOKEN, "An access token (a system user's, or the temporary one to try it out)"),
    Step::AskSecret(APP_SECRET, "The app secret, from App settings > Basic"),
    Step::Generate(VERIFY_TOKEN),
    Step::PasteWebhook(
        "Under WhatsApp > Configuration, subscribe to `messages`, give WHATSAPP_VERIFY_TOKEN as the verify token, \
         and set the callback URL",
    ),
];

const FIELD: &str = "messages";
const BETTER_TOKEN: &str = "In Business settings > System users, generate a token that never expires, with \
                            `whatsapp_business_messaging` and `whatsapp_business_management`.";

impl WhatsApp {
    async fn check_account(&self, account: &str) -> PlatformResult<Finding> {
        let (app, _) = self.app.subscription().await?;
        let apps: Value = self.app.api.get(&[account, "subscribed_apps"]).read().await?;
        Ok(match apps.list("data").iter().any(|one| one["whatsapp_business_api_data"]["id"] == app) {
            true => Finding::fine("the app gets the account's messages"),
            false => Finding::broken(
                "the app is not subscribed to the business account",
                "Start `channels serve` with a public URL, which subscribes it.",
            ),
        })
    }

    async fn check_template(&self, account: &str, template: &Template) -> PlatformResult<Finding> {
        let Template { name, language, .. } = template;
        let found: Value = self.app.api.get(&[account, "message_templates"]).query(&[("name", name)]).read().await?;
        let own = found.list("data").iter().find(|one| one["name"] == *name && one["language"] == *language);
        let fix = "Have it approved in WhatsApp Manager > Message templates, or correct `template`.";
        Ok(match own.map(|own| own.string("status")) {
            Some("APPROVED") => Finding::fine(format!("the template {name} is approved")),
            Some(status) => Finding::warning(format!("the template {name} is {status}"), fix),
            None => Finding::warning(format!("there is no template {name} in {language}"), fix),
        })
    }
}

#[async_trait]
impl Setup for WhatsApp {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let permissions = ["whatsapp_business_messaging", "whatsapp_business_management"];
        let mut findings = self.app.check_token(&permissions, BETTER_TOKEN).await?;
        let Some(account) = &self.account else { return Ok(findings) };
        findings.push(self.check_account(account).await?);
        if let Some(template) = self.number.template() {
            findings.push(self.check_template(account, template).await?);
        }
        Ok(findings)
    }
}

#[async_trait]
impl Registrar for WhatsApp {
    /// An app has one callback for all of its numbers, so one that is there stays, and this number overrides it.
    async fn register(&self, url: &str) -> PlatformResult<()> {
        let (_, subscription) = self.app.subscription().await?;
        match subscription {
            Some(own) if own.fields.iter().any(|field| field == FIELD) => {}
            Some(own) => {
                let fields: Vec<_> = own.fields.iter().map(String::as_str).chain([FIELD]).collect();
                self.app.subscribe(url, &fields).await?;
            }
            None => self.app.subscribe(url, &[FIELD]).await?,
        }
        // Subscribing again would remove an override that the account has for its other numbers.
        if let Some(account) = &self.account
            && !self.check_account(account).await?.fix.is_empty()
        {
            self.app.api.post(&[account, "subscribed_apps"]).send().await?;
        }
        let webhook = json!({ "override_callback_uri": url, "verify_token": self.app.verify_token() });
        self.app.api.post(&[self.number.id()]).json(&json!({ "webhook_configuration": webhook })).send().await?;
        Ok(())
    }

    async fn registered(&self) -> PlatformResult<Registered> {
        let call = self.app.api.get(&[self.number.id()]).query(&[("fields", "webhook_configuration")]);
        let number: Value = call.read().await?;
        let levels = ["phone_number", "whatsapp_business_account", "application"];
        Ok(levels.iter().find_map(|level| number["webhook_configuration"].given(level)).unwrap_or_default().into())
    }
}
