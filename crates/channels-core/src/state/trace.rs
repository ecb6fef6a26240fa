use bytes::Bytes;

use super::{ConversationKey, RecordKey};
use crate::Timestamp;

/// The start of an event's [`Trace`]. The store fills in the rest from the event.
#[derive(Clone, Debug, PartialEq)]
pub struct NewTrace {
    /// See [`Trace::rank`].
    pub rank: u64,
    /// See [`Trace::message`].
    pub message: Option<String>,
    /// See [`Trace::payload`].
    pub payload: Bytes,
}

/// A small note on what became of an event. It outlasts the event, and can be found across conversations.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// The event's number in the inbox.
    pub number: u64,
    /// Its place among all traces, from 1 to `i64::MAX`: a later event has a higher one. Two that share a rank are
    /// both kept, in either order.
    pub rank: u64,
    /// When the store took the event.
    pub stored: Timestamp,
    /// The platform's id of the message, to find it by.
    pub message: Option<String>,
    /// Whose event it is.
    pub person: Option<String>,
    /// Whether [`TraceFilter::Flagged`] finds it. It starts as false.
    pub flagged: bool,
    /// Its content.
    pub payload: Bytes,
}

/// The new content of a [`Trace`].
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    /// See [`Trace::flagged`].
    pub flagged: bool,
    /// See [`Trace::payload`].
    pub payload: Bytes,
}

/// Which traces to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Traces {
    /// Those of this channel, by rank.
    Channel(String, TraceFilter),
    /// Those of one conversation, by number.
    Conversation(ConversationKey),
}

/// Which of a channel's traces to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TraceFilter {
    /// All.
    All,
    /// Those that are flagged.
    Flagged,
    /// Those with this [`Trace::message`].
    Message(String),
}

/// What a conversation is to forget, once its holder has removed the entries and traces concerned. What was removed
/// must not linger where the store can help it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Forget {
    /// That this is one of its people, unless the inbox holds an event of theirs.
    Person(String),
    /// Its state; each of its people, as above; and its activity, unless it still has a trace.
    Everything,
}

/// Where a person's data is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holdings {
    /// The conversations that they are one of the people of, in any order.
    pub conversations: Vec<ConversationKey>,
    /// The live records that are theirs, in any order.
    pub records: Vec<RecordKey>,
}
