//! Settings, and the variables that stand in for them.

use channels_adapter_kit::config::text;
use channels_core::{ConfigError, Env, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Cloud;

pub(crate) const APP_ID: &str = "TEAMS_APP_ID";
pub(crate) const PASSWORD: &str = "TEAMS_APP_PASSWORD";
pub(crate) const TENANT: &str = "TEAMS_APP_TENANT_ID";
pub(crate) const API_URL: &str = "TEAMS_API_URL";

/// Microsoft Teams' own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TeamsConfig {
    /// The bot's application (client) id. Defaults to `TEAMS_APP_ID`.
    pub app_id: Option<String>,
    /// The value of its client secret. Defaults to `TEAMS_APP_PASSWORD`.
    #[schemars(with = "Option<String>")]
    pub app_password: Option<SecretString>,
    /// The id of your directory (tenant). Defaults to `TEAMS_APP_TENANT_ID`. Without one, every tenant is served.
    pub tenant_id: Option<String>,
    /// How the bot is registered. Defaults to `single_tenant` if there is a `tenant_id`.
    pub app_type: Option<AppType>,
    /// Whether to serve other tenants than `tenant_id`.
    pub other_tenants: bool,
    /// Whether to read history, and look for a post whose outcome is unknown, through Graph. Defaults to true.
    pub graph: Option<bool>,
    /// The cloud that the tenant is in.
    pub cloud: Cloud,
    /// The service URL for conversations that the bot starts, on the one origin that gets the bot's token. Defaults
    /// to `TEAMS_API_URL`, then to the cloud's.
    pub api_url: Option<String>,
    /// Where tokens come from, in place of the cloud's address.
    pub login_url: Option<String>,
    /// The OpenID metadata of the keys that sign requests, in place of the cloud's.
    pub openid_url: Option<String>,
    /// Graph's address, in place of the cloud's.
    pub graph_url: Option<String>,
}

/// The "Type of App" of an Azure Bot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AppType {
    /// Its tokens come from its own tenant.
    #[serde(alias = "SingleTenant")]
    SingleTenant,
    /// Its tokens come from the Bot Framework's tenant.
    #[serde(alias = "MultiTenant")]
    MultiTenant,
}

/// An id in the form that activities have it in, since it is compared with theirs.
pub(crate) fn guid(setting: Option<&str>, key: &str, env: &Env, variable: &str) -> Result<Option<String>, ConfigError> {
    let Some(id) = text(setting, env, variable) else { return Ok(None) };
    let id = id.trim_matches(['{', '}']).to_ascii_lowercase();
    if id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.chars().all(|c| c == '-' || c.is_ascii_hexdigit()) {
        return Ok(Some(id));
    }
    Err(ConfigError::at(key, format!("expected a GUID from the app registration's Overview, here or in {variable}")))
}
