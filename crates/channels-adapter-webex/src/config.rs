//! Settings, and the variables that stand in for them.

use channels_core::SecretString;
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const TOKEN: &str = "WEBEX_BOT_TOKEN";
pub(crate) const SECRET: &str = "WEBEX_WEBHOOK_SECRET";
pub(crate) const API_URL: &str = "WEBEX_BASE_URL";
pub(crate) const DEFAULT_API_URL: &str = "https://webexapis.com/v1";

/// Webex's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WebexConfig {
    /// The bot's access token. Defaults to `WEBEX_BOT_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub bot_token: Option<SecretString>,
    /// A secret of your choice, which Webex signs webhooks with. Defaults to `WEBEX_WEBHOOK_SECRET`.
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// The API's address. Defaults to `WEBEX_BASE_URL`, then to `https://webexapis.com/v1`.
    pub api_url: Option<String>,
}
