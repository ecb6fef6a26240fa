//! The half that reads the socket: hello, heartbeats, and what each ending means.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use channels_adapter_kit::http::CALL_TIMEOUT;
use channels_adapter_kit::socket::{Frame, Socket};
use channels_core::adapter::{Failure, PlatformResult};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::Deserialize;
use serde_json::{Value, json};
use serenity::all::Opcode;
use serenity::constants::close_codes;
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, sleep, sleep_until};

use crate::Discord;
use crate::failure::BAD_TOKEN;

/// How often a full queue is looked at again.
const PAUSE: Duration = Duration::from_millis(20);

#[derive(Deserialize)]
pub(super) struct Payload {
    op: Opcode,
    #[serde(rename = "t")]
    pub name: Option<String>,
    #[serde(rename = "s")]
    pub sequence: Option<u64>,
    #[serde(rename = "d", default)]
    pub data: Value,
}

pub(super) enum Ending {
    Resume,
    SessionOver,
}

pub(super) struct Connection<'a> {
    pub discord: &'a Discord,
    pub socket: Socket,
    pub dispatches: Sender<Payload>,
    /// The sequence number up to which everything is stored.
    pub stored: &'a AtomicU64,
}

fn closed(code: Option<u16>) -> PlatformResult<Ending> {
    let (failure, why) = match code.unwrap_or(1006) {
        close_codes::NOT_AUTHENTICATED | close_codes::INVALID_SEQUENCE | close_codes::SESSION_TIMEOUT => {
            return Ok(Ending::SessionOver);
        }
        close_codes::AUTHENTICATION_FAILED => (Failure::Credentials, BAD_TOKEN),
        close_codes::DISALLOWED_GATEWAY_INTENTS => (
            Failure::Credentials,
            "turn on Message Content Intent on the app's Bot page in the Developer Portal, or set \
             message_content = false to read only mentions and DMs",
        ),
        close_codes::INVALID_SHARD | close_codes::SHARDING_REQUIRED => {
            (Failure::Rejected, "a bot in 2,500 servers or more needs shards, which this adapter does not have")
        }
        4012 | close_codes::INVALID_GATEWAY_INTENTS => {
            (Failure::Rejected, "it no longer takes this version of the protocol: update Channels")
        }
        _ => (Failure::Transient, "the session will be resumed"),
    };
    let code = code.map(|code| format!(" with {code}")).unwrap_or_default();
    Err(failure.because(format!("Discord closed the gateway{code}: {why}")))
}

impl Connection<'_> {
    /// The socket is dropped with no close frame, since a normal one would end the session.
    pub async fn run(mut self, greeting: Value) -> PlatformResult<Ending> {
        let mut callbacks = FuturesUnordered::new();
        // Until the hello, the heartbeat's deadline is the one for the hello.
        let (mut due, mut interval, mut is_awaited) = (Instant::now() + CALL_TIMEOUT, CALL_TIMEOUT, true);
        let mut greeting = Some(greeting);
        let ending = loop {
            let has_room = self.dispatches.capacity() > 0;
            let frame = tokio::select! {
                biased;
                Some(()) = callbacks.next() => continue,
                () = self.dispatches.closed() => break Ok(Ending::Resume),
                () = sleep_until(due) => {
                    // While reading is paused, the answer may be waiting unread.
                    if is_awaited && has_room {
                        break Err(Failure::Transient.because("Discord's gateway answered no heartbeat"));
                    }
                    (due, is_awaited) = (Instant::now() + interval, true);
                    match self.beat().await {
                        Ok(()) => continue,
                        Err(error) => break Err(error),
                    }
                }
                frame = self.socket.next(), if has_room => frame,
                () = sleep(PAUSE), if !has_room => continue,
            };
            let text = match frame {
                Ok(Frame::Text(text)) => text,
                Ok(Frame::Binary(_)) => continue,
                Ok(Frame::Closed(code)) => break closed(code),
                Err(error) => break Err(error),
            };
            let Ok(payload) = serde_json::from_str::<Payload>(&text) else {
                tracing::warn!("Discord sent a frame that cannot be read");
                continue;
            };
            let mut sent = Ok(());
            match payload.op {
                Opcode::Dispatch => {
                    // Its three seconds do not wait for the queue. It is stored in its turn, or replayed.
                    if payload.name.as_deref() == Some("INTERACTION_CREATE") {
                        callbacks.push(self.discord.call_back(payload.data.clone()));
                    }
                    // There is room, so this fails only once the other half has ended.
                    let _ = self.dispatches.try_send(payload);
                }
                Opcode::Hello => {
                    let millis = payload.data["heartbeat_interval"].as_u64().unwrap_or(u64::MAX);
                    interval = Duration::from_millis(millis.clamp(1, 60_000));
                    (due, is_awaited) = (Instant::now() + interval.mul_f64(fastrand::f64()), false);
                    if let Some(greeting) = greeting.take() {
                        sent = self.socket.send(greeting.to_string()).await;
                    }
                }
                Opcode::Heartbeat => sent = self.beat().await,
                Opcode::HeartbeatAck => is_awaited = false,
                Opcode::InvalidSession if payload.data != true => break Ok(Ending::SessionOver),
                Opcode::InvalidSession | Opcode::Reconnect => break Ok(Ending::Resume),
                _ => {}
            }
            if let Err(error) = sent {
                break Err(error);
            }
        };
        drop(self);
        callbacks.count().await;
        ending
    }

    async fn beat(&mut self) -> PlatformResult<()> {
        let sequence = Some(self.stored.load(Relaxed)).filter(|sequence| *sequence > 0);
        self.socket.send(json!({ "op": Opcode::Heartbeat, "d": sequence }).to_string()).await
    }
}
