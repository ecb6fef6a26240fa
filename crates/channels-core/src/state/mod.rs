//! What a store implements.
//!
//! A store is storage only: it never reads a payload and holds no policy. It keeps
//!
//! - **conversations**, each with a state blob, a `followed` flag, a due time, a lease and four numbered [`Log`]s;
//! - **traces**, one for each event of a conversation. The highest rank that one of them has had is the
//!   conversation's **activity**, and those whose events they were are its **people**. Both outlast the traces;
//! - **dedupe keys**, per channel and install, which expire;
//! - **records**, a key-value corner for approvals, parked work, files, cursors and tokens.
//!
//! A conversation in use changes only in [`StateAdapter::accept`] and [`StateAdapter::commit`]. Every method that
//! writes, but for `import` and pruning, is atomic and returns only when the write is durable. Lease times need not be
//! durable.

mod bus;
mod changes;
mod clock;
mod item;
mod record;
mod trace;

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;

pub use bus::LocalBus;
pub use changes::{Accepted, Changes, Committed, Entry, Incoming, Log, Release, Span};
pub use clock::ServerClock;
pub use item::{Conversation, Dedupe, Item};
pub use record::{Expect, Record, RecordKey};
pub use trace::{Forget, Holdings, NewTrace, Revision, Trace, TraceFilter, Traces};

use crate::{InstallId, Timestamp};

/// The result of a call to a store.
pub type StateResult<T> = Result<T, StateError>;

/// All that a store holds. It is complete only if it ends without an error, and it outlives the store's handle.
pub type Export = BoxStream<'static, StateResult<Item>>;

/// Why a store could not do something.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// The conversation has been leased again, or this lease was released. Nothing was changed.
    #[error("the lease has moved on")]
    LeaseLost,
    /// The store is down or full. The write may or may not have happened. The text holds no password.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
}

/// Names a conversation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConversationKey {
    /// The agent and its channel.
    pub channel: String,
    /// The install.
    pub install: InstallId,
    /// The thread.
    pub thread: String,
}

/// The right to change a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lease {
    /// The conversation.
    pub key: ConversationKey,
    /// Different for every lease that the conversation has ever had. A lease that has run out still works until it is
    /// released or another is given for the same conversation or lock. While it works the conversation counts as
    /// leased: an event changes neither its lock nor the time at which the lease runs out.
    pub number: u64,
}

/// A leased conversation, with what is needed to start on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Work {
    /// The lease.
    pub lease: Lease,
    /// Whether the last lease ended without being released.
    pub interrupted: bool,
    /// The `followed` flag.
    pub followed: bool,
    /// The last committed state.
    pub state: Option<Bytes>,
    /// The oldest [`Work::INBOX_PAGE`] entries of the inbox.
    pub inbox: Vec<Entry>,
    /// The number of the newest event that the inbox has ever held, or 0.
    pub last_event: u64,
    /// The whole outbox.
    pub outbox: Vec<Entry>,
}

impl Work {
    /// How many inbox entries come with a lease.
    pub const INBOX_PAGE: usize = 64;
}

/// What [`StateAdapter::claim`] found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claimed {
    /// The conversations that it leased, those due longest first.
    pub work: Vec<Work>,
    /// The earliest future time at which a conversation in these channels falls due or a lease runs out.
    pub next_due: Option<Timestamp>,
}

/// A store.
#[async_trait]
pub trait StateAdapter: Send + Sync + 'static {
    /// The clock that leases, due times and expiries go by.
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    /// Whether only one server at a time can have it open, so that a socket or poller needs no lease.
    fn is_exclusive(&self) -> bool {
        false
    }

    /// Takes events in order and gives one answer for each. A stored event gets the next number in its
    /// conversation's inbox (from 1), makes the conversation due now unless it was due earlier, and writes its dedupe
    /// key and its trace; any other answer writes nothing. A conversation is created by its first event.
    ///
    /// Each event sees the effects of those before it, so a [`Work`] leaves out later events of the same batch. Once
    /// a conversation has been pruned, its numbers start from 1 again.
    async fn accept(&self, events: Vec<Incoming>) -> StateResult<Vec<Accepted>>;

    /// Leases up to `limit` conversations of these channels for `ttl`: those that are due or whose lease has run
    /// out, and whose lock nobody holds. When there are none it writes nothing.
    async fn claim(&self, channels: &[String], limit: usize, ttl: Duration) -> StateResult<Claimed>;

    /// Extends leases to `ttl` from now, and says of each whether it is still held.
    async fn renew(&self, leases: &[Lease], ttl: Duration) -> StateResult<Vec<bool>>;

    /// Applies all of `changes` or none. Repeating a commit that did not release does no harm.
    async fn commit(&self, lease: &Lease, changes: Changes) -> StateResult<Committed>;

    /// Entries of a log, oldest first. It needs no lease, and costs the same however long the log is.
    async fn read(&self, key: &ConversationKey, log: Log, span: Span) -> StateResult<Vec<Entry>>;

    /// A conversation's last committed state. It needs no lease.
    async fn state(&self, key: &ConversationKey) -> StateResult<Option<Bytes>>;

    /// A record, unless it has expired.
    async fn get(&self, key: &RecordKey) -> StateResult<Option<Record>>;

    /// Writes or deletes a record if its value is as expected. Returns whether it was.
    async fn put(&self, key: &RecordKey, record: Option<Record>, expect: Expect) -> StateResult<bool>;

    /// Up to `limit` live records of a space, in the byte order of their names, starting after `after`.
    async fn list(&self, space: &str, after: Option<&str>, limit: usize) -> StateResult<Vec<(String, Record)>>;

    /// Up to `limit` traces whose rank or number is below `before`, the highest first. It costs the same however many
    /// the store holds.
    async fn traces(&self, which: Traces, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, Trace)>>;

    /// Up to `limit` conversations of a channel whose activity is below `before`, each with it, the highest first. It
    /// costs the same however many the store holds.
    async fn active(&self, channel: &str, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, u64)>>;

    /// Where a person's data is. It costs the same however much others have.
    async fn holdings(&self, person: &str) -> StateResult<Holdings>;

    /// Removes a channel's traces whose rank is below `before`. It must not hold up other calls for long.
    async fn prune_traces(&self, channel: &str, before: u64) -> StateResult<()>;

    /// Removes what has expired: dedupe keys, records, and conversations that have been idle for an hour and hold
    /// nothing (no state, entry, trace, due time, lease or `followed` flag). It must not hold up other calls for long.
    async fn prune(&self) -> StateResult<()>;

    /// Streams everything that has not expired, in bounded memory, while other calls go on. It is one snapshot if the
    /// store can give one; at the least, each conversation is whole and as of one moment. A conversation comes before
    /// its entries, traces and people, and one that is leased comes out as due and interrupted.
    async fn export(&self) -> StateResult<Export>;

    /// Writes the next items of an export, in their order, into a store that began empty and that no server uses yet.
    /// An item whose conversation has not come is an error. A batch that fails may be partly written, and repeating
    /// a batch does no harm.
    async fn import(&self, items: Vec<Item>) -> StateResult<()>;

    /// Tells the subscribers of a topic, on every instance and in order. It never waits, and a message may be lost.
    fn publish(&self, topic: &str, message: Bytes);

    /// What is published on a topic from now on.
    async fn subscribe(&self, topic: &str) -> StateResult<BoxStream<'static, Bytes>>;
}
