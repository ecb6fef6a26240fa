//! Settings, and the variables that stand in for them.

use channels_adapter_kit::api::Url;
use channels_adapter_kit::config;
use channels_core::{ConfigError, Env, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const APP_ID: &str = "LARK_APP_ID";
pub(crate) const APP_SECRET: &str = "LARK_APP_SECRET";
pub(crate) const DOMAIN: &str = "LARK_DOMAIN";
pub(crate) const ENCRYPT_KEY: &str = "LARK_ENCRYPT_KEY";
const API_URL: &str = "LARK_API_URL";

/// Lark's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LarkConfig {
    /// The app's id, which starts with `cli_`. Defaults to `LARK_APP_ID`.
    pub app_id: Option<String>,
    /// The app's secret. Defaults to `LARK_APP_SECRET`.
    #[schemars(with = "Option<String>")]
    pub app_secret: Option<SecretString>,
    /// Where the app was made. Defaults to `LARK_DOMAIN`, then to `feishu`.
    pub domain: Option<Domain>,
    /// The app's Encrypt Key. With it events come by webhook, and without it by a long connection. Defaults to
    /// `LARK_ENCRYPT_KEY`.
    #[schemars(with = "Option<String>")]
    pub encrypt_key: Option<SecretString>,
    /// The origin of a private deployment, in place of the domain's. Defaults to `LARK_API_URL`.
    pub api_url: Option<String>,
}

/// The two services. They speak one API, and an app exists on only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    /// feishu.cn, in China.
    #[serde(alias = "Feishu")]
    Feishu,
    /// larksuite.com, everywhere else.
    #[serde(alias = "Lark")]
    Lark,
}

impl Domain {
    pub(crate) fn host(self) -> &'static str {
        match self {
            Self::Feishu => "feishu.cn",
            Self::Lark => "larksuite.com",
        }
    }
}

impl LarkConfig {
    pub(crate) fn domain(&self, env: &Env) -> Result<Domain, ConfigError> {
        match (self.domain, env.get(DOMAIN).map(str::to_lowercase).as_deref()) {
            (Some(domain), _) => Ok(domain),
            (None, None | Some("feishu")) => Ok(Domain::Feishu),
            (None, Some("lark")) => Ok(Domain::Lark),
            _ => Err(ConfigError::at("domain", format!("{DOMAIN} must be lark or feishu"))),
        }
    }

    /// The origin of one of a domain's services, such as `open` for the API.
    pub(crate) fn origin(&self, env: &Env, service: &str, domain: Domain) -> Result<Url, ConfigError> {
        config::api_url(self.api_url.as_deref(), env, API_URL, &format!("https://{service}.{}", domain.host()))
    }
}
