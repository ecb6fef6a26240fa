//! Telling a message that is sent again from one that is edited or asked anew. All of them keep their id.
//!
//! A message's key starts with a digest of its content. A later version adds a suffix, so that going back to
//! earlier words is no repeat.

use channels_core::adapter::Refusal;
use channels_core::adapter::transcript::{Item, Line};
use channels_core::{AttachmentSource, Event, EventKind, Message};
use uuid::Uuid;

use crate::chat::{Chat, digest};
use crate::history::{self, RECENT_LINES};

/// What a posted message is.
pub(crate) enum Version {
    /// It has to be answered, under this key.
    New(String),
    /// The turn with this key has or will have its answer.
    Repeat(String),
}

/// A message that was sent. Only one that the client says it has edited is looked for beyond the latest turns.
pub(crate) async fn of_sent(chat: &Chat, message: &Message, is_edit: bool) -> Result<Version, Refusal> {
    let said = |lines: &[Line]| {
        let line = lines.iter().rfind(|line| matches!(&line.item, Item::Said { id, .. } if **id == *message.id));
        line.map(|line| line.turn.clone())
    };
    let mut latest = if is_edit { waiting(chat, message).await? } else { None };
    if latest.is_none() {
        let enough = |lines: &[Line]| if is_edit { said(lines).is_some() } else { !lines.is_empty() };
        latest = said(&history::read(chat, None, RECENT_LINES, enough).await?.lines);
    }
    let content = content_key(chat, message);
    Ok(match latest {
        None => Version::New(content),
        Some(latest) if latest.starts_with(&content) => Version::Repeat(latest),
        // The same for two tries of one edit that arrive together.
        Some(latest) => Version::New(format!("{content}.{}", digest([latest.as_bytes()]))),
    })
}

/// A message that is to be answered again. Retrying after a lost connection must not ask twice what is still running.
pub(crate) async fn of_regenerated(chat: &Chat, message: &Message) -> Result<Version, Refusal> {
    let content = content_key(chat, message);
    Ok(match waiting(chat, message).await? {
        Some(running) if running.starts_with(&content) => Version::Repeat(running),
        _ => Version::New(format!("{content}.{}", Uuid::new_v4().simple())),
    })
}

/// The key of the message's latest version, if its turn has not ended.
async fn waiting(chat: &Chat, message: &Message) -> Result<Option<String>, Refusal> {
    let is_version = |event: &Event| matches!(&event.kind, EventKind::Message(other) if other.id == message.id);
    Ok(chat.pending().await?.into_iter().rfind(is_version).map(|event| event.key))
}

/// Everything that the sender chose in a message.
pub(crate) fn content(message: &Message) -> impl Iterator<Item = &[u8]> {
    let files = message.attachments.iter().flat_map(|file| {
        let source = match &file.source {
            AttachmentSource::Bytes(bytes) => &bytes[..],
            elsewhere => elsewhere.locator().as_bytes(),
        };
        [file.name.as_bytes(), file.mime_type.as_bytes(), source]
    });
    [message.id.as_bytes(), message.text.as_bytes()].into_iter().chain(files)
}

fn content_key(chat: &Chat, message: &Message) -> String {
    chat.key("message", content(message))
}
