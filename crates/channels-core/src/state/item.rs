use bytes::Bytes;

use super::{ConversationKey, Entry, Log, Record, RecordKey, Trace};
use crate::{InstallId, Timestamp};

/// One piece of a store's content, on its way to a backup or to another store.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// A conversation. It comes before its entries, traces and people.
    Conversation(Conversation),
    /// An entry of one of a conversation's logs, the inbox included.
    Entry(ConversationKey, Log, Entry),
    /// One of a conversation's traces.
    Trace(ConversationKey, Trace),
    /// One of a conversation's people.
    Person(ConversationKey, String),
    /// A dedupe key.
    Dedupe(Dedupe),
    /// A record.
    Record(RecordKey, Record),
}

/// A conversation without its logs and its lease.
#[derive(Clone, Debug, PartialEq)]
pub struct Conversation {
    /// Its name.
    pub key: ConversationKey,
    /// The last committed state.
    pub state: Option<Bytes>,
    /// The `followed` flag.
    pub followed: bool,
    /// See [`super::Incoming::lock`].
    pub lock: Option<String>,
    /// When it is next due. `Timestamp(0)` if it is interrupted.
    pub due: Option<Timestamp>,
    /// Whether its last lease has not been released. It is then due at once, and its next
    /// [`Work`](super::Work) is interrupted.
    pub interrupted: bool,
    /// The number of the newest event that the inbox has ever held.
    pub last_event: u64,
    /// Its activity: the highest rank that one of its traces has had.
    pub active: Option<u64>,
}

/// The memory that an event has been taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dedupe {
    /// The agent and its channel.
    pub channel: String,
    /// The install.
    pub install: InstallId,
    /// See [`super::Incoming::dedupe_key`].
    pub key: String,
    /// From this time on it counts as absent.
    pub expires: Timestamp,
}

impl Item {
    /// Roughly how many bytes it takes, for those who gather items into batches.
    pub fn size(&self) -> usize {
        256 + match self {
            Self::Conversation(conversation) => conversation.state.as_ref().map_or(0, Bytes::len),
            Self::Entry(_, _, entry) => entry.payload.len(),
            Self::Trace(_, trace) => trace.payload.len(),
            Self::Person(_, person) => person.len(),
            Self::Dedupe(dedupe) => dedupe.key.len(),
            Self::Record(_, record) => record.value.len(),
        }
    }
}
