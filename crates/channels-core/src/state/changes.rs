use std::time::Duration;

use bytes::Bytes;

use super::{ConversationKey, Forget, NewTrace, Record, RecordKey, Revision, Work};
use crate::Timestamp;

/// A conversation's logs. The store numbers the inbox; the leaseholder numbers the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Log {
    /// Events that are not handled yet.
    Inbox,
    /// What the model remembers.
    Memory,
    /// Sends that are not settled yet.
    Outbox,
    /// What a tailed channel shows.
    Transcript,
}

/// An entry of a log.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Its place in the log, from 1 to `i64::MAX`.
    pub number: u64,
    /// Whose data it is.
    pub person: Option<String>,
    /// Its content.
    pub payload: Bytes,
}

/// Which entries to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// The first `limit` with a number above `number`.
    After {
        /// The bound, which is left out.
        number: u64,
        /// How many at most. May be `usize::MAX`.
        limit: usize,
    },
    /// The last `limit` with a number below `number`.
    Before {
        /// The bound, which is left out. May be `u64::MAX`.
        number: u64,
        /// How many at most.
        limit: usize,
    },
}

/// An event to store.
#[derive(Clone, Debug, PartialEq)]
pub struct Incoming {
    /// Its conversation.
    pub key: ConversationKey,
    /// Conversations of one channel and install with the same lock are never leased together. It replaces the
    /// conversation's earlier lock unless the conversation is leased.
    pub lock: Option<String>,
    /// Drop the event if this was seen in the same channel and install.
    pub dedupe_key: String,
    /// How long to remember that.
    pub dedupe_ttl: Duration,
    /// Drop the event unless the conversation is followed.
    pub only_if_followed: bool,
    /// Mark the conversation followed.
    pub follow: bool,
    /// Refuse the event if the inbox already holds this many.
    pub max_pending: usize,
    /// Also lease the conversation for this long if it can be, which saves a write.
    pub lease_for: Option<Duration>,
    /// Whose event it is.
    pub person: Option<String>,
    /// The event.
    pub payload: Bytes,
    /// Its trace, which also makes `person` one of the conversation's people.
    pub trace: Option<NewTrace>,
}

/// What became of an [`Incoming`]. The checks are made in this order.
#[derive(Clone, Debug, PartialEq)]
pub enum Accepted {
    /// Its dedupe key was known.
    Duplicate,
    /// Its conversation is not followed.
    NotFollowed,
    /// Its inbox is full.
    Full,
    /// It is stored, and someone else holds or will claim the conversation.
    Stored,
    /// It is stored, and the caller now holds the conversation.
    Leased(Box<Work>),
}

/// One atomic change to a conversation. The fields are applied in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    /// The new state.
    pub state: Option<Bytes>,
    /// The new `followed` flag. It is not cleared while the inbox holds an event newer than `seen`, which may have
    /// set it.
    pub followed: Option<bool>,
    /// Entries to write, replacing any with the same number. Never for the inbox.
    pub append: Vec<(Log, Entry)>,
    /// Entries to remove. Those that are not there are passed over.
    pub remove: Vec<(Log, u64)>,
    /// Traces to revise or remove, by number. Those that are not there are passed over.
    pub traces: Vec<(u64, Option<Revision>)>,
    /// People whose data it holds although they have sent it no event.
    pub people: Vec<String>,
    /// What it is to forget.
    pub forget: Option<Forget>,
    /// Records to write or delete.
    pub records: Vec<(RecordKey, Option<Record>)>,
    /// Events for other conversations, taken as by `accept` but never leased.
    pub forward: Vec<Incoming>,
    /// The number of the newest event that the holder knows of.
    pub seen: u64,
    /// Gives up the lease, unless the inbox holds an event newer than `seen`.
    pub release: Option<Release>,
}

/// The end of a lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    /// When the conversation is next due. `None`: not until its next event.
    pub due: Option<Timestamp>,
}

/// What a commit found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Committed {
    /// Whether the lease was given up.
    pub released: bool,
    /// The number of the newest event that the inbox has ever held.
    pub last_event: u64,
}
