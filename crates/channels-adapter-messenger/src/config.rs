//! Settings, and the variables that stand in for them.

use channels_core::SecretString;
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const PAGE_ACCESS_TOKEN: &str = "FACEBOOK_PAGE_ACCESS_TOKEN";
pub(crate) const APP_SECRET: &str = "FACEBOOK_APP_SECRET";
pub(crate) const VERIFY_TOKEN: &str = "FACEBOOK_VERIFY_TOKEN";
pub(crate) const API_URL: &str = "FACEBOOK_API_URL";

/// Messenger's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MessengerConfig {
    /// The Page's token. Defaults to `FACEBOOK_PAGE_ACCESS_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub page_access_token: Option<SecretString>,
    /// The app's secret, which webhooks are signed with. Defaults to `FACEBOOK_APP_SECRET`.
    #[schemars(with = "Option<String>")]
    pub app_secret: Option<SecretString>,
    /// A secret of your choice, which Meta repeats when it tries the webhook. Defaults to `FACEBOOK_VERIFY_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub verify_token: Option<SecretString>,
    /// Whether the server points the app's webhook at itself when it has a public URL. On by default.
    pub register_webhook: Option<bool>,
    /// The Graph API's address, with its version. Defaults to `FACEBOOK_API_URL`, then to Meta's own.
    pub api_url: Option<String>,
}
