//! Settings, and the variables that stand in for them.

use channels_core::SecretString;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Template;

pub(crate) const API_KEY: &str = "KAPSO_API_KEY";
pub(crate) const PHONE_NUMBER_ID: &str = "KAPSO_PHONE_NUMBER_ID";
pub(crate) const WEBHOOK_SECRET: &str = "KAPSO_WEBHOOK_SECRET";
pub(crate) const API_URL: &str = "KAPSO_API_URL";

/// Kapso's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KapsoConfig {
    /// The project's API key. Defaults to `KAPSO_API_KEY`.
    #[schemars(with = "Option<String>")]
    pub api_key: Option<SecretString>,
    /// The id of the WhatsApp number, which is not the number. Defaults to `KAPSO_PHONE_NUMBER_ID`.
    pub phone_number_id: Option<String>,
    /// What webhooks are signed with. Defaults to `KAPSO_WEBHOOK_SECRET`.
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// The template that asks a person to write when a message for them falls outside the 24-hour window.
    pub template: Option<Template>,
    /// Whether the server gives the number a webhook to itself when it has a public URL. On by default.
    pub register_webhook: Option<bool>,
    /// The address that all of Kapso's APIs are under. Defaults to `KAPSO_API_URL`, then to Kapso's own.
    pub api_url: Option<String>,
}
