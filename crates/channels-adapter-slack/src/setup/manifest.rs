//! The app's manifest: writing a new one, and pointing one that exists at a URL.

use channels_core::adapter::{Failure, PlatformResult};
use channels_core::setup::{Finding, Registered, Registrar};
use channels_core::{ExposeSecret, async_trait};
use serde_json::{Value, json};

use crate::Slack;
use crate::api::submit;
use crate::config::AppEditor;
use crate::decode::Fields;

const MAX_NAME: usize = 35;
/// A slash command has 32 characters with its slash.
const MAX_HANDLE: usize = 31;
const EVENTS: [&str; 7] = [
    "app_mention",
    "message.channels",
    "message.groups",
    "message.im",
    "message.mpim",
    "reaction_added",
    "reaction_removed",
];

fn events(agent_view: bool) -> impl Iterator<Item = &'static str> {
    EVENTS.into_iter().chain(agent_view.then_some("agent_session_stopped"))
}

/// A new app, in Socket Mode unless it is given a webhook.
pub(super) fn new(
    name: &str,
    scopes: &[String],
    agent_view: bool,
    command: Option<&str>,
    webhook: Option<&str>,
) -> Value {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let handle: String = words.collect::<Vec<_>>().join("_").to_lowercase().chars().take(MAX_HANDLE).collect();
    let handle = if handle.is_empty() { "bot" } else { &handle };
    let mut manifest = json!({
        "display_information": { "name": name.chars().take(MAX_NAME).collect::<String>() },
        "features": {
            "app_home": { "messages_tab_enabled": true, "messages_tab_read_only_enabled": false },
            "bot_user": { "display_name": handle },
            "slash_commands": [{
                "command": format!("/{}", command.unwrap_or(handle).trim_start_matches('/')),
                "description": "Control the agent",
                "usage_hint": "help | new | stop",
            }],
        },
        "oauth_config": { "scopes": { "bot": scopes } },
        "settings": {
            "socket_mode_enabled": true,
            "interactivity": { "is_enabled": true },
            "event_subscriptions": { "bot_events": events(agent_view).collect::<Value>() },
        },
    });
    if agent_view {
        manifest["features"]["agent_view"] = json!({ "agent_description": "An AI agent." });
    }
    if let Some(url) = webhook {
        point(&mut manifest, url);
    }
    manifest
}

/// Sends events and presses to `url`, and the slash commands that went with the events.
fn point(manifest: &mut Value, url: &str) {
    let old = manifest["settings"]["event_subscriptions"]["request_url"].clone();
    if let Some(Value::Array(commands)) = manifest.pointer_mut("/features/slash_commands") {
        let ours = commands.iter_mut().filter_map(Value::as_object_mut);
        ours.filter(|command| command.get("url").is_none_or(|its| *its == old))
            .for_each(|command| drop(command.insert("url".into(), url.into())));
    }
    for (table, key, value) in [
        ("/settings", "socket_mode_enabled", json!(false)),
        ("/settings/event_subscriptions", "request_url", json!(url)),
        ("/settings/interactivity", "request_url", json!(url)),
    ] {
        if let Some(Value::Object(table)) = manifest.pointer_mut(table) {
            table.insert(key.into(), value);
        }
    }
}

pub(super) fn check_events(manifest: &Value, agent_view: bool) -> Finding {
    let subscribed = manifest["settings"]["event_subscriptions"]["bot_events"].as_array();
    let missing: Vec<_> =
        events(agent_view).filter(|event| !subscribed.is_some_and(|all| all.contains(&json!(event)))).collect();
    if missing.is_empty() {
        return Finding::fine("the app has its events");
    }
    Finding::warning(
        format!("the app is not subscribed to {}", missing.join(", ")),
        "Add that under Event Subscriptions.",
    )
}

impl Slack {
    fn app_editor(&self) -> PlatformResult<&AppEditor> {
        self.editor.as_ref().ok_or_else(|| Failure::Credentials.because("SLACK_APP_CONFIG_TOKEN is not set"))
    }

    pub(super) async fn export(&self, token: &str, app_id: &str) -> PlatformResult<Value> {
        let answer = submit(&self.api.http, Some(token), "apps.manifest.export", &[("app_id", app_id)]).await;
        answer.map(|answer| answer.body["manifest"].clone()).map_err(|error| {
            error.failure.because(format!("with SLACK_APP_CONFIG_TOKEN, which lasts 12 hours: {}", error.detail))
        })
    }
}

#[async_trait]
impl Registrar for Slack {
    async fn register(&self, url: &str) -> PlatformResult<()> {
        let AppEditor { app_id, token } = self.app_editor()?;
        let old = self.export(token.expose_secret(), app_id).await?;
        let mut manifest = old.clone();
        point(&mut manifest, url);
        if manifest != old {
            let form = [("app_id", app_id.as_str()), ("manifest", &manifest.to_string())];
            submit(&self.api.http, Some(token.expose_secret()), "apps.manifest.update", &form).await?;
        }
        Ok(())
    }

    async fn registered(&self) -> PlatformResult<Registered> {
        let AppEditor { app_id, token } = self.app_editor()?;
        let settings = &self.export(token.expose_secret(), app_id).await?["settings"];
        let by_socket = settings["socket_mode_enabled"] == true;
        Ok(if by_socket { Registered::Nowhere } else { settings["event_subscriptions"].string("request_url").into() })
    }
}
