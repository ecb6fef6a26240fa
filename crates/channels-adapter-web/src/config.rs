//! The adapter's table in a configuration file.

use std::collections::BTreeMap;

use channels_core::{AdapterFactory, Channel, ConfigError, Env, SecretString, from_settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Anonymous, Jwt, Web};

/// Builds [`Web`] from a table whose type is `web`.
pub const FACTORY: AdapterFactory =
    AdapterFactory { kind: "web", schema: || schemars::schema_for!(Settings), build, connect: crate::setup::CONNECT };

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// Each user's name and bearer token. With no `users`, `jwt` or `anonymous`, there is one owner, who signs in by
    /// the link shown at start-up.
    #[schemars(with = "BTreeMap<String, String>")]
    users: BTreeMap<String, SecretString>,
    /// Lets in whoever holds a JSON Web Token from your site's own sign-in.
    jwt: Option<Jwt>,
    /// Lets in people who have not signed in: `true`, or a table of their limits.
    #[schemars(with = "Option<Switch>")]
    anonymous: Option<Anonymous>,
    /// The origins, such as `"https://example.com"`, whose pages may embed the chat.
    embed: Vec<String>,
    /// Whether the chat page is served. It is by default.
    page: Option<bool>,
    /// A line of Markdown that the chat shows under the message box.
    notice: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes the setting: an untagged enum's errors would name no key")]
enum Switch {
    On(bool),
    Limits(Anonymous),
}

fn build(mut settings: Value, _: &Env) -> Result<Channel, ConfigError> {
    if let Some(anonymous) = settings.get_mut("anonymous")
        && let Some(on) = anonymous.as_bool()
    {
        *anonymous = if on { json!({}) } else { Value::Null };
    }
    let Settings { users, jwt, anonymous, embed, page, notice } = from_settings(settings)?;
    let mut web = match jwt {
        Some(_) if !users.is_empty() => {
            return Err(ConfigError::at("jwt", "set `users` or `jwt`: with both, a token could take a user's name"));
        }
        Some(jwt) => Web::with_jwt(jwt)?,
        None if users.is_empty() && anonymous.is_none() => Web::with_sign_in_link(),
        None => Web::with_tokens(users)?,
    };
    if let Some(limits) = anonymous {
        web = web.anonymous(limits)?;
    }
    Ok(web.embed(embed)?.page(page.unwrap_or(true)).notice(notice.unwrap_or_default()).into())
}
