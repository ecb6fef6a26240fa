//! Each user's list of conversations, latest first.

use std::time::Duration;

use channels_core::adapter::{AdapterCx, Refusal};
use channels_core::{Bytes, Timestamp, UserId};
use serde::{Deserialize, Serialize};

const PREFIX: &str = "conversations/";
const MAX_LISTED: usize = 1000;
const MAX_TITLE_CHARS: usize = 80;
/// A use this soon after the last is not worth a write.
const FRESH: Duration = Duration::from_secs(60);

#[derive(Deserialize, Serialize)]
pub(crate) struct Conversation {
    pub id: String,
    title: String,
}

/// With the time of its last use.
type Entry = (Conversation, Timestamp);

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

/// Leaves out those that `retention` has expired, since a title is what its user wrote.
fn parse(cx: &AdapterCx, stored: Option<&Bytes>) -> Result<Vec<Entry>, Refusal> {
    let mut entries: Vec<Entry> =
        stored.map_or(Ok(Vec::new()), |stored| serde_json::from_slice(stored).map_err(unreadable))?;
    entries.retain(|(_, used)| cx.retention().is_none_or(|retention| cx.now() < *used + retention));
    Ok(entries)
}

fn listed(entries: Vec<Entry>) -> Vec<Conversation> {
    entries.into_iter().map(|(conversation, _)| conversation).collect()
}

pub(crate) async fn list(cx: &AdapterCx, user: &UserId) -> Result<Vec<Conversation>, Refusal> {
    parse(cx, cx.get(&key(user)).await?.as_ref()).map(listed)
}

/// Puts a conversation first. It keeps the title that it was first given.
pub(crate) async fn touch(cx: &AdapterCx, user: &UserId, id: &str, title: &str) -> Result<Vec<Conversation>, Refusal> {
    let key = key(user);
    loop {
        let stored = cx.get(&key).await?;
        let mut entries = parse(cx, stored.as_ref())?;
        let touched = match entries.iter().position(|(conversation, _)| conversation.id == id) {
            Some(0) if cx.now() < entries[0].1 + FRESH => return Ok(listed(entries)),
            Some(at) => entries.remove(at).0,
            None => Conversation { id: id.to_owned(), title: title.chars().take(MAX_TITLE_CHARS).collect() },
        };
        entries.insert(0, (touched, cx.now()));
        entries.truncate(MAX_LISTED);
        let value = serde_json::to_vec(&entries).map_err(unreadable)?;
        if cx.swap(&key, stored, Some(value.into()), cx.retention()).await? {
            return Ok(listed(entries));
        }
    }
}
