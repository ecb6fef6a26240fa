//! Settings, and the variables that stand in for them.

use std::num::NonZeroU64;
use std::time::Duration;

use channels_adapter_kit::config::{self, required_secret};
use channels_core::{ConfigError, Env, ExposeSecret, SecretString};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::api::DISCORD_API;

pub(crate) const TOKEN: &str = "DISCORD_BOT_TOKEN";
const HOUR: Duration = Duration::from_secs(3600);

/// Discord's own settings. What is left out comes from the environment. Only the token is required.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DiscordConfig {
    /// The token from the app's Bot page. Defaults to `DISCORD_BOT_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub bot_token: Option<SecretString>,
    /// The key that signs HTTP interactions, in hex. Defaults to `DISCORD_PUBLIC_KEY`, then to what Discord says.
    pub public_key: Option<String>,
    /// The app that the token must belong to. Defaults to `DISCORD_APPLICATION_ID`.
    pub application_id: Option<String>,
    /// The REST API's address, with its version. Defaults to `DISCORD_API_URL`, then to Discord's own.
    pub api_url: Option<String>,
    /// Roles whose mention is a mention of the bot, besides its own. Defaults to `DISCORD_MENTION_ROLE_IDS`.
    pub mention_role_ids: Option<Vec<String>>,
    /// Channels in which every message counts as a mention. Defaults to `DISCORD_RESPOND_TO_CHANNEL_IDS`.
    pub respond_to_channel_ids: Option<Vec<String>>,
    /// Whether a message in a channel is answered in a thread of its own. On by default.
    pub threads: bool,
    /// Whether to ask for the Message Content intent. Without it the bot reads only mentions and DMs. On by default.
    pub message_content: bool,
    /// Whether to add `/stop`, `/new`, `/mute` and `/help` to the app's commands. On by default.
    pub register_commands: bool,
    /// How far back to look for missed messages after an outage: 6 hours by default, 24 at most, zero for never.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub catch_up: Duration,
}

impl Default for DiscordConfig {
    fn default() -> Self {
        Self {
            bot_token: None,
            public_key: None,
            application_id: None,
            api_url: None,
            mention_role_ids: None,
            respond_to_channel_ids: None,
            threads: true,
            message_content: true,
            register_commands: true,
            catch_up: 6 * HOUR,
        }
    }
}

/// The settings, complete and checked.
pub(crate) struct Settings {
    pub token: SecretString,
    pub public_key: Option<[u8; 32]>,
    pub application_id: Option<String>,
    pub api_url: Url,
    pub mention_roles: Vec<String>,
    pub respond_in: Vec<String>,
    pub threads: bool,
    pub message_content: bool,
    pub register_commands: bool,
    pub catch_up: Duration,
}

impl DiscordConfig {
    pub(crate) fn resolve(self, env: &Env) -> Result<Settings, ConfigError> {
        let token = required_secret(self.bot_token.as_ref(), env, TOKEN).map_err(|error| {
            ConfigError::new(format!("{error}: get one on your app's Bot page at discord.com/developers/applications"))
        })?;
        let token = token.expose_secret();
        let token = token.strip_prefix("Bot ").unwrap_or(token);
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ConfigError::at("bot_token", format!("{TOKEN} must be ASCII with no spaces")));
        }
        // Past the time for which repeats are recognised, a message could be answered twice.
        if self.catch_up > 24 * HOUR {
            return Err(ConfigError::at("catch_up", "must be 24 hours at most"));
        }
        let bad_key = || ConfigError::at("public_key", "DISCORD_PUBLIC_KEY must be 64 hexadecimal digits");
        let key = self.public_key.as_deref().or(env.get("DISCORD_PUBLIC_KEY"));
        Ok(Settings {
            token: token.into(),
            public_key: key.map(|key| public_key(key).ok_or_else(bad_key)).transpose()?,
            application_id: ids(self.application_id.map(|id| vec![id]), "application_id", env)?.pop(),
            api_url: config::api_url(self.api_url.as_deref(), env, "DISCORD_API_URL", DISCORD_API)?,
            mention_roles: ids(self.mention_role_ids, "mention_role_ids", env)?,
            respond_in: ids(self.respond_to_channel_ids, "respond_to_channel_ids", env)?,
            threads: self.threads,
            message_content: self.message_content,
            register_commands: self.register_commands,
            catch_up: self.catch_up,
        })
    }
}

pub(crate) fn public_key(hex: &str) -> Option<[u8; 32]> {
    hex::FromHex::from_hex(hex.trim()).ok()
}

/// The ids in a setting, else in the variable of the same name.
fn ids(setting: Option<Vec<String>>, key: &str, env: &Env) -> Result<Vec<String>, ConfigError> {
    let variable = format!("DISCORD_{}", key.to_uppercase());
    let list = setting.map_or_else(|| env.get(&variable).unwrap_or_default().to_owned(), |ids| ids.join(","));
    let entries = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|entry| !entry.is_empty());
    let ids: Result<_, _> = entries.map(|entry| entry.parse().map(|id: NonZeroU64| id.to_string())).collect();
    ids.map_err(|_| ConfigError::at(key, format!("{variable} takes numeric ids, not names (use Copy ID in Discord)")))
}
