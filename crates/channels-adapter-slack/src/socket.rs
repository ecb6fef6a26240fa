//! Socket Mode.
//!
//! slack-morphism's listener handles one frame at a time, and acknowledges and drops what it cannot parse, so the
//! socket is our own.

use channels_adapter_kit::http::without_effect;
use channels_adapter_kit::listener;
use channels_adapter_kit::socket::{Frame, Socket};
use channels_core::adapter::{AdapterCx, Failure, Listener, PlatformResult};
use channels_core::{Adapter, async_trait};
use futures_util::FutureExt;
use futures_util::future::{Fuse, FusedFuture};
use serde_json::{Value, json};

use crate::Slack;
use crate::decode::Fields;

/// Reading pauses while this many frames wait for the store.
const MAX_WAITING: usize = 256;

#[async_trait]
impl Listener for Slack {
    async fn listen(&self, cx: &AdapterCx) -> PlatformResult<()> {
        let Some(token) = &self.app_token else {
            return Err(Failure::Credentials.because("SLACK_APP_TOKEN is not set"));
        };
        let opened: Value = self.api.post(token, "apps.connections.open", &json!({})).await.map_err(|failed| {
            let error = without_effect(failed.error);
            error.failure.because(format!("cannot open a socket with SLACK_APP_TOKEN: {}", error.detail))
        })?;
        let mut socket = Socket::connect(opened.string("url"), self.profile().max_body).await?;
        let ended = self.serve(&mut socket, cx).await;
        socket.close().await;
        ended
    }
}

impl Slack {
    /// Reads on while a batch is being stored; what came meanwhile is the next batch. So frames share a commit
    /// and keep their order.
    async fn serve(&self, socket: &mut Socket, cx: &AdapterCx) -> PlatformResult<()> {
        let mut storing = std::pin::pin!(Fuse::terminated());
        let mut waiting = Vec::new();
        let mut ending = None;
        loop {
            if storing.is_terminated() {
                if !waiting.is_empty() {
                    storing.set(self.store(cx, std::mem::take(&mut waiting)).fuse());
                } else if let Some(ended) = ending {
                    return ended;
                }
            }
            tokio::select! {
                stored = &mut storing, if !storing.is_terminated() => {
                    for envelope in stored {
                        socket.send(json!({ "envelope_id": envelope }).to_string()).await?;
                    }
                }
                frame = socket.next(), if ending.is_none() && waiting.len() < MAX_WAITING => {
                    let text = match frame? {
                        Frame::Text(text) => text,
                        Frame::Binary(_) => continue,
                        Frame::Closed(_) => return Err(Failure::Transient.because("Slack closed the socket")),
                    };
                    let frame: Value = serde_json::from_str(&text).unwrap_or_default();
                    match (frame.string("type"), frame.string("reason")) {
                        ("hello", _) => cx.connected(),
                        ("disconnect", "link_disabled") => {
                            ending = Some(Err(Failure::Rejected.because("turn Socket Mode on in the app's settings")));
                        }
                        ("disconnect", _) => ending = Some(Ok(())),
                        _ if frame.given("envelope_id").is_some() => waiting.push(frame),
                        _ => tracing::warn!("Slack sent a frame that cannot be read"),
                    }
                }
            }
        }
    }

    /// Returns the envelopes that may be acknowledged. Slack sends the others again.
    async fn store(&self, cx: &AdapterCx, frames: Vec<Value>) -> Vec<String> {
        let Ok(live) = self.live.get() else { return Vec::new() };
        let (mut events, mut envelopes) = (Vec::new(), Vec::new());
        for frame in frames {
            // One install that cannot be read must not hold back the others' events.
            match self.decode(&live, &frame["payload"]).await {
                Ok(event) => {
                    events.extend(event);
                    envelopes.push(frame.string("envelope_id").to_owned());
                }
                Err(refusal) => tracing::warn!(%refusal, "an event from Slack was not stored"),
            }
        }
        let stored = listener::accept(cx, events).await.map(|()| envelopes);
        stored.inspect_err(|error| tracing::warn!(%error, "events from Slack were not stored")).unwrap_or_default()
    }
}
