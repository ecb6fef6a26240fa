//! Settings, and the variables that stand in for them.

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{api_url, required_secret};
use channels_core::{ConfigError, Env, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::failure;

pub(crate) const API_KEY: &str = "LINQ_API_KEY";
pub(crate) const WEBHOOK_SECRET: &str = "LINQ_WEBHOOK_SECRET";

/// Linq's own settings. What is left out is read from the variable that each one names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LinqConfig {
    /// The partner API's key. `LINQ_API_KEY`.
    #[schemars(with = "Option<String>")]
    pub api_key: Option<SecretString>,
    /// The signing secret of the webhook's subscription. `LINQ_WEBHOOK_SECRET`.
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// The account's numbers to answer on, as in "+15550100000". By default, all.
    pub phone_numbers: Vec<String>,
    /// The API's address, `https://api.linqapp.com/api/partner` by default. `LINQ_API_URL`.
    pub api_url: Option<String>,
}

impl LinqConfig {
    pub(crate) fn api(&self, env: &Env) -> Result<Api, ConfigError> {
        let key = required_secret(self.api_key.as_ref(), env, API_KEY)?;
        let url = api_url(self.api_url.as_deref(), env, "LINQ_API_URL", "https://api.linqapp.com/api/partner")?;
        Ok(Api::new("Linq", url)?.bearer(&key, API_KEY)?.errors(failure::reason))
    }
}
