//! `channels connect` and `channels doctor`: the token, the menu of commands and the webhook.

use channels_core::adapter::{Failure, PlatformResult};
use channels_core::setup::{COMMANDS, Finding, Question, Registered, Registrar, Session, Setup, Step};
use channels_core::{ExposeSecret, Result, async_trait};
use serde::de::IgnoredAny;
use serde_json::json;
use teloxide_core::payloads::{DeleteWebhook, GetMyCommands, SetMyCommands};
use teloxide_core::types::BotCommand;

use crate::config::{SECRET, TOKEN};
use crate::ingress::UPDATES;
use crate::{Mode, Telegram, TelegramConfig};

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell("In Telegram, send /newbot to https://t.me/BotFather and copy the token that it gives you."),
    Step::AskSecret(TOKEN, "The bot's token"),
    Step::Run(|session| Box::pin(choose_arrival(session))),
    Step::Finish(|session| Box::pin(finish(session))),
];

/// A webhook if Telegram can reach the server, else polling. A bot that serves another program is not taken unasked.
async fn choose_arrival(session: &mut Session) -> Result<()> {
    let ours = session.webhook_url().filter(|url| url.starts_with("https://"));
    let mode = session.config::<TelegramConfig>()?.mode;
    if mode == Some(Mode::Webhook) || (mode.is_none() && ours.is_some()) {
        session.generate(SECRET);
    }
    let telegram = session.build::<Telegram>()?;
    let theirs = telegram.webhook_info().await?;
    if theirs.url.is_empty() || Some(&theirs.url) == ours.as_ref() {
        return Ok(());
    }
    let has = format!("This bot has a webhook{}", theirs.place());
    let question = Question::new("TELEGRAM_TAKE_OVER", format!("{has}. Take the bot over?"))
        .choice("no", "No, leave it")
        .choice("yes", "Yes: that server gets no more messages");
    if session.person().ask(&question).await? == "no" {
        return Err(format!("{has}. Use another bot, or pass --set TELEGRAM_TAKE_OVER=yes").into());
    }
    Ok(telegram.delete_webhook().await?)
}

async fn finish(session: &mut Session) -> Result<()> {
    let telegram = session.adapter::<Telegram>()?;
    // The call replaces the whole menu, so the bot's own commands go back in.
    let (mut commands, missing) = telegram.commands().await?;
    if !missing.is_empty() {
        commands.extend(missing);
        let IgnoredAny = telegram.api.call(&SetMyCommands::new(commands)).await?;
    }
    session.leave(
        "For @mentions in a group, make the bot an admin there, or turn privacy mode off with BotFather's /setprivacy \
         before you add it.",
    );
    Ok(())
}

impl Telegram {
    /// The bot's menu, and the built-in commands that it lacks.
    async fn commands(&self) -> PlatformResult<(Vec<BotCommand>, Vec<BotCommand>)> {
        let menu: Vec<BotCommand> = self.api.call(&GetMyCommands::new()).await?;
        let missing = COMMANDS.iter().filter(|(name, _)| menu.iter().all(|listed| listed.command != *name));
        let missing = missing.map(|(name, description)| BotCommand::new(*name, *description)).collect();
        Ok((menu, missing))
    }

    async fn delete_webhook(&self) -> PlatformResult<()> {
        self.api.call(&DeleteWebhook::new()).await.map(|IgnoredAny| ())
    }
}

#[async_trait]
impl Setup for Telegram {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let mut findings = vec![if self.commands().await?.1.is_empty() {
            Finding::fine("the built-in commands are in its menu")
        } else {
            Finding::warning("the built-in commands are not in its menu", "Run `channels connect telegram`.")
        }];
        // Telegram keeps the last error after it has passed, so it counts only while updates wait.
        let webhook = self.webhook_info().await?;
        let error = webhook.last_error_message.filter(|_| webhook.pending_update_count > 0);
        findings.extend(error.map(|error| {
            let what =
                format!("{} updates wait, and the webhook last failed with: {error}", webhook.pending_update_count);
            Finding::broken(what, "Start `channels serve`, and see that `public_url` leads to it.")
        }));
        Ok(findings)
    }

    async fn prepare(&self) -> PlatformResult<()> {
        let polls = self.settings.mode == Mode::Polling && self.session.get()?.cx.gateway();
        if polls && self.settings.delete_webhook { self.delete_webhook().await } else { Ok(()) }
    }
}

#[async_trait]
impl Registrar for Telegram {
    async fn register(&self, url: &str) -> PlatformResult<()> {
        let secret =
            self.settings.secret.as_ref().ok_or_else(|| Failure::Rejected.because(format!("{SECRET} is not set")))?;
        let arguments = json!({ "url": url, "secret_token": secret.expose_secret(), "allowed_updates": UPDATES });
        self.call_raw("setWebhook", &arguments).await.map(|IgnoredAny| ())
    }

    async fn registered(&self) -> PlatformResult<Registered> {
        Ok(self.webhook_info().await?.url.as_str().into())
    }

    fn calls_back(&self) -> bool {
        false
    }
}
