//! Each user's list of conversations, latest first.

use channels_core::adapter::{AdapterCx, Refusal};
use channels_core::{Bytes, UserId};
use serde::{Deserialize, Serialize};

const PREFIX: &str = "conversations/";
const MAX_LISTED: usize = 1000;
const MAX_TITLE_CHARS: usize = 80;

#[derive(Deserialize, Serialize)]
pub(crate) struct Conversation {
    pub id: String,
    title: String,
}

fn key(user: &UserId) -> String {
    format!("{PREFIX}{user}")
}

/// The user whose list has this key.
pub(crate) fn owner(key: &str) -> Option<UserId> {
    key.strip_prefix(PREFIX).map(UserId::from)
}

fn unreadable(_: serde_json::Error) -> Refusal {
    Refusal::unavailable("the list of conversations cannot be read")
}

fn parse(stored: Option<&Bytes>) -> Result<Vec<Conversation>, Refusal> {
    stored.map_or(Ok(Vec::new()), |stored| serde_json::from_slice(stored).map_err(unreadable))
}

pub(crate) async fn list(cx: &AdapterCx, user: &UserId) -> Result<Vec<Conversation>, Refusal> {
    parse(cx.get(&key(user)).await?.as_ref())
}

/// Puts a conversation first. It keeps the title that it was first given.
pub(crate) async fn touch(cx: &AdapterCx, user: &UserId, id: &str, title: &str) -> Result<Vec<Conversation>, Refusal> {
    let key = key(user);
    loop {
        let stored = cx.get(&key).await?;
        let mut listed = parse(stored.as_ref())?;
        let touched = match listed.iter().position(|conversation| conversation.id == id) {
            Some(0) => return Ok(listed),
            Some(at) => listed.remove(at),
            None => Conversation { id: id.to_owned(), title: title.chars().take(MAX_TITLE_CHARS).collect() },
        };
        listed.insert(0, touched);
        listed.truncate(MAX_LISTED);
        if cx.swap(&key, stored, Some(serde_json::to_vec(&listed).map_err(unreadable)?.into()), None).await? {
            return Ok(listed);
        }
    }
}
