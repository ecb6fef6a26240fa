//! The response that carries a reply: what is committed of it, then the transcript's tail until it ends.

use std::collections::HashSet;

use channels_core::adapter::transcript::{Item, Line, Tail};
use channels_core::adapter::{Refusal, Response};
use channels_core::{Action, Bytes, Event, EventKind};
use futures_util::{Stream, StreamExt};

use crate::chat::{Chat, reply_id};
use crate::chunks::{self, Chunks};
use crate::history::{self, RECENT_LINES, Window, has_ended};
use crate::response;

/// How many deltas that are already waiting go out in one write.
pub(crate) const BATCH: usize = 256;

const NOT_TAKEN: &str = "No reply was found. The agent does not take such messages, or answered this one long ago.";
const CUT_OFF: &str = "The server stopped before the reply was complete. It goes on when the server is back.";

/// Which message the client builds from the stream.
pub(crate) enum Opening {
    /// A new one.
    New,
    /// One that it already holds, with these calls.
    Continues { message: String, calls: Vec<String> },
}

/// The reply to these turns, whether they are new, running or long over.
pub(crate) fn stream(chat: Chat, turns: Vec<String>, opening: Opening) -> Response {
    ui_stream(async_stream::stream! {
        // This runs once the events are stored, so a turn that is not pending has ended or was never taken.
        let window = match locate(&chat, &turns).await {
            Ok(Some(window)) => window,
            Ok(None) => return yield chunks::failure(NOT_TAKEN),
            Err(refusal) => return yield chunks::failure(&refusal.reason),
        };
        let chunks = match opening {
            Opening::New => Chunks::start(&chat, &reply_id(turns.first().map_or("", String::as_str)), Vec::new()),
            Opening::Continues { message, calls } => Chunks::start(&chat, &message, calls),
        };
        for await bytes in follow(chat, turns.into_iter().collect(), window, chunks) {
            yield bytes;
        }
    })
}

async fn locate(chat: &Chat, turns: &[String]) -> Result<Option<Window>, Refusal> {
    let pending = chat.pending().await?;
    let over: Vec<_> = turns.iter().filter(|turn| pending.iter().all(|event| event.key != **turn)).collect();
    let found = |lines: &[Line]| over.iter().all(|turn| has_ended(lines, turn));
    let window = history::read(chat, None, RECENT_LINES, found).await?;
    Ok(found(&window.lines).then_some(window))
}

/// Replays the message that is being written from its start, which for a decision lies in an earlier turn.
pub(crate) async fn resume(chat: Chat) -> Result<Response, Refusal> {
    let pending = chat.pending().await?;
    let Some(first) = pending.iter().find(|event| event.kind != EventKind::Stop) else {
        return Ok(response::no_content());
    };
    let reaches_start = |lines: &[Line]| {
        let messages = history::fold(&chat, lines);
        !is_decision(first) || messages.has_question(messages.origin(&first.key))
    };
    let window = history::read(&chat, None, RECENT_LINES, reaches_start).await?;

    let messages = history::fold(&chat, &window.lines);
    let origin = messages.origin(&first.key);
    let known = window.lines.iter().map(|line| &line.turn).chain(pending.iter().map(|event| &event.key));
    let turns = known.filter(|turn| messages.origin(turn) == origin).cloned().collect();
    let chunks = Chunks::start(&chat, &reply_id(origin), Vec::new());
    Ok(ui_stream(follow(chat, turns, window, chunks)))
}

fn is_decision(event: &Event) -> bool {
    matches!(&event.kind, EventKind::Action(action) if [Action::APPROVE, Action::DENY].contains(&&*action.id))
}

fn follow(chat: Chat, mut open: HashSet<String>, window: Window, mut chunks: Chunks) -> impl Stream<Item = Bytes> {
    fn apply(open: &mut HashSet<String>, chunks: &mut Chunks, tail: Tail) {
        match tail {
            Tail::Delta { turn, text } if open.contains(&turn) => chunks.delta(&text),
            Tail::Line(line) if open.contains(&line.turn) => {
                chunks.item(&line.item);
                if matches!(line.item, Item::End(_)) {
                    open.remove(&line.turn);
                }
            }
            Tail::Restart => chunks.restart(),
            Tail::Delta { .. } | Tail::Line(_) => {}
        }
    }

    async_stream::stream! {
        for line in window.lines {
            apply(&mut open, &mut chunks, Tail::Line(line));
        }
        let mut tail = match chat.transcripts() {
            Ok(transcripts) => transcripts.tail(&chat.thread.id, window.end).ready_chunks(BATCH),
            Err(refusal) => return yield chunks::failure(&refusal.reason),
        };
        while !open.is_empty() {
            yield chunks.take();
            let Some(batch) = tail.next().await else { return yield chunks::failure(CUT_OFF) };
            for piece in batch {
                apply(&mut open, &mut chunks, piece);
            }
        }
        yield chunks.finish();
    }
}

fn ui_stream(frames: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    response::with(response::events(frames), &[("x-vercel-ai-ui-message-stream", "v1")])
}
