//! One user's conversation: its thread, the keys of its events, and its transcript.

use aws_lc_rs::digest::{Context, SHA256};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use channels_core::adapter::transcript::Transcripts;
use channels_core::adapter::{AdapterCx, Refusal};
use channels_core::{Action, Author, Event, EventKind, ThreadKind, ThreadRef, UserId};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use uuid::Uuid;

const MAX_ID_BYTES: usize = 128;

#[derive(Clone)]
pub(crate) struct Chat {
    cx: AdapterCx,
    author: Author,
    id: String,
    pub thread: ThreadRef,
}

/// The room is the verified user, so no id that a client chooses reaches another's thread.
pub(crate) fn thread(user: &UserId, conversation: &str) -> ThreadRef {
    ThreadRef::new(ThreadKind::Direct, &**user).with_topic(conversation)
}

/// Checks an id that the client chose.
pub(crate) fn checked<'a>(what: &str, id: &'a str) -> Result<&'a str, Refusal> {
    if id.is_empty() || id.len() > MAX_ID_BYTES || id.contains(char::is_control) {
        return Err(Refusal::malformed(format!("{what} must be 1 to {MAX_ID_BYTES} bytes with no control characters")));
    }
    Ok(id)
}

/// The id of the assistant message that a turn starts. It does not give away the application's own keys.
pub(crate) fn reply_id(turn: &str) -> String {
    digest(["reply", turn].map(str::as_bytes))
}

pub(crate) fn digest<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut context = Context::new(&SHA256);
    for piece in pieces {
        context.update(&(piece.len() as u64).to_be_bytes());
        context.update(piece);
    }
    BASE64_URL_SAFE_NO_PAD.encode(&context.finish().as_ref()[..18])
}

impl Chat {
    pub fn new(cx: &AdapterCx, author: Author, id: &str) -> Result<Self, Refusal> {
        let thread = thread(&author.id, checked("the conversation's id", id)?);
        Ok(Self { cx: cx.clone(), author, id: id.to_owned(), thread })
    }

    pub fn transcripts(&self) -> Result<&dyn Transcripts, Refusal> {
        self.cx.transcripts().ok_or_else(|| Refusal::unavailable("this runtime keeps no transcripts"))
    }

    /// The events that have not ended, oldest first.
    pub async fn pending(&self) -> Result<Vec<Event>, Refusal> {
        Ok(self.transcripts()?.pending(&self.thread.id).await?)
    }

    /// The key of an event of this kind and content.
    pub fn key<'a>(&'a self, kind: &'a str, content: impl IntoIterator<Item = &'a [u8]>) -> String {
        digest([&*self.author.id, self.id.as_str(), kind].map(str::as_bytes).into_iter().chain(content))
    }

    pub fn event(&self, key: String, kind: EventKind) -> Event {
        Event::new(key, self.thread.clone(), self.author.clone(), kind)
    }

    /// An event that is never a repeat.
    pub fn fresh_event(&self, kind: EventKind) -> Event {
        self.event(Uuid::new_v4().simple().to_string(), kind)
    }

    pub fn decision(&self, code: &str, approved: bool) -> Event {
        self.event(self.decision_key(code, approved), EventKind::Action(Action::decision(code, approved)))
    }

    pub fn decision_key(&self, code: &str, approved: bool) -> String {
        self.key(if approved { "approve" } else { "deny" }, [code.as_bytes()])
    }

    pub fn file_url(&self, file: &str) -> String {
        let [id, file] = [self.id.as_str(), file].map(|piece| utf8_percent_encode(piece, NON_ALPHANUMERIC));
        format!("{}{}/webhook/{id}/files/{file}", self.cx.public_url().unwrap_or_default(), self.cx.prefix())
    }
}
