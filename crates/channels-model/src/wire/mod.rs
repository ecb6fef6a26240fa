//! One step over HTTP, for every protocol: post a body, then read server-sent events.

pub(crate) mod body;
pub(crate) mod client;
pub(crate) mod event;
pub(crate) mod layout;
pub(crate) mod reply;

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use async_stream::try_stream;
use channels_core::agent::{AgentEvent, ModelError, ModelErrorKind, Prompt};
use futures_util::{Stream, StreamExt, TryStreamExt};
use reqwest::header::CONTENT_TYPE;
use serde_json::{Map, Value};
use sse_stream::{Sse, SseByteStream};

use crate::endpoint::Endpoint;
use crate::failure;
use crate::turns::{Turn, turns};
use body::Json;
use reply::Reply;

/// The most that one event of a stream may hold.
const MAX_EVENT_BYTES: usize = 8 << 20;
/// How long a server may take to end its body after the reply before its connection is given up.
const LINGER: Duration = Duration::from_secs(2);

/// A protocol: the shape of its request, and what its events mean. A value holds what one reply needs between events.
pub(crate) trait Wire: Default + Send + 'static {
    fn request<'a>(endpoint: &'a Endpoint, prompt: &'a Prompt, turns: &'a [Turn<'a>]) -> Json<'a>;

    /// Adds one event's data to the reply.
    fn read(&mut self, data: &str, reply: &mut Reply) -> Result<(), ModelError>;

    /// Gives what must come back with the calls. `extras` is what came with each call, by its id.
    fn finish(self, reply: &mut Reply, extras: Map<String, Value>) -> Option<Value>;
}

pub(crate) fn step<W: Wire>(
    endpoint: Arc<Endpoint>,
    prompt: Prompt,
) -> impl Stream<Item = Result<AgentEvent, ModelError>> {
    try_stream! {
        let body = body::write(&W::request(&endpoint, &prompt, &turns(&prompt, &endpoint)), &prompt);
        drop(prompt);
        // Boxed, so that an open stream does not keep the room that sending needed.
        let response = Box::pin(send(&endpoint, body?)).await?;
        let unparsed = Arc::new(AtomicUsize::new(0));
        let mut events = bounded_events(response, unparsed.clone());
        let (mut wire, mut reply) = (W::default(), Reply::default());
        while !poll_fn(|cx| read_ready(&mut events, &mut wire, &mut reply, &unparsed, cx)).await? {
            while let Some(event) = reply.news() {
                yield event;
            }
        }
        // An HTTP/1.1 connection is reused only if its body is read to the end.
        tokio::spawn(tokio::time::timeout(LINGER, events.count()));
        for event in reply.finish(wire, &endpoint) {
            yield event;
        }
    }
}

async fn send(endpoint: &Endpoint, body: Vec<u8>) -> Result<reqwest::Response, ModelError> {
    let request = endpoint.client.post(endpoint.url.clone()).headers(endpoint.headers.clone()).body(body);
    let response = endpoint.streams.send(request).await?;
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    if response.status().is_success() && !kind.starts_with("application/json") && !kind.starts_with("text/html") {
        Ok(response)
    } else {
        Err(failure::of_response(response).await)
    }
}

/// `unparsed` counts the bytes since the last whole event.
fn bounded_events(
    response: reqwest::Response,
    unparsed: Arc<AtomicUsize>,
) -> impl Stream<Item = Result<Sse, sse_stream::Error>> + Unpin {
    SseByteStream::new(response.bytes_stream().map_err(failure::of_transport).map(move |chunk| {
        let chunk = chunk?;
        if unparsed.fetch_add(chunk.len(), Relaxed) > MAX_EVENT_BYTES {
            return Err(ModelErrorKind::Rejected.because("an event of the stream is larger than 8 MiB"));
        }
        Ok(chunk)
    }))
}

/// Reads every event that has arrived, so that they leave as one. Says whether the reply is complete.
fn read_ready(
    events: &mut (impl Stream<Item = Result<Sse, sse_stream::Error>> + Unpin),
    wire: &mut impl Wire,
    reply: &mut Reply,
    unparsed: &AtomicUsize,
    cx: &mut Context<'_>,
) -> Poll<Result<bool, ModelError>> {
    while !reply.is_complete {
        let event = match events.poll_next_unpin(cx) {
            Poll::Ready(Some(event)) => event.map_err(unreadable)?,
            // Gemini has no last event, and some Chat Completions servers leave theirs out.
            Poll::Ready(None) if reply.reason.is_some() => break,
            Poll::Ready(None) => return Poll::Ready(Err(failure::cut())),
            Poll::Pending if reply.has_news() => return Poll::Ready(Ok(false)),
            Poll::Pending => return Poll::Pending,
        };
        unparsed.store(0, Relaxed);
        match event.data.as_deref().unwrap_or_default().trim_ascii() {
            "" => {}
            data if event.event.as_deref() == Some("error") => return Poll::Ready(Err(failure::of_event(data))),
            data => wire.read(data, reply)?,
        }
        reply.check_size()?;
    }
    Poll::Ready(Ok(true))
}

fn unreadable(error: sse_stream::Error) -> ModelError {
    match &error {
        sse_stream::Error::Body(cause) => cause.downcast_ref().cloned(),
        _ => None,
    }
    .unwrap_or_else(|| ModelErrorKind::Unavailable.because(format!("unreadable stream: {error}")))
}
