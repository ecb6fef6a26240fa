//! `channels connect` and `channels doctor`: the intent, the slash commands, the invite and the endpoint.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::http::Method;
use channels_core::setup::{COMMANDS, Finding, Registered, Registrar, Session, Setup, Step, webhook_url};
use channels_core::{Result, async_trait};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use serenity::all::{ApplicationFlags, CreateCommand, Route};

use crate::Discord;
use crate::setup::invite_link;

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell(
        "At https://discord.com/developers/applications, choose New Application.\n\
         On its Bot page, choose Reset Token and copy the token.",
    ),
    Step::AskSecret("DISCORD_BOT_TOKEN", "The bot's token"),
    Step::Finish(|session| Box::pin(turn_intent_on(session))),
];

const CONTENT: ApplicationFlags =
    ApplicationFlags::GATEWAY_MESSAGE_CONTENT.union(ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED);
/// The only flags that the API changes. One that is left out is turned off.
const LIMITED: ApplicationFlags = ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED
    .union(ApplicationFlags::GATEWAY_GUILD_MEMBERS_LIMITED)
    .union(ApplicationFlags::GATEWAY_PRESENCE_LIMITED);

fn flags(app: &Value) -> ApplicationFlags {
    ApplicationFlags::from_bits_truncate(app["flags"].as_u64().unwrap_or_default())
}

async fn turn_intent_on(session: &mut Session) -> Result<()> {
    let discord = session.adapter::<Discord>()?;
    let flags = flags(&discord.app().await?);
    if discord.settings.message_content && !flags.intersects(CONTENT) {
        let flags = (flags & LIMITED) | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
        // A large app needs Discord's review instead, which the check that follows reports.
        session.person().tell(&match discord.edit_app(json!({ "flags": flags.bits() })).await {
            Ok(()) => "Turned Message Content Intent on.".to_owned(),
            Err(error) => format!("Could not turn Message Content Intent on: {error}"),
        });
    }
    Ok(())
}

impl Discord {
    async fn app(&self) -> PlatformResult<Value> {
        self.api.get(Route::Oauth2ApplicationCurrent, &[]).await
    }

    async fn edit_app(&self, changes: Value) -> PlatformResult<()> {
        let (path, route) = ("/applications/@me", Route::Oauth2ApplicationCurrent);
        let IgnoredAny = self.api.call_at(Method::PATCH, path, route, |call| call.json(&changes)).await?;
        Ok(())
    }

    fn commands_route(&self) -> PlatformResult<Route<'static>> {
        Ok(Route::Commands { application_id: self.live.get()?.application_id })
    }

    async fn missing_commands(&self) -> PlatformResult<Vec<(&'static str, &'static str)>> {
        if !self.settings.register_commands {
            return Ok(Vec::new());
        }
        let existing = self.api.get(self.commands_route()?, &[]).await?;
        let exists = |name: &str| existing.as_array().into_iter().flatten().any(|command| command["name"] == name);
        Ok(COMMANDS.into_iter().filter(|(name, _)| !exists(name)).collect())
    }

    /// Adds the missing ones singly. The bulk call would delete the app's other commands.
    async fn register_commands(&self) -> PlatformResult<()> {
        for (name, description) in self.missing_commands().await? {
            let command = CreateCommand::new(name).description(description);
            let IgnoredAny = self.api.call(Method::POST, self.commands_route()?, |call| call.json(&command)).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Setup for Discord {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let (app, cx, mut findings) = (self.app().await?, &self.live.get()?.cx, Vec::new());
        if self.settings.message_content {
            findings.push(if flags(&app).intersects(CONTENT) {
                Finding::fine("Message Content Intent is on")
            } else {
                let fix = "Turn Message Content Intent on, on the app's Bot page, or set message_content = false.";
                Finding::broken("Message Content Intent is off, so the gateway refuses the bot", fix)
            });
        }
        if !self.missing_commands().await?.is_empty() {
            findings
                .push(Finding::warning("some slash commands are missing", "Start `channels serve`, which adds them."));
        }
        if self.api.get(Route::UserMeGuilds, &[("limit", 1)]).await?[0].is_null() {
            let fix = format!("Add the bot to a server: {}", invite_link(app.string("id")));
            findings.push(Finding::warning("it is in no server", fix));
        }
        let endpoint = app.given("interactions_endpoint_url");
        if cx.gateway() && endpoint.is_some() && endpoint != webhook_url(&**cx).as_deref() {
            findings.push(Finding::warning(
                "buttons and slash commands go to an endpoint that may not be this server",
                "Clear Interactions Endpoint URL on the app's General Information page.",
            ));
        }
        Ok(findings)
    }

    async fn prepare(&self) -> PlatformResult<()> {
        if let Err(error) = self.register_commands().await {
            tracing::warn!("slash commands are not registered until the next start: {error}");
        }
        Ok(())
    }
}

#[async_trait]
impl Registrar for Discord {
    async fn register(&self, url: &str) -> PlatformResult<()> {
        self.edit_app(json!({ "interactions_endpoint_url": url })).await
    }

    async fn registered(&self) -> PlatformResult<Registered> {
        Ok(self.app().await?.string("interactions_endpoint_url").into())
    }
}
