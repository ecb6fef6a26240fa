//! The app's own settings: its manifest and its scopes.

use serde_json::{Value, json};

use super::methods::{Outcome, require};
use super::{Call, FakeSlack, SIGNING_SECRET, State};
use crate::SlackConfig;
use crate::decode::Fields;

/// The app configuration token.
pub const CONFIG_TOKEN: &str = "xoxe.xoxp-fake-config-token";
/// The app's id.
pub const APP_ID: &str = "A1";

/// The scope that each event needs.
const EVENTS: [(&str, &str); 7] = [
    ("app_mention", "app_mentions:read"),
    ("message.channels", "channels:history"),
    ("message.groups", "groups:history"),
    ("message.im", "im:history"),
    ("message.mpim", "mpim:history"),
    ("reaction_added", "reactions:read"),
    ("reaction_removed", "reactions:read"),
];

fn is_valid(manifest: &Value) -> bool {
    let (settings, features) = (&manifest["settings"], &manifest["features"]);
    let holds = |list: &Value, item: &str| list.as_array().is_some_and(|list| list.contains(&json!(item)));
    let (scopes, events) = (&manifest["oauth_config"]["scopes"]["bot"], &settings["event_subscriptions"]["bot_events"]);
    let commands = features["slash_commands"].as_array().map_or(&[][..], Vec::as_slice);
    let urls = [&settings["event_subscriptions"]["request_url"], &settings["interactivity"]["request_url"]];
    let mut urls = urls.into_iter().chain(commands.iter().map(|command| &command["url"]));
    (1..=35).contains(&manifest["display_information"].string("name").chars().count())
        && features["bot_user"].given("display_name").is_some()
        && commands.iter().all(|it| it.string("command").starts_with('/') && it.string("command").len() <= 32)
        && EVENTS.iter().all(|(event, scope)| !holds(events, event) || holds(scopes, scope))
        && (settings["socket_mode_enabled"] == true
            || urls.all(|url| url.as_str().is_some_and(|url| url.starts_with("https://"))))
}

impl State {
    pub(super) fn apps(&mut self, Call { method, token, args, .. }: &Call) -> Outcome {
        require(token == CONFIG_TOKEN, "invalid_auth")?;
        let exists = args["app_id"] == APP_ID && !self.manifest.is_null();
        require(exists || method == "apps.manifest.create", "app_not_found")?;
        if method == "apps.manifest.export" {
            return Ok(json!({ "manifest": self.manifest }));
        }
        self.manifest =
            serde_json::from_str(args.string("manifest")).ok().filter(is_valid).ok_or("invalid_manifest")?;
        Ok(json!({ "app_id": APP_ID, "credentials": { "signing_secret": SIGNING_SECRET } }))
    }

    /// The header that names a token's scopes.
    pub(super) fn scopes_header(&self) -> [(&'static str, String); 1] {
        let mut scopes = SlackConfig { agent_view: true, ..SlackConfig::default() }.scopes();
        scopes.retain(|scope| !self.missing_scopes.contains(scope));
        [("x-oauth-scopes", scopes.join(","))]
    }
}

impl FakeSlack {
    /// The manifest that the app was last given by API.
    pub fn manifest(&self) -> Value {
        self.state.lock().manifest.clone()
    }
}
