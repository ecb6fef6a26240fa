//! What can be set.

use channels_core::{ConfigError, Env, ExposeSecret, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::token;

/// The settings of the console, the admin API and the metrics.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AdminSettings {
    /// Whether the console, the admin API and `/metrics` are served.
    pub enabled: bool,
    /// The bearer token for all three: at least 24 random characters. Default: `CHANNELS_ADMIN_TOKEN`, else one that is
    /// generated and kept in the store.
    #[schemars(with = "Option<String>")]
    pub token: Option<SecretString>,
    /// A second token that opens only `/metrics`. Default: `CHANNELS_METRICS_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub metrics_token: Option<SecretString>,
    /// Whether each agent gets a channel `playground`, a chat page that only the console's users can open.
    pub playground: bool,
}

impl Default for AdminSettings {
    fn default() -> Self {
        Self { enabled: true, token: None, metrics_token: None, playground: true }
    }
}

impl AdminSettings {
    /// The variable that holds [`AdminSettings::token`].
    pub const TOKEN_VARIABLE: &str = "CHANNELS_ADMIN_TOKEN";
    /// The variable that holds [`AdminSettings::metrics_token`].
    pub const METRICS_TOKEN_VARIABLE: &str = "CHANNELS_METRICS_TOKEN";

    /// The defaults, with the tokens that the process's environment has.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::default().or_env(&Env::process())
    }

    /// Sets [`AdminSettings::token`].
    #[must_use]
    pub fn token(self, token: impl Into<SecretString>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Sets [`AdminSettings::metrics_token`].
    #[must_use]
    pub fn metrics_token(self, token: impl Into<SecretString>) -> Self {
        Self { metrics_token: Some(token.into()), ..self }
    }

    /// Sets [`AdminSettings::playground`].
    #[must_use]
    pub fn playground(self, playground: bool) -> Self {
        Self { playground, ..self }
    }

    /// Takes the tokens that are not set from `env`, and trims them.
    ///
    /// # Errors
    /// If a token is weak, or both are the same.
    pub fn or_env(self, env: &Env) -> Result<Self, ConfigError> {
        let choose = |set: Option<SecretString>, key: &str, variable: &str| match (set, env.get(variable)) {
            (Some(set), _) => {
                token::checked(set.expose_secret()).map(Some).map_err(|why| ConfigError::at(key, format!("it {why}")))
            }
            (None, found) => {
                found.map(token::checked).transpose().map_err(|why| ConfigError::new(format!("{variable} {why}")))
            }
        };
        let token = choose(self.token, "admin.token", Self::TOKEN_VARIABLE)?;
        let metrics_token = choose(self.metrics_token, "admin.metrics_token", Self::METRICS_TOKEN_VARIABLE)?;
        if token.as_ref().zip(metrics_token.as_ref()).is_some_and(|(a, b)| a.expose_secret() == b.expose_secret()) {
            return Err(ConfigError::at("admin.metrics_token", "it is the admin token, so it would open everything"));
        }
        Ok(Self { token, metrics_token, ..self })
    }
}
