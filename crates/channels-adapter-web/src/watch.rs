//! The standing stream: a conversation as it is now, then every change, whoever caused it.

use std::collections::HashSet;
use std::time::Duration;

use channels_core::Timestamp;
use channels_core::adapter::transcript::{Item, Tail};
use channels_core::adapter::{Refusal, Response};
use futures_util::StreamExt;
use serde::Serialize;

use crate::chat::{Chat, reply_id};
use crate::history;
use crate::messages::{self, Messages, UiMessage};
use crate::reply::BATCH;
use crate::response::{self, Frames};

/// How many finished messages an open stream remembers, to tell when one is asked again.
const REMEMBERED: usize = 16;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Update<'a> {
    /// A message is new or has changed. Text that was being written is now in it.
    Message {
        message: &'a UiMessage,
        /// The message above it.
        after: Option<&'a str>,
    },
    Remove {
        id: &'a str,
    },
    /// More uncommitted text for a message, which may not exist yet.
    Delta {
        id: &'a str,
        text: &'a str,
    },
    /// The uncommitted text is void.
    Restart,
    Status {
        running: bool,
    },
    /// The stream ends with its credentials.
    Expired,
}

struct Watcher {
    chat: Chat,
    messages: Messages,
    /// The turns that have not ended, as far as is known.
    running: HashSet<String>,
    /// Those of them that have shown something on this stream.
    begun: HashSet<String>,
    out: Frames,
}

pub(crate) async fn stream(chat: Chat, until: Option<Timestamp>) -> Result<Response, Refusal> {
    let left = until.map_or(Duration::MAX, |until| until.since(Timestamp::now()));
    let expiry = Box::pin(tokio::time::sleep(left));
    let page = history::page(&chat, None).await?;
    let mut snapshot = page.to_json();
    snapshot["type"] = "snapshot".into();
    let mut out = Frames::default();
    out.push(&snapshot);

    let mut tail = chat.transcripts()?.tail(&chat.thread.id, page.end).ready_chunks(BATCH).take_until(expiry);
    let mut watcher = Watcher { chat, messages: page.messages, running: page.running, begun: HashSet::new(), out };
    Ok(response::events(async_stream::stream! {
        yield watcher.out.take();
        while let Some(batch) = tail.next().await {
            for piece in batch {
                // The client reconnects to a new snapshot.
                if watcher.see(piece).await.is_err() {
                    return;
                }
            }
            yield watcher.out.take();
        }
        if tail.take_result().is_some() {
            watcher.out.push(&Update::Expired);
            yield watcher.out.take();
        }
    }))
}

impl Watcher {
    async fn see(&mut self, tail: Tail) -> Result<(), Refusal> {
        match tail {
            Tail::Restart => self.out.push(&Update::Restart),
            Tail::Delta { turn, text } => {
                self.begin(&turn).await?;
                self.out.push(&Update::Delta { id: &reply_id(self.messages.origin(&turn)), text: &text });
            }
            Tail::Line(line) => {
                self.begin(&line.turn).await?;
                self.apply(&line.turn, &line.item);
                if matches!(line.item, Item::End(_)) {
                    self.begun.remove(&line.turn);
                    self.running.remove(&line.turn);
                    self.messages.keep_latest(REMEMBERED);
                    self.out.push(&Update::Status { running: !self.running.is_empty() });
                }
            }
        }
        Ok(())
    }

    /// Text may stream before its question is committed, so the question is looked up among the pending events.
    async fn begin(&mut self, turn: &str) -> Result<(), Refusal> {
        if self.begun.contains(turn) {
            return Ok(());
        }
        self.begun.insert(turn.to_owned());
        self.running.insert(turn.to_owned());
        self.out.push(&Update::Status { running: true });
        let pending = self.chat.pending().await?;
        if let Some(said) = pending.iter().find(|event| event.key == turn).and_then(messages::said) {
            self.apply(turn, &said);
        }
        Ok(())
    }

    fn apply(&mut self, turn: &str, item: &Item) {
        let change = self.messages.apply(turn, item);
        for id in &change.removed {
            self.out.push(&Update::Remove { id });
        }
        if let Some([earlier @ .., message]) = change.put.and_then(|at| self.messages.list.get(..=at)) {
            self.out.push(&Update::Message { message, after: earlier.last().map(|above| above.id.as_str()) });
        }
    }
}
