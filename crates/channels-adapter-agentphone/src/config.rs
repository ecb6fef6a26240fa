//! Settings, and the variables that stand in for them.

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{api_url, required_secret, required_text};
use channels_core::{ConfigError, Env, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const API_KEY: &str = "AGENTPHONE_API_KEY";
pub(crate) const AGENT_ID: &str = "AGENTPHONE_AGENT_ID";
pub(crate) const WEBHOOK_SECRET: &str = "AGENTPHONE_WEBHOOK_SECRET";

/// AgentPhone's own settings. What is left out is read from the variable that each one names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentPhoneConfig {
    /// The account's key. `AGENTPHONE_API_KEY`.
    #[schemars(with = "Option<String>")]
    pub api_key: Option<SecretString>,
    /// The agent whose numbers to answer on. `AGENTPHONE_AGENT_ID`.
    pub agent_id: Option<String>,
    /// What its webhook is signed with. `AGENTPHONE_WEBHOOK_SECRET`.
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// The API's address, `https://api.agentphone.ai` by default. `AGENTPHONE_API_URL`.
    pub api_url: Option<String>,
}

impl AgentPhoneConfig {
    /// The API, and the agent's id.
    pub(crate) fn api(&self, env: &Env) -> Result<(Api, String), ConfigError> {
        let key = required_secret(self.api_key.as_ref(), env, API_KEY)?;
        let url = api_url(self.api_url.as_deref(), env, "AGENTPHONE_API_URL", "https://api.agentphone.ai")?;
        let api = Api::new("AgentPhone", url)?.bearer(&key, API_KEY)?.errors(crate::send::reason);
        Ok((api, required_text(self.agent_id.as_deref(), env, AGENT_ID)?))
    }
}
