//! Settings, and the variables that stand in for them.

use channels_core::SecretString;
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const CREDENTIALS: &str = "GOOGLE_CHAT_CREDENTIALS";
pub(crate) const PROJECT_NUMBER: &str = "GOOGLE_CHAT_PROJECT_NUMBER";
pub(crate) const API_URL: &str = "GOOGLE_CHAT_API_URL";
pub(crate) const DEFAULT_API_URL: &str = "https://chat.googleapis.com";

/// Google Chat's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GoogleChatConfig {
    /// A service account's JSON key, or the path of its file. Defaults to `GOOGLE_CHAT_CREDENTIALS`.
    #[schemars(with = "Option<String>")]
    pub credentials: Option<SecretString>,
    /// The number of the app's Cloud project. Defaults to `GOOGLE_CHAT_PROJECT_NUMBER`.
    pub project_number: Option<u64>,
    /// The URL that Google calls, which an add-on's tokens name. Defaults to the webhook under `public_url`.
    pub endpoint_url: Option<String>,
    /// Whether to read a thread's earlier messages. An admin must approve `chat.app.messages.readonly`.
    pub history: bool,
    /// Whether the app is public in the Marketplace. If so, an agent with tools needs `allow`.
    pub public: bool,
    /// The API's address. Defaults to `GOOGLE_CHAT_API_URL`, then to `https://chat.googleapis.com`.
    pub api_url: Option<String>,
    /// Where the keys that sign requests are, in place of `https://www.googleapis.com`.
    pub keys_url: Option<String>,
}
