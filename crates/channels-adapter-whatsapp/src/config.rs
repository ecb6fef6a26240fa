//! Settings, and the variables that stand in for them.

use channels_core::SecretString;
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const ACCESS_TOKEN: &str = "WHATSAPP_ACCESS_TOKEN";
pub(crate) const APP_SECRET: &str = "WHATSAPP_APP_SECRET";
pub(crate) const VERIFY_TOKEN: &str = "WHATSAPP_VERIFY_TOKEN";
pub(crate) const PHONE_NUMBER_ID: &str = "WHATSAPP_PHONE_NUMBER_ID";
pub(crate) const BUSINESS_ACCOUNT_ID: &str = "WHATSAPP_BUSINESS_ACCOUNT_ID";
pub(crate) const API_URL: &str = "WHATSAPP_API_URL";

/// WhatsApp's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WhatsAppConfig {
    /// A system user's token. Defaults to `WHATSAPP_ACCESS_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub access_token: Option<SecretString>,
    /// The app's secret, which webhooks are signed with. Defaults to `WHATSAPP_APP_SECRET`.
    #[schemars(with = "Option<String>")]
    pub app_secret: Option<SecretString>,
    /// A secret of your choice, which Meta repeats when it tries the webhook. Defaults to `WHATSAPP_VERIFY_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub verify_token: Option<SecretString>,
    /// The id of the business's number, which is not the number. Defaults to `WHATSAPP_PHONE_NUMBER_ID`.
    pub phone_number_id: Option<String>,
    /// The id of the number's WhatsApp Business account. With it, the app is subscribed to the account and `doctor`
    /// checks the template. Defaults to `WHATSAPP_BUSINESS_ACCOUNT_ID`.
    pub business_account_id: Option<String>,
    /// The template that asks a person to write when a message for them falls outside the 24-hour window.
    pub template: Option<Template>,
    /// Whether the server points the number's webhook at itself when it has a public URL. On by default.
    pub register_webhook: Option<bool>,
    /// The Graph API's address, with its version. Defaults to `WHATSAPP_API_URL`, then to Meta's own.
    pub api_url: Option<String>,
}

/// A message template that Meta has approved.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Template {
    /// Its name.
    pub name: String,
    /// The code of its language, such as `en_US`.
    pub language: String,
    /// The values of the numbered variables in its body, in order.
    #[serde(default)]
    pub parameters: Vec<String>,
}
