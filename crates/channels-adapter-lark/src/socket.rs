//! The long connection. Lark sends an event again unless its frame comes back within three seconds.

use std::collections::BTreeMap;
use std::time::Duration;

use channels_adapter_kit::api::Url;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::listener;
use channels_adapter_kit::socket::{self, Socket};
use channels_core::adapter::{AdapterCx, Listener, PlatformResult};
use channels_core::{Bytes, async_trait};
use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use crate::Lark;
use crate::frame::{CONTROL, DATA, Frame};

/// Also the most that the pieces of unfinished events may hold together.
const MAX_BYTES: usize = 16 << 20;
const BATCH: usize = 128;
const STORED: Bytes = Bytes::from_static(br#"{"code":200}"#);
const NOT_STORED: Bytes = Bytes::from_static(br#"{"code":500}"#);

/// The pieces of events that came in several frames, by their message's id and their place.
#[derive(Default)]
struct Pieces {
    waiting: BTreeMap<String, BTreeMap<usize, Bytes>>,
    bytes: usize,
}

impl Pieces {
    /// The frame with the whole event, if this was its last piece.
    fn join(&mut self, mut frame: Frame, size: usize) -> Option<Frame> {
        let Some(sum) = frame.header("sum").parse::<usize>().ok().filter(|sum| *sum > 1) else { return Some(frame) };
        let place = frame.header("seq").parse::<usize>().ok().filter(|place| *place < sum)?;
        // What is dropped was never acknowledged, so it comes again.
        if self.waiting.is_empty() || self.bytes + size > MAX_BYTES {
            *self = Self::default();
        }
        self.bytes += size;
        let pieces = self.waiting.entry(frame.header("message_id").to_owned()).or_default();
        pieces.insert(place, frame.payload.clone());
        if pieces.len() < sum {
            return None;
        }
        frame.payload = self.waiting.remove(frame.header("message_id"))?.into_values().flatten().collect();
        Some(frame)
    }
}

fn ping_interval(config: &Value) -> Option<Duration> {
    config["PingInterval"].as_u64().map(|seconds| Duration::from_secs(seconds.clamp(1, 3600)))
}

#[async_trait]
impl Listener for Lark {
    async fn listen(&self, cx: &AdapterCx) -> PlatformResult<()> {
        let endpoint = self.api.app.endpoint().await?;
        let url = endpoint.string("URL");
        let service = Url::parse(url).ok().and_then(|url| {
            url.query_pairs().find(|(name, _)| name == "service_id").and_then(|(_, id)| id.parse().ok())
        });
        let ping = Frame::new(service.unwrap_or(0), CONTROL, &[("type", "ping")]).bytes();
        let mut every = ping_interval(&endpoint["ClientConfig"]).unwrap_or(Duration::from_secs(120));
        let (mut socket, mut pieces) = (Socket::connect(url, MAX_BYTES).await?, Pieces::default());
        cx.connected();
        let mut ping_at = Instant::now();
        loop {
            let mut next = tokio::select! {
                biased;
                () = sleep_until(ping_at) => {
                    ping_at = Instant::now() + every;
                    socket.send_binary(ping.clone()).await?;
                    continue;
                }
                frame = socket.next() => Some(frame),
            };
            // Whatever has come meanwhile is stored in one write.
            let (mut batch, mut ending) = (Vec::new(), None);
            while let Some(message) = next.take() {
                match message {
                    Ok(socket::Frame::Binary(bytes)) => match (bytes.len(), Frame::read(bytes)) {
                        (size, Some(frame)) if frame.method == DATA => batch.extend(pieces.join(frame, size)),
                        (_, Some(pong)) => {
                            every = ping_interval(&serde_json::from_slice(&pong.payload).unwrap_or_default())
                                .unwrap_or(every);
                        }
                        (_, None) => tracing::warn!("a frame from Lark cannot be read"),
                    },
                    Ok(socket::Frame::Text(_)) => {}
                    Ok(socket::Frame::Closed(_)) => ending = Some(Ok(())),
                    Err(error) => ending = Some(Err(error)),
                }
                if ending.is_none() && batch.len() < BATCH {
                    next = socket.next().now_or_never();
                }
            }
            let answers = self.store(cx, batch).await?;
            if let Some(ending) = ending {
                return ending;
            }
            for answer in answers {
                socket.send_binary(answer.bytes()).await?;
            }
        }
    }
}

impl Lark {
    /// Gives each frame back with its answer.
    async fn store(&self, cx: &AdapterCx, mut frames: Vec<Frame>) -> PlatformResult<Vec<Frame>> {
        let me = self.me.get()?;
        let payloads: Vec<Value> =
            frames.iter().map(|frame| serde_json::from_slice(&frame.payload).unwrap_or_default()).collect();
        let decoded = join_all(payloads.iter().map(|payload| self.decode(&me, payload))).await;
        let were_read: Vec<_> = decoded.iter().map(Result::is_ok).collect();
        let stored = listener::accept(cx, decoded.into_iter().flatten().flatten().collect()).await;
        let is_stored = stored.inspect_err(|error| tracing::warn!(%error, "events from Lark were not stored")).is_ok();
        for (frame, was_read) in frames.iter_mut().zip(were_read) {
            frame.payload = if was_read && is_stored { STORED } else { NOT_STORED };
        }
        Ok(frames)
    }
}
