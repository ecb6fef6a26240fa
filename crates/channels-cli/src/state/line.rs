//! The lines of an export. Every later release must read what this one writes.

use base64::prelude::{BASE64_STANDARD, Engine};
use channels_agent::state::{Conversation, ConversationKey, Dedupe, Entry, Item, Log, Record, RecordKey, Trace};
use channels_agent::{Bytes, InstallId, Timestamp};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The version of the format.
pub const VERSION: u64 = 1;

/// The first line. It takes unknown fields, so that a newer file is known as one.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub channels_state: u64,
}

/// Any other line. Times are milliseconds since the Unix epoch.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Line {
    Conversation {
        #[serde(with = "Key")]
        key: ConversationKey,
        followed: bool,
        lock: Option<String>,
        due: Option<u64>,
        interrupted: bool,
        last_event: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        active: Option<u64>,
        state: Option<Base64>,
    },
    Entry {
        #[serde(with = "Key")]
        key: ConversationKey,
        #[serde(with = "LogName")]
        log: Log,
        number: u64,
        person: Option<String>,
        payload: Base64,
    },
    Trace {
        #[serde(with = "Key")]
        key: ConversationKey,
        number: u64,
        rank: u64,
        stored: u64,
        message: Option<String>,
        person: Option<String>,
        flagged: bool,
        payload: Base64,
    },
    Person {
        #[serde(with = "Key")]
        key: ConversationKey,
        person: String,
    },
    Dedupe {
        channel: String,
        install: InstallId,
        key: String,
        expires: u64,
    },
    Record {
        space: String,
        name: String,
        expires: Option<u64>,
        owner: Option<String>,
        person: Option<String>,
        value: Base64,
    },
    /// The last line, with the count of those between it and the header.
    End {
        items: u64,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ConversationKey", deny_unknown_fields)]
struct Key {
    channel: String,
    install: InstallId,
    thread: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Log", rename_all = "snake_case")]
enum LogName {
    Inbox,
    Memory,
    Outbox,
    Transcript,
}

pub struct Base64(Bytes);

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?.into()))
    }
}

impl From<Item> for Line {
    fn from(item: Item) -> Self {
        match item {
            Item::Conversation(Conversation { key, state, followed, lock, due, interrupted, last_event, active }) => {
                let (due, state) = (due.map(|due| due.0), state.map(Base64));
                Self::Conversation { key, followed, lock, due, interrupted, last_event, active, state }
            }
            Item::Entry(key, log, Entry { number, person, payload }) => {
                Self::Entry { key, log, number, person, payload: Base64(payload) }
            }
            Item::Trace(key, Trace { number, rank, stored, message, person, flagged, payload }) => {
                Self::Trace { key, number, rank, stored: stored.0, message, person, flagged, payload: Base64(payload) }
            }
            Item::Person(key, person) => Self::Person { key, person },
            Item::Dedupe(Dedupe { channel, install, key, expires }) => {
                Self::Dedupe { channel, install, key, expires: expires.0 }
            }
            Item::Record(RecordKey { space, name }, Record { value, expires, owner, person }) => {
                Self::Record { space, name, expires: expires.map(|time| time.0), owner, person, value: Base64(value) }
            }
        }
    }
}

impl TryFrom<Line> for Item {
    type Error = &'static str;

    fn try_from(line: Line) -> Result<Self, Self::Error> {
        const MOST: u64 = i64::MAX as u64;
        Ok(match line {
            Line::Conversation {
                key,
                followed,
                lock,
                due,
                interrupted,
                last_event: last_event @ ..MOST,
                active: active @ (None | Some(1..=MOST)),
                state,
            } => {
                let (due, state) = (due.map(Timestamp), state.map(|state| state.0));
                Self::Conversation(Conversation { key, state, followed, lock, due, interrupted, last_event, active })
            }
            Line::Entry { key, log, number: number @ 1..=MOST, person, payload } => {
                Self::Entry(key, log, Entry { number, person, payload: payload.0 })
            }
            Line::Trace {
                key,
                number: number @ 1..=MOST,
                rank: rank @ 1..=MOST,
                stored,
                message,
                person,
                flagged,
                payload,
            } => Self::Trace(
                key,
                Trace { number, rank, stored: Timestamp(stored), message, person, flagged, payload: payload.0 },
            ),
            Line::Person { key, person } => Self::Person(key, person),
            Line::Conversation { .. } | Line::Entry { .. } | Line::Trace { .. } => {
                return Err("a number is out of range");
            }
            Line::Dedupe { channel, install, key, expires } => {
                Self::Dedupe(Dedupe { channel, install, key, expires: Timestamp(expires) })
            }
            Line::Record { space, name, expires, owner, person, value } => {
                let record = Record { value: value.0, expires: expires.map(Timestamp), owner, person };
                Self::Record(RecordKey { space, name }, record)
            }
            Line::End { .. } => return Err("the end marker counts a different number of lines"),
        })
    }
}
