//! Settings, and the variables that stand in for them.

use std::time::Duration;

use channels_core::SecretString;
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) const BASE_URL: &str = "MATTERMOST_BASE_URL";
pub(crate) const BOT_TOKEN: &str = "MATTERMOST_BOT_TOKEN";
pub(crate) const CALLBACK_URL: &str = "MATTERMOST_CALLBACK_URL";
/// Well inside the time for which a repeat is recognised.
pub(crate) const MOST_CATCH_UP: Duration = Duration::from_secs(24 * 3600);

/// Mattermost's own settings. What is left out comes from the environment.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MattermostConfig {
    /// The site's address, such as `https://chat.example.org`. Defaults to `MATTERMOST_BASE_URL`.
    pub base_url: Option<String>,
    /// The access token of the bot's account. Defaults to `MATTERMOST_BOT_TOKEN`.
    #[schemars(with = "Option<String>")]
    pub bot_token: Option<SecretString>,
    /// This server's address as Mattermost reaches it, for buttons. Defaults to `MATTERMOST_CALLBACK_URL`, then to the
    /// server's `public_url`. With none, approvals are typed.
    pub callback_url: Option<String>,
    /// Whether a mention in a channel is answered in a thread. If not, the channel is one conversation.
    pub threads: bool,
    /// How far back to look for messages after an outage: 24 hours at most. `"0s"` turns it off.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub catch_up: Duration,
}

impl Default for MattermostConfig {
    fn default() -> Self {
        let catch_up = Duration::from_secs(6 * 3600);
        Self { base_url: None, bot_token: None, callback_url: None, threads: true, catch_up }
    }
}
