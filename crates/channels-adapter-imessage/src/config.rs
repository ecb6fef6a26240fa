//! Settings, and the service that they choose.

use std::time::Duration;

use channels_adapter_linq::LinqConfig;
use channels_core::{ConfigError, Env, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const SERVER_URL: &str = "BLUEBUBBLES_URL";
pub(crate) const PASSWORD: &str = "BLUEBUBBLES_PASSWORD";

/// iMessage's own settings. What is left out is read from the variable that each one names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IMessageConfig {
    /// The service that reaches iMessage. By default, the one whose settings or variables are given.
    pub provider: Option<Provider>,
    /// Linq: the partner API's key. `LINQ_API_KEY`.
    #[schemars(with = "Option<String>")]
    pub api_key: Option<SecretString>,
    /// Linq: the signing secret of the webhook's subscription. `LINQ_WEBHOOK_SECRET`.
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// Linq: the account's numbers to answer on. By default, all.
    pub phone_numbers: Vec<String>,
    /// Linq: the API's address. `LINQ_API_URL`.
    pub api_url: Option<String>,
    /// BlueBubbles: the server's address, such as `http://localhost:1234`. `BLUEBUBBLES_URL`.
    pub server_url: Option<String>,
    /// BlueBubbles: the server's password. `BLUEBUBBLES_PASSWORD`.
    #[schemars(with = "Option<String>")]
    pub password: Option<SecretString>,
    /// BlueBubbles: the time between two looks for new messages, a second by default.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub poll_interval: Option<Duration>,
}

/// A service that reaches iMessage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// Linq, which rents numbers.
    Linq,
    /// A BlueBubbles server on your own Mac.
    BlueBubbles,
}

impl IMessageConfig {
    pub(crate) fn provider(&self, env: &Env) -> Result<Provider, ConfigError> {
        let given = match (self.api_key.is_some() || self.api_url.is_some(), self.server_url.is_some()) {
            (false, false) => (env.get("LINQ_API_KEY").is_some(), env.get(SERVER_URL).is_some()),
            given => given,
        };
        match (self.provider, given) {
            (Some(provider), _) => Ok(provider),
            (None, (true, false)) => Ok(Provider::Linq),
            (None, (false, true)) => Ok(Provider::BlueBubbles),
            (None, (true, true)) => {
                Err(ConfigError::at("provider", "both are set up: choose \"linq\" or \"bluebubbles\""))
            }
            (None, (false, false)) => Err(ConfigError::new(format!("set LINQ_API_KEY, or {SERVER_URL}"))),
        }
    }

    pub(crate) fn linq(self) -> LinqConfig {
        let Self { api_key, webhook_secret, phone_numbers, api_url, .. } = self;
        LinqConfig { api_key, webhook_secret, phone_numbers, api_url }
    }
}
