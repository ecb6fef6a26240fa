//! Settings, and the variables that stand in for them.

use channels_core::SecretString;
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const API_KEY: &str = "SENDBLUE_API_KEY";
pub(crate) const API_SECRET: &str = "SENDBLUE_API_SECRET";
pub(crate) const FROM_NUMBER: &str = "SENDBLUE_FROM_NUMBER";
pub(crate) const WEBHOOK_SECRET: &str = "SENDBLUE_WEBHOOK_SECRET";

/// Sendblue's own settings. What is left out is read from the variable that each one names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SendblueConfig {
    /// The API key's id. `SENDBLUE_API_KEY`.
    #[schemars(with = "Option<String>")]
    pub api_key: Option<SecretString>,
    /// Its secret. `SENDBLUE_API_SECRET`.
    #[schemars(with = "Option<String>")]
    pub api_secret: Option<SecretString>,
    /// The account's number to answer on, as in "+15550100000". `SENDBLUE_FROM_NUMBER`.
    pub from_number: Option<String>,
    /// What Sendblue sends with each webhook. `SENDBLUE_WEBHOOK_SECRET`.
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// The API's address, `https://api.sendblue.co` by default. `SENDBLUE_API_URL`.
    pub api_url: Option<String>,
}
