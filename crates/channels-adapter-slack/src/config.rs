//! Settings, and the credentials that they come to.

use channels_adapter_kit::config::{self, required_secret, secret};
use channels_core::{ConfigError, Env, ExposeSecret, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

/// What an install asks for unless `scopes` says otherwise.
const SCOPES: &str = "app_mentions:read,channels:history,chat:write,commands,files:read,files:write,groups:history,\
                      im:history,im:write,mpim:history,reactions:read,reactions:write,users:read";

/// Slack's own settings. What is left out is read from the variable that each one names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SlackConfig {
    /// The bot token (`xoxb-…`) for one workspace. `SLACK_BOT_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub bot_token: Option<SecretString>,
    /// Verifies webhooks. `SLACK_SIGNING_SECRET`.
    #[schemars(with = "Option<String>")]
    pub signing_secret: Option<SecretString>,
    /// The app-level token (`xapp-…`), which turns Socket Mode on. `SLACK_APP_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub app_token: Option<SecretString>,
    /// The app's client id, for many workspaces. `SLACK_CLIENT_ID`.
    pub client_id: Option<String>,
    /// The app's client secret, for many workspaces. `SLACK_CLIENT_SECRET`.
    #[schemars(with = "Option<String>")]
    pub client_secret: Option<SecretString>,
    /// 32 bytes in Base64 or hex, which encrypt the workspaces' tokens in the store. `SLACK_ENCRYPTION_KEY`.
    #[schemars(with = "Option<String>")]
    pub encryption_key: Option<SecretString>,
    /// The bot scopes that an install asks for, and that a token is checked for. By default, those that the adapter uses.
    pub scopes: Option<Vec<String>>,
    /// The app's id, for `config_token`. `SLACK_APP_ID`.
    pub app_id: Option<String>,
    /// An app configuration token, with which the server sets the app's request URLs. `SLACK_APP_CONFIG_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub config_token: Option<SecretString>,
    /// The Web API's base URL, `https://slack.com/api` by default. `SLACK_API_URL`.
    pub api_url: Option<String>,
    /// For an app that is declared as an agent: each direct message starts a thread, with a stop button.
    pub agent_view: bool,
    /// The slash command whose first word names the command, as in `/bot stop`. By default `/bot` and the bot's name.
    pub command: Option<String>,
}

/// A configuration that is known to be complete.
pub(crate) struct Checked {
    pub access: Access,
    pub signing_secret: Option<SecretString>,
    pub app_token: Option<SecretString>,
    pub editor: Option<AppEditor>,
    pub scopes: Vec<String>,
    pub api_url: Url,
    pub agent_view: bool,
    pub command: Option<String>,
}

/// What it takes to change the app's manifest.
pub(crate) struct AppEditor {
    pub app_id: String,
    pub token: SecretString,
}

pub(crate) enum Access {
    One(SecretString),
    Many(App),
}

/// An app that workspaces install by OAuth.
pub(crate) struct App {
    pub client_id: String,
    pub client_secret: SecretString,
    pub encryption_key: SecretString,
    pub scopes: String,
}

impl SlackConfig {
    pub(crate) fn check(self, env: &Env) -> Result<Checked, ConfigError> {
        let access = self.access(env)?;
        // A socket opened with another app's token would take that app's events away from it.
        let other_app = matches!((&access, env.get("SLACK_BOT_TOKEN")),
            (Access::One(ours), Some(theirs)) if ours.expose_secret() != theirs);
        let app_token = given(&self.app_token).or_else(|| env.secret("SLACK_APP_TOKEN").filter(|_| !other_app));
        let app_token = app_token.map(|token| token_of(token, "SLACK_APP_TOKEN", "xapp-", "xoxb-")).transpose()?;
        let signing_secret = secret(self.signing_secret.as_ref(), env, "SLACK_SIGNING_SECRET");
        if signing_secret.is_none() && app_token.is_none() {
            return Err(ConfigError::new("SLACK_SIGNING_SECRET is not set (for Socket Mode, set SLACK_APP_TOKEN)"));
        }
        let app_id = self.app_id.as_deref().or(env.get("SLACK_APP_ID").filter(|_| !other_app));
        let token = secret(self.config_token.as_ref(), env, "SLACK_APP_CONFIG_TOKEN");
        let editor = app_id.zip(token).map(|(app_id, token)| AppEditor { app_id: app_id.to_owned(), token });
        let (api_url, scopes, agent_view) = (self.api_url(env)?, self.scopes(), self.agent_view);
        let command = self.command.map(|name| name.trim().trim_start_matches('/').to_lowercase());
        Ok(Checked { access, signing_secret, app_token, editor, scopes, api_url, agent_view, command })
    }

    pub(crate) fn api_url(&self, env: &Env) -> Result<Url, ConfigError> {
        config::api_url(self.api_url.as_deref(), env, "SLACK_API_URL", "https://slack.com/api")
    }

    pub(crate) fn scopes(&self) -> Vec<String> {
        let used = self.agent_view.then_some("assistant:write").into_iter().chain(SCOPES.split(','));
        self.scopes.clone().unwrap_or_else(|| used.map(str::to_owned).collect())
    }

    fn access(&self, env: &Env) -> Result<Access, ConfigError> {
        let own_id = self.client_id.as_deref().map(str::trim).filter(|id| !id.is_empty());
        let client_id = own_id.or(env.get("SLACK_CLIENT_ID"));
        let many = match (given(&self.bot_token).is_some(), own_id.is_some()) {
            (true, true) => return Err(ConfigError::at("client_id", "give bot_token or client_id, not both")),
            (true, false) => false,
            (false, true) => true,
            (false, false) if env.get("SLACK_BOT_TOKEN").is_none() => client_id.is_some(),
            // People keep the client id beside a bot token, but nobody makes a key by accident.
            (false, false) if client_id.is_some() && env.get("SLACK_ENCRYPTION_KEY").is_some() => {
                return Err(ConfigError::new(
                    "SLACK_BOT_TOKEN is for one workspace and SLACK_ENCRYPTION_KEY for many: unset one of them",
                ));
            }
            (false, false) => false,
        };
        match client_id.filter(|_| many) {
            Some(client_id) => Ok(Access::Many(App {
                client_id: client_id.to_owned(),
                client_secret: required_secret(self.client_secret.as_ref(), env, "SLACK_CLIENT_SECRET")?,
                encryption_key: required_secret(self.encryption_key.as_ref(), env, "SLACK_ENCRYPTION_KEY")?,
                scopes: self.scopes().join(","),
            })),
            None => {
                let token = required_secret(self.bot_token.as_ref(), env, "SLACK_BOT_TOKEN")?;
                token_of(token, "SLACK_BOT_TOKEN", "xoxb-", "xapp-").map(Access::One)
            }
        }
    }
}

fn given(setting: &Option<SecretString>) -> Option<SecretString> {
    setting.as_ref().map(|secret| secret.expose_secret().trim()).filter(|secret| !secret.is_empty()).map(Into::into)
}

/// Catches the two tokens being swapped, and what could not go in a header.
fn token_of(token: SecretString, variable: &str, right: &str, wrong: &str) -> Result<SecretString, ConfigError> {
    let text = token.expose_secret();
    if text.starts_with(wrong) || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(ConfigError::new(format!("{variable} must be one word that starts with {right}")));
    }
    Ok(token)
}
