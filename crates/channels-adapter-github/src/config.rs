//! Settings, and the credentials that they come to.

use channels_adapter_kit::jwt::tidy_pem;
use channels_core::{ConfigError, Env, ExposeSecret, SecretString};
use octocrab::auth::{AppAuth, EncodingKey};
use octocrab::jsonwebtoken::crypto::aws_lc;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use url::Url;

/// GitHub's own settings. What is left out is read from the variable that each one names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GitHubConfig {
    /// Verifies webhooks. `GITHUB_WEBHOOK_SECRET`.
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// The App ID, a number. `GITHUB_APP_ID`.
    #[serde(deserialize_with = "id")]
    pub app_id: Option<u64>,
    /// The text of the App's `.pem` file, as it is, on one line or in Base64. `GITHUB_PRIVATE_KEY`.
    #[schemars(with = "Option<String>")]
    pub private_key: Option<SecretString>,
    /// The users and organisations whose installations are served beside the App's owner, or "*" for all.
    pub accounts: Vec<String>,
    /// The only installation of the App to serve, whoever owns it. `GITHUB_INSTALLATION_ID`.
    #[serde(deserialize_with = "id")]
    pub installation_id: Option<u64>,
    /// An access token, in place of an App. `GITHUB_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub token: Option<SecretString>,
    /// A name that mentions the bot, beside the one that GitHub knows it by. `GITHUB_BOT_USERNAME`.
    pub bot_username: Option<String>,
    /// The bot's user id, for a token that may not ask whose it is. `GITHUB_BOT_USER_ID`.
    #[serde(deserialize_with = "id")]
    pub bot_user_id: Option<u64>,
    /// The REST API's base URL, `https://api.github.com` by default. `GITHUB_API_URL`.
    pub api_url: Option<String>,
}

/// People write ids with and without quotes.
fn id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    let read = |value: Value| value.as_u64().or_else(|| value.as_str()?.trim().parse().ok());
    let value = Option::<Value>::deserialize(deserializer)?;
    value.map(|value| read(value).ok_or_else(|| serde::de::Error::custom("expected a number"))).transpose()
}

/// A configuration that is known to be complete.
pub(crate) struct Checked {
    pub webhook_secret: SecretString,
    pub credentials: Credentials,
    pub accounts: Vec<String>,
    pub bot_username: Option<String>,
    pub bot_user_id: Option<u64>,
    pub api_url: Url,
}

#[derive(Clone)]
pub(crate) enum Credentials {
    Token(SecretString),
    App { auth: AppAuth, only: Option<u64> },
}

impl GitHubConfig {
    pub(crate) fn check(self, env: &Env) -> Result<Checked, ConfigError> {
        let credentials = self.credentials(env)?;
        let api_url = self.api_url(env)?;
        let name = self.bot_username.as_deref().or(env.get("GITHUB_BOT_USERNAME"));
        let name = name.map(|name| name.trim().trim_start_matches('@').trim_end_matches("[bot]"));
        if name.is_some_and(|name| name.is_empty() || !name.chars().all(crate::text::is_in_login)) {
            let fix = "expected letters, digits and hyphens, here or in GITHUB_BOT_USERNAME";
            return Err(ConfigError::at("bot_username", fix));
        }
        Ok(Checked {
            webhook_secret: env.require(self.webhook_secret, "GITHUB_WEBHOOK_SECRET")?,
            credentials,
            accounts: self.accounts,
            bot_username: name.map(str::to_owned),
            bot_user_id: number(self.bot_user_id, env, "GITHUB_BOT_USER_ID")?,
            api_url,
        })
    }

    pub(crate) fn api_url(&self, env: &Env) -> Result<Url, ConfigError> {
        let api_url = self.api_url.as_deref().or(env.get("GITHUB_API_URL")).unwrap_or("https://api.github.com");
        let is_base = |url: &Url| {
            matches!(url.scheme(), "http" | "https") && !url.authority().contains('@') && url.query().is_none()
        };
        Url::parse(api_url).ok().filter(is_base).ok_or_else(|| {
            ConfigError::at("api_url", "expected a URL such as https://HOST/api/v3, here or in GITHUB_API_URL")
        })
    }

    fn credentials(&self, env: &Env) -> Result<Credentials, ConfigError> {
        let is_app = match (self.token.is_some(), self.app_id.is_some() || self.private_key.is_some()) {
            (true, true) => return Err(ConfigError::at("token", "give token, or app_id and private_key, not both")),
            // Many shells hold a GITHUB_TOKEN for other programs, so the App's variables come first.
            (false, false) => env.get("GITHUB_APP_ID").or(env.get("GITHUB_PRIVATE_KEY")).is_some(),
            (_, is_app) => is_app,
        };
        if is_app {
            let app_id = number(self.app_id, env, "GITHUB_APP_ID")?;
            let app_id = app_id.ok_or_else(|| ConfigError::new("GITHUB_APP_ID is not set"))?;
            let auth = app_auth(app_id, env.require(self.private_key.clone(), "GITHUB_PRIVATE_KEY")?.expose_secret())?;
            return Ok(Credentials::App { auth, only: number(self.installation_id, env, "GITHUB_INSTALLATION_ID")? });
        }
        let token = env.require(self.token.clone(), "GITHUB_TOKEN");
        let token = token.map_err(|_| ConfigError::new("set GITHUB_APP_ID and GITHUB_PRIVATE_KEY, or GITHUB_TOKEN"))?;
        match token.expose_secret().trim() {
            token if token.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Credentials::Token(token.into())),
            _ => Err(ConfigError::new("GITHUB_TOKEN must be one word")),
        }
    }
}

fn number(setting: Option<u64>, env: &Env, name: &str) -> Result<Option<u64>, ConfigError> {
    let parse = |text: &str| text.parse().map_err(|_| ConfigError::new(format!("{name} must be a number")));
    setting.map(Ok).or_else(|| env.get(name).map(parse)).transpose()
}

fn app_auth(app_id: u64, pasted: &str) -> Result<AppAuth, ConfigError> {
    // If another crate turns on a second provider, jsonwebtoken panics unless one is the default.
    let _ = aws_lc::DEFAULT_PROVIDER.install_default();
    let key = tidy_pem(pasted).and_then(|pem| EncodingKey::from_rsa_pem(pem.as_bytes()).ok());
    let auth = key.map(|key| AppAuth { app_id: app_id.into(), key });
    auth.filter(|auth| auth.generate_bearer_token().is_ok()).ok_or_else(|| {
        ConfigError::new(
            "GITHUB_PRIVATE_KEY is not an RSA private key: give all the text of the App's .pem file, not its path",
        )
    })
}
