//! Native streams, which personal chats have.

use std::time::Duration;

use channels_adapter_kit::api::Method;
use channels_adapter_kit::lookups::Lookups;
use channels_core::adapter::{Failure, PlatformResult, SendKey, StreamUpdate, Streamer};
use channels_core::{MessageId, RoomId, ThreadRef, async_trait};
use serde_json::{Value, json};

use crate::{Teams, limits};

/// What each open stream was last sent. Updates are numbered, and the closing one must repeat the text.
pub(crate) struct Streams(Lookups<(RoomId, MessageId), Sent>);

#[derive(Clone)]
struct Sent {
    sequence: u32,
    text: String,
}

impl Default for Streams {
    fn default() -> Self {
        Self(Lookups::new(Duration::from_secs(600)))
    }
}

impl Streams {
    async fn last(&self, stream: &(RoomId, MessageId)) -> PlatformResult<Sent> {
        self.0.get(stream, || async { Err(Failure::StreamEnded.because("the stream is not open here")) }).await
    }
}

/// The text so far or, until there is some, the latest task as a line of progress.
fn shown(update: StreamUpdate<'_>) -> (&'static str, String) {
    match update.tasks.last() {
        Some(task) if update.whole.is_empty() => ("informative", task.title.chars().take(limits::NOTE).collect()),
        _ => ("streaming", update.whole.to_owned()),
    }
}

fn chunk(id: Option<&MessageId>, kind: &str, sequence: Option<u32>, text: &str) -> Value {
    let mut info = json!({ "type": "streaminfo", "streamType": kind });
    if let Some(id) = id {
        info["streamId"] = json!(id);
    }
    if let Some(sequence) = sequence {
        info["streamSequence"] = sequence.into();
    }
    let activity = if sequence.is_some() { "typing" } else { "message" };
    json!({ "type": activity, "textFormat": "markdown", "text": text, "entities": [info] })
}

#[async_trait]
impl Streamer for Teams {
    async fn open(&self, thread: &ThreadRef, update: StreamUpdate<'_>) -> PlatformResult<MessageId> {
        let (kind, text) = shown(update);
        let id = self.post(thread, &chunk(None, kind, Some(1), &text)).await?;
        let id = id.ok_or_else(|| Failure::Unknown.because("Teams did not name the stream"))?;
        self.streams.0.insert((thread.id.room.clone(), id.clone()), Sent { sequence: 1, text });
        Ok(id)
    }

    async fn append(&self, thread: &ThreadRef, message: &MessageId, update: StreamUpdate<'_>) -> PlatformResult<()> {
        // Progress no longer shows once there are words.
        if update.delta.is_empty() && !update.whole.is_empty() {
            return Ok(());
        }
        let (stream, (kind, text)) = ((thread.id.room.clone(), message.clone()), shown(update));
        let sequence = self.streams.last(&stream).await?.sequence + 1;
        let activity = chunk(Some(message), kind, Some(sequence), &text);
        self.streams.0.insert(stream, Sent { sequence, text });
        self.activities(Method::POST, thread, &[]).json(&activity).send().await?;
        Ok(())
    }

    async fn close(
        &self,
        thread: &ThreadRef,
        id: &MessageId,
        update: StreamUpdate<'_>,
        _: &SendKey,
    ) -> PlatformResult<()> {
        let stream = (thread.id.room.clone(), id.clone());
        let text = match shown(update).1 {
            text if text.is_empty() => self.streams.last(&stream).await?.text,
            text => text,
        };
        let outcome =
            self.activities(Method::POST, thread, &[]).json(&chunk(Some(id), "final", None, &text)).send().await;
        if !outcome.as_ref().is_err_and(|failed| failed.error.failure.may_pass()) {
            self.streams.0.forget(&stream);
        }
        Ok(outcome.map(drop)?)
    }
}
