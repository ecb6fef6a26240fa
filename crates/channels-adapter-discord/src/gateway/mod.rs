//! The gateway. serenity's takes no saved session and ignores `resume_gateway_url`, so this one is our own.
//!
//! One half reads the socket and keeps its heartbeat. The other stores what was read, in order, and only then moves
//! the sequence number. So whatever was not stored comes again with the next resume.

mod catch_up;
mod connection;
mod intake;
mod progress;

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::socket::Socket;
use channels_core::adapter::{AdapterCx, Failure, Listener, PlatformResult, RateScope};
use channels_core::{ExposeSecret, async_trait};
use serde_json::{Value, json};
use serenity::all::{GatewayIntents, Opcode, Route};
use tokio::sync::mpsc;
use tokio::time::Instant;

use self::connection::{Connection, Ending};
use self::intake::Intake;
use self::progress::{Progress, Session};
use crate::Discord;

/// A large server announces itself in one frame.
const MAX_FRAME: usize = 64 << 20;
/// Reading pauses while this many dispatches wait for the store.
const MAX_WAITING: usize = 1024;
const IDENTIFY_EVERY: Duration = Duration::from_secs(5);
/// Discord resets the token when a day's identifies run out, so the last few are never used.
const SPARE_IDENTIFIES: u64 = 10;

const INTENTS: GatewayIntents = GatewayIntents::GUILDS
    .union(GatewayIntents::GUILD_MESSAGES)
    .union(GatewayIntents::GUILD_MESSAGE_REACTIONS)
    .union(GatewayIntents::DIRECT_MESSAGES)
    .union(GatewayIntents::DIRECT_MESSAGE_REACTIONS);

/// What lasts from one connection to the next.
#[derive(Default)]
pub(crate) struct Kept {
    identified: Option<Instant>,
}

async fn connect(url: &str) -> PlatformResult<Socket> {
    Socket::connect(&format!("{}/?v=10&encoding=json", url.trim_end_matches('/')), MAX_FRAME).await
}

#[async_trait]
impl Listener for Discord {
    async fn listen(&self, cx: &AdapterCx) -> PlatformResult<()> {
        let (bot, mut kept) = (&self.live.get()?.id, self.gateway.lock().await);
        // Another instance may have held the gateway since the last connection.
        let (progress, identified) = (&mut Progress::load(cx, bot).await?, &mut kept.identified);
        progress.session.take_if(|session| session.intents != self.intents());
        let (socket, greeting) = match &progress.session {
            Some(session) => self.resume(session).await?,
            None => self.identify(identified).await?,
        };
        let stored = AtomicU64::new(progress.session.as_ref().map_or(0, |session| session.sequence));
        let (dispatches, waiting) = mpsc::channel(MAX_WAITING);
        let connection = Connection { discord: self, socket, dispatches, stored: &stored };
        let intake = Intake::new(self, cx, progress, &stored);
        let (ending, taken) = tokio::join!(connection.run(greeting), intake.run(waiting));
        if matches!(ending, Ok(Ending::SessionOver)) {
            progress.session = None;
        }
        let saved = progress.save(cx, bot).await;
        ending.and(taken).and(saved)
    }
}

impl Discord {
    fn intents(&self) -> u64 {
        let content = if self.settings.message_content { GatewayIntents::MESSAGE_CONTENT.bits() } else { 0 };
        INTENTS.bits() | content
    }

    /// A failure that may pass even if Discord calls it lasting: only a bad token is a reason to stop listening.
    async fn gateway_info(&self) -> PlatformResult<Value> {
        self.api.get(Route::GatewayBot, &[]).await.map_err(|error| match error.failure {
            Failure::Rejected => Failure::Transient.because(error.detail),
            _ => error,
        })
    }

    async fn resume(&self, session: &Session) -> PlatformResult<(Socket, Value)> {
        let socket = match connect(&session.url).await {
            Ok(socket) => socket,
            // That host may be gone for good. Any other can resume the session, or say that it is over.
            Err(_) => connect(self.gateway_info().await?.string("url")).await?,
        };
        let data =
            json!({ "token": self.settings.token.expose_secret(), "session_id": session.id, "seq": session.sequence });
        Ok((socket, json!({ "op": Opcode::Resume, "d": data })))
    }

    async fn identify(&self, last: &mut Option<Instant>) -> PlatformResult<(Socket, Value)> {
        if let Some(last) = last {
            tokio::time::sleep_until(*last + IDENTIFY_EVERY).await;
        }
        let info = self.gateway_info().await?;
        let limit = &info["session_start_limit"];
        if limit["remaining"].as_u64().is_some_and(|remaining| remaining <= SPARE_IDENTIFIES) {
            let wait = Duration::from_millis(limit["reset_after"].as_u64().unwrap_or(0));
            return Err(Failure::RateLimited { wait, scope: RateScope::Install }.because(
                "the bot has nearly used up today's gateway sessions, and past them Discord resets its token",
            ));
        }
        let socket = connect(info.string("url")).await?;
        *last = Some(Instant::now());
        let data = json!({
            "token": self.settings.token.expose_secret(),
            "intents": self.intents(),
            "properties": { "os": std::env::consts::OS, "browser": "channels", "device": "channels" },
        });
        Ok((socket, json!({ "op": Opcode::Identify, "d": data })))
    }
}
