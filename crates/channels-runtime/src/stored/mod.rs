//! Everything that the runtime puts in the store. A payload is one byte of format version, then JSON.
//!
//! What a release has stored must open in every later one: add fields with defaults, and never rename one.

mod content;
mod inbound;
mod memory;
mod outgoing;
mod saved;
mod staff;
mod story;

use channels_core::adapter::transcript::Item;
use channels_core::admin::ConversationId;
use channels_core::state::{ConversationKey, RecordKey};
use channels_core::{Address, Bytes, Parked, ThreadId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use content::{StoredFile, files_in};
pub use inbound::{Erasure, Inbound, Input};
pub use memory::{Kept, Place, Remembered, Said};
pub use outgoing::{Body, Closing, Held, Op, Outgoing, Replace, Sending, Stray, Write};
pub use saved::{Asked, Identity, Latest, Needs, PendingCall, Run, Saved, Suspended, Taken, Waiting};
pub use staff::{Errand, HandedOver, Note};
pub use story::{Story, cut};

const VERSION: u8 = 1;

/// The spaces of the key-value corner.
pub mod space {
    pub const ADAPTER: &str = "channels/adapter";
    pub const APPROVAL: &str = "channels/approval";
    pub const BUDGET: &str = "channels/budget";
    pub const BUTTON: &str = "channels/button";
    /// Decisions again, named so that the newest comes first.
    pub const DECIDED: &str = "channels/decided";
    pub const DECISION: &str = "channels/decision";
    /// Says whose direct conversation the application has opened, since they may never write in it.
    pub const DIRECT: &str = "channels/direct";
    pub const FILE: &str = "channels/file";
    pub const HAND_OVER: &str = "channels/hand_over";
    pub const HEALTH: &str = "channels/health";
    pub const NOTES: &str = "channels/notes";
    pub const PARKED: &str = "channels/parked";
    pub const PAUSED: &str = "channels/paused";
    /// Copies of posts that the platform may yet report as failed.
    pub const POSTED: &str = "channels/posted";
    pub const SCHEDULE: &str = "channels/schedule";
    pub const SENT: &str = "channels/sent";
    pub const SERIES: &str = "channels/series";
    /// Links to sign in, and the logins that they began.
    pub const SIGN_IN_LINK: &str = "channels/sign_in_link";
    pub const THREAD: &str = "channels/thread";
    pub const UPLOAD: &str = "channels/upload";
}

/// A payload that this version cannot read.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it was stored in another format version")]
    Version,
    #[error("it is damaged or from a later version (at byte {})", .0.column())]
    Json(#[from] serde_json::Error),
}

pub fn encode(value: &impl Serialize) -> Bytes {
    let mut payload = Vec::with_capacity(512);
    payload.push(VERSION);
    // These types have only string or number keys, and a vector cannot fail to be written to.
    if let Err(error) = serde_json::to_writer(&mut payload, value) {
        tracing::error!("cannot encode a value for the store: {error}");
    }
    payload.into()
}

pub fn decode<T: DeserializeOwned>(payload: &[u8]) -> Result<T, Unreadable> {
    match payload {
        [VERSION, json @ ..] => Ok(serde_json::from_slice(json)?),
        _ => Err(Unreadable::Version),
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// 16 hex digits that depend only on `parts`, and that nobody can steer by choosing them.
pub fn digest(parts: &[&str]) -> String {
    let mut context = aws_lc_rs::digest::Context::new(&aws_lc_rs::digest::SHA256);
    for part in parts {
        context.update(&(part.len() as u64).to_le_bytes());
        context.update(part.as_bytes());
    }
    format!("{:016x}", context.finish().as_ref().iter().take(8).fold(0, |all, byte| all << 8 | u64::from(*byte)))
}

/// 16 hex digits that differ every time. Not for secrets.
pub fn unique() -> String {
    format!("{:016x}", fastrand::u64(..))
}

pub fn conversation_key(channel: &str, thread: &ThreadId) -> ConversationKey {
    ConversationKey { channel: channel.to_owned(), install: thread.install.clone(), thread: thread.name() }
}

pub fn key_at(address: &Address) -> ConversationKey {
    conversation_key(&format!("{}/{}", address.agent, address.channel), &address.thread.id)
}

pub fn conversation_id(key: &ConversationKey) -> ConversationId {
    let (agent, channel) = key.channel.split_once('/').unwrap_or_default();
    ConversationId {
        agent: agent.to_owned(),
        channel: channel.to_owned(),
        install: key.install.clone(),
        thread: key.thread.clone(),
    }
}

/// A name that only this conversation gives to `name`.
pub fn scoped(key: &ConversationKey, name: &str) -> String {
    digest(&[&key.channel, &key.install, &key.thread, name])
}

/// A record that only this conversation can reach.
pub fn record_of(key: &ConversationKey, space: &str, name: &str) -> RecordKey {
    RecordKey::new(space, scoped(key, "") + name)
}

/// The record that lists a conversation among its channel's paused ones.
pub fn paused_record(key: &ConversationKey) -> RecordKey {
    RecordKey::new(space::PAUSED, format!("{}/{}/{}", key.channel, key.thread, scoped(key, "")))
}

/// The record that reserves a thread id that a resolver chose.
pub fn thread_record(agent: &str, thread_id: &str) -> RecordKey {
    RecordKey::new(space::THREAD, format!("{agent}/{thread_id}"))
}

/// A line of a transcript.
#[derive(Serialize, Deserialize)]
pub struct StoredLine {
    pub turn: String,
    pub item: Item,
}

/// Parked work, and the events that take it up again.
#[derive(Serialize, Deserialize)]
pub struct ParkedWork {
    pub parked: Parked,
    pub retry: Vec<Inbound>,
}

/// The key of the event at this place in the retry of parked work.
pub fn retry_key(id: &str, at: usize) -> String {
    format!("retry:{id}:{at}")
}
