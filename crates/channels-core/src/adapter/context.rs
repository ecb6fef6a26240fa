use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;

use super::Refusal;
use super::transcript::Transcripts;
use crate::state::StateError;
use crate::{Author, Event, ThreadRef};

/// An adapter's handle to the runtime. Keep it from [`super::Adapter::start`].
pub type AdapterCx = Arc<dyn AdapterHost>;

/// What the runtime does for one channel. Nothing here reaches another channel's state.
#[async_trait]
pub trait AdapterHost: Send + Sync {
    /// The name that the bot goes by.
    fn user_name(&self) -> &str;

    /// The channel's path prefix, `/api/agents/<agent>/channels/<name>`.
    fn prefix(&self) -> &str;

    /// The URL at which platforms reach the server, with no trailing slash, if the user gave one.
    fn public_url(&self) -> Option<&str>;

    /// Whether [`super::Listener::listen`] will be called.
    fn gateway(&self) -> bool;

    /// The entries of the channel's `allow` list, for a platform that must be told where to look. The runtime
    /// enforces the list itself.
    fn allowed(&self) -> &[String] {
        &[]
    }

    /// Whether `allow` lets this person in, for what an adapter must decide itself, such as whether to take an invite.
    fn permits(&self, _author: &Author, _thread: &ThreadRef) -> bool {
        true
    }

    /// The agent's `retention`, for an adapter that keeps what people wrote.
    fn retention(&self) -> Option<Duration> {
        None
    }

    /// The time by the store's clock, which instances agree on.
    fn now(&self) -> crate::Timestamp {
        crate::Timestamp::now()
    }

    /// Stores events that came by socket or poll. After `Ok` they may be acknowledged. It fails only for all
    /// threads alike, as when the store is down, so one full thread holds up no other.
    async fn accept(&self, events: Vec<Event>) -> Result<(), Refusal>;

    /// Reports that the listener's connection works.
    fn connected(&self);

    /// Reads a cursor, a token or the like.
    async fn get(&self, key: &str) -> Result<Option<Bytes>, StateError>;

    /// Writes a value durably, or deletes it.
    async fn set(&self, key: &str, value: Option<Bytes>, ttl: Option<Duration>) -> Result<(), StateError>;

    /// Like [`AdapterHost::set`], but only if the value is now `expected`. Returns whether it was.
    async fn swap(
        &self,
        key: &str,
        expected: Option<Bytes>,
        value: Option<Bytes>,
        ttl: Option<Duration>,
    ) -> Result<bool, StateError>;

    /// The transcripts, for a channel whose delivery is [`super::Delivery::Tailed`].
    fn transcripts(&self) -> Option<&dyn Transcripts>;
}
