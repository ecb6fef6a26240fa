//! Settings, and the variables that stand in for them.

use channels_adapter_kit::api::Url;
use channels_adapter_kit::config::{required_text, url};
use channels_core::{ConfigError, Env, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const BASE_URL: &str = "MATRIX_BASE_URL";
pub(crate) const ACCESS_TOKEN: &str = "MATRIX_ACCESS_TOKEN";

/// Matrix's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MatrixConfig {
    /// The homeserver's address, such as `https://matrix.example.org`. Defaults to `MATRIX_BASE_URL`.
    pub base_url: Option<String>,
    /// The token of the bot's account. Defaults to `MATRIX_ACCESS_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub access_token: Option<SecretString>,
    /// Whether a mention in a room is answered in a thread. If not, the room is one conversation.
    pub threads: bool,
    /// Whether replies are notices, which other bots do not answer, and which notify nobody, even by a mention.
    pub notices: bool,
    /// Whether the bot accepts the invites that `allow` lets in, and declines the others.
    pub join_invites: bool,
}

impl Default for MatrixConfig {
    fn default() -> Self {
        Self { base_url: None, access_token: None, threads: true, notices: false, join_invites: true }
    }
}

impl MatrixConfig {
    pub(crate) fn homeserver(&self, env: &Env) -> Result<Url, ConfigError> {
        url("base_url", BASE_URL, &required_text(self.base_url.as_deref(), env, BASE_URL)?)
    }
}
