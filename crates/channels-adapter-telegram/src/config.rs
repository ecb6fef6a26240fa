//! Settings, and the variables that stand in for them.

use channels_adapter_kit::config::{self, required_secret};
use channels_core::{ConfigError, Env, ExposeSecret, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

pub(crate) const TOKEN: &str = "TELEGRAM_BOT_TOKEN";
pub(crate) const SECRET: &str = "TELEGRAM_WEBHOOK_SECRET_TOKEN";
const API_URL: &str = "TELEGRAM_API_BASE_URL";
const ALLOWED: &str = "TELEGRAM_ALLOWED_USER_IDS";

/// Telegram's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TelegramConfig {
    /// The token from BotFather. Defaults to `TELEGRAM_BOT_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub bot_token: Option<SecretString>,
    /// What Telegram must send with each webhook request. Defaults to `TELEGRAM_WEBHOOK_SECRET_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub secret_token: Option<SecretString>,
    /// The Bot API's address. Defaults to `TELEGRAM_API_BASE_URL`, then to Telegram's own.
    pub api_url: Option<String>,
    /// How updates arrive. Defaults to a webhook if there is a secret for one, else to polling.
    pub mode: Option<Mode>,
    /// Whether to delete the bot's webhook, whoever set it, in order to poll.
    pub delete_webhook: bool,
}

/// How updates arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Telegram posts them to the server.
    Webhook,
    /// The server asks Telegram for them.
    Polling,
}

/// The settings, complete and checked.
pub(crate) struct Settings {
    pub token: SecretString,
    pub secret: Option<SecretString>,
    pub api_url: Url,
    pub mode: Mode,
    pub delete_webhook: bool,
    pub allowed: Option<Vec<String>>,
}

impl TelegramConfig {
    pub(crate) fn resolve(self, env: &Env) -> Result<Settings, ConfigError> {
        let token = required_secret(self.bot_token.as_ref(), env, TOKEN).map_err(|error| {
            ConfigError::new(format!("{error}: send /newbot to @BotFather in Telegram to get a token"))
        })?;
        // It goes into the path of every URL.
        if !token.expose_secret().split_once(':').is_some_and(|(id, key)| id.parse::<u64>().is_ok() && is_word(key)) {
            return Err(ConfigError::at("bot_token", format!("{TOKEN} must be a number, a colon and a key")));
        }

        let secret = required_secret(self.secret_token.as_ref(), env, SECRET);
        let secret = match (secret, self.mode) {
            (Err(error), Some(Mode::Webhook)) => {
                return Err(ConfigError::new(format!("{error}: a webhook needs it, and mode = \"polling\" does not")));
            }
            (secret, _) => secret.ok(),
        };
        if secret.as_ref().map(ExposeSecret::expose_secret).is_some_and(|text| text.len() > 256 || !is_word(text)) {
            return Err(ConfigError::at(
                "secret_token",
                format!("{SECRET} must be 1 to 256 of A-Z, a-z, 0-9, _ and -"),
            ));
        }

        Ok(Settings {
            token,
            api_url: config::api_url(self.api_url.as_deref(), env, API_URL, "https://api.telegram.org")?,
            mode: self.mode.unwrap_or(if secret.is_some() { Mode::Webhook } else { Mode::Polling }),
            secret,
            delete_webhook: self.delete_webhook,
            allowed: env.get(ALLOWED).map(ids).transpose()?,
        })
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn ids(list: &str) -> Result<Vec<String>, ConfigError> {
    let entries = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|entry| !entry.is_empty());
    let ids = entries.map(|entry| entry.parse::<i64>().map(|id| id.to_string()).ok()).collect::<Option<Vec<_>>>();
    ids.filter(|ids| !ids.is_empty())
        .ok_or_else(|| ConfigError::new(format!("{ALLOWED} must be numeric ids, not usernames, such as 501,502")))
}
