//! Settings, and the variables that stand in for them.

use channels_core::SecretString;
use schemars::JsonSchema;
use serde::Deserialize;

// REPLACE: the platform's credentials and its address.
pub(crate) const TOKEN: &str = "ACME_CHAT_TOKEN";
pub(crate) const WEBHOOK_SECRET: &str = "ACME_CHAT_WEBHOOK_SECRET";
pub(crate) const API_URL: &str = "ACME_CHAT_API_URL";
pub(crate) const DEFAULT_API_URL: &str = "https://api.acme-chat.example/v1";

/// Acme Chat's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AcmeChatConfig {
    /// The bot's token. Defaults to `ACME_CHAT_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub token: Option<SecretString>,
    /// What webhooks are signed with. Defaults to `ACME_CHAT_WEBHOOK_SECRET`.
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// The API's address. Defaults to `ACME_CHAT_API_URL`, then to the platform's own.
    pub api_url: Option<String>,
}
