//! Settings, and the credentials that they come to.

use channels_adapter_kit::config::{required_secret, secret, text};
use channels_core::{ConfigError, Env, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const WEBHOOK_SECRET: &str = "LINEAR_WEBHOOK_SECRET";
pub(crate) const API_KEY: &str = "LINEAR_API_KEY";
pub(crate) const ACCESS_TOKEN: &str = "LINEAR_ACCESS_TOKEN";
pub(crate) const CLIENT_ID: &str = "LINEAR_CLIENT_ID";
pub(crate) const CLIENT_SECRET: &str = "LINEAR_CLIENT_SECRET";
pub(crate) const ENCRYPTION_KEY: &str = "LINEAR_ENCRYPTION_KEY";

/// Linear's own settings. What is left out is read from the variable that each one names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LinearConfig {
    /// Verifies webhooks. `LINEAR_WEBHOOK_SECRET`.
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// An OAuth application's id. `LINEAR_CLIENT_ID`.
    pub client_id: Option<String>,
    /// Its secret. `LINEAR_CLIENT_SECRET`.
    #[schemars(with = "Option<String>")]
    pub client_secret: Option<SecretString>,
    /// The workspaces that may install the application, by id or URL key, or "*" for all. With none, it serves its
    /// own workspace by client credentials.
    pub workspaces: Vec<String>,
    /// Seals the tokens of `workspaces` in the store: 32 bytes in hex or Base64. `LINEAR_ENCRYPTION_KEY`.
    #[schemars(with = "Option<String>")]
    pub encryption_key: Option<SecretString>,
    /// Scopes to ask for beside those that the mode needs.
    pub scopes: Vec<String>,
    /// A personal API key, in place of an application. `LINEAR_API_KEY`.
    #[schemars(with = "Option<String>")]
    pub api_key: Option<SecretString>,
    /// An OAuth access token, in place of an application. It is never renewed. `LINEAR_ACCESS_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub access_token: Option<SecretString>,
    /// Where the agent talks: by default `agent_sessions` for an application, and otherwise `comments`.
    pub mode: Option<Mode>,
    /// What a session shows while the agent works, "Thinking…" by default.
    pub thinking: Option<String>,
    /// A name that mentions the bot in comments, beside the one that Linear knows it by. `LINEAR_BOT_USERNAME`.
    pub bot_username: Option<String>,
    /// The GraphQL endpoint, `https://api.linear.app/graphql` by default. `LINEAR_API_URL`.
    pub api_url: Option<String>,
    /// Where people's files are, `https://uploads.linear.app` by default. It gets the token. `LINEAR_UPLOADS_URL`.
    pub uploads_url: Option<String>,
}

/// Where the agent talks. A mention makes both a comment and a session, so a channel listens to one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// In threads of comments.
    Comments,
    /// In the sessions that Linear opens when an application is mentioned or given an issue.
    #[serde(alias = "agent-sessions")]
    AgentSessions,
}

pub(crate) enum Credentials {
    ApiKey(SecretString),
    AccessToken(SecretString),
    App { id: String, secret: SecretString },
}

impl LinearConfig {
    /// Settings come before variables, and an application's variables before a key that other programs may use.
    pub(crate) fn credentials(&self, env: &Env) -> Result<Credentials, ConfigError> {
        let given = (self.client_id.is_some(), self.api_key.is_some(), self.access_token.is_some());
        let (is_app, is_key) = match given {
            (false, false, false) => (env.get(CLIENT_ID).is_some(), env.get(API_KEY).is_some()),
            (true, false, false) | (false, true, false) | (false, false, true) => (given.0, given.1),
            _ => return Err(ConfigError::new("give only one of client_id, api_key and access_token")),
        };
        let missing = || ConfigError::new(format!("set {CLIENT_ID} and {CLIENT_SECRET}, or {API_KEY}"));
        if is_app {
            let id = text(self.client_id.as_deref(), env, CLIENT_ID).ok_or_else(missing)?;
            let secret = required_secret(self.client_secret.as_ref(), env, CLIENT_SECRET)?;
            return Ok(Credentials::App { id, secret });
        }
        if !self.workspaces.is_empty() {
            return Err(ConfigError::at("workspaces", format!("only an application is installed: set {CLIENT_ID}")));
        }
        match is_key {
            true => secret(self.api_key.as_ref(), env, API_KEY).map(Credentials::ApiKey),
            false => secret(self.access_token.as_ref(), env, ACCESS_TOKEN).map(Credentials::AccessToken),
        }
        .ok_or_else(missing)
    }

    pub(crate) fn mode_with(&self, credentials: &Credentials) -> Result<Mode, ConfigError> {
        match (self.mode, credentials) {
            (Some(Mode::AgentSessions), Credentials::ApiKey(_)) => {
                Err(ConfigError::at("mode", format!("an API key has no agent sessions: set {CLIENT_ID}")))
            }
            (Some(mode), _) => Ok(mode),
            (None, Credentials::App { .. }) => Ok(Mode::AgentSessions),
            (None, _) => Ok(Mode::Comments),
        }
    }

    pub(crate) fn scope(&self, mode: Mode) -> String {
        let needed = if mode == Mode::Comments { "read,write" } else { "read,write,app:mentionable,app:assignable" };
        self.scopes.iter().fold(needed.to_owned(), |all, scope| all + "," + scope.trim())
    }
}
