//! The adapter's table in a configuration file.

use std::collections::BTreeMap;

use channels_core::{AdapterFactory, Channel, ConfigError, Env, SecretString, from_settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::Web;

/// Builds [`Web`] from a table whose type is `web`.
pub const FACTORY: AdapterFactory =
    AdapterFactory { kind: "web", schema: || schemars::schema_for!(Settings), build, connect: &[] };

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// Each user's name and bearer token. With none, there is one owner, who signs in by the link shown at start-up.
    #[schemars(with = "BTreeMap<String, String>")]
    users: BTreeMap<String, SecretString>,
    /// Whether the chat page is served. It is by default.
    page: Option<bool>,
    /// A line of Markdown that the chat page shows under the message box.
    notice: Option<String>,
}

fn build(settings: Value, _: &Env) -> Result<Channel, ConfigError> {
    let Settings { users, page, notice } = from_settings(settings)?;
    let web = if users.is_empty() { Web::with_sign_in_link() } else { Web::with_tokens(users)? };
    Ok(web.page(page.unwrap_or(true)).notice(notice.unwrap_or_default()).into())
}
