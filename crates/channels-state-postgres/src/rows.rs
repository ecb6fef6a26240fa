//! The contract's types as the database's rows, and back.

use std::time::Duration;

use aws_lc_rs::digest::{Context, SHA256};
use channels_core::state::{
    Accepted, Conversation, ConversationKey, Dedupe, Entry, Incoming, Lease, Log, Record, RecordKey, Work,
};
use channels_core::{Bytes, InstallId, Result, Timestamp};
use postgres_types::{FromSql, ToSql};
use tokio_postgres::Row;

/// Part of the format: a log's code is its place here.
const LOGS: [Log; 4] = [Log::Memory, Log::Transcript, Log::Inbox, Log::Outbox];

pub fn code(log: Log) -> i16 {
    LOGS.iter().take_while(|other| **other != log).count() as i16
}

/// Part of the format.
fn id(names: &[&str]) -> Vec<u8> {
    let mut hash = Context::new(&SHA256);
    for name in names {
        hash.update(&(name.len() as u64).to_be_bytes());
        hash.update(name.as_bytes());
    }
    hash.finish().as_ref().to_vec()
}

/// The id of something that is named within a conversation's channel and install.
fn id_beside(key: &ConversationKey, name: &str) -> Vec<u8> {
    id(&[&key.channel, &key.install, name])
}

pub fn conversation_id(key: &ConversationKey) -> Vec<u8> {
    id_beside(key, &key.thread)
}

pub fn record_id(key: &RecordKey) -> Vec<u8> {
    id(&[&key.space, &key.name])
}

pub fn bigint(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// Short enough to add to the time.
pub fn millis(duration: Duration) -> i64 {
    bigint(duration.as_millis()).min(i64::MAX / 2)
}

pub fn bytes(text: &Option<String>) -> Option<&[u8]> {
    text.as_deref().map(str::as_bytes)
}

#[derive(Debug, ToSql)]
#[postgres(name = "incoming")]
pub struct IncomingRow<'a> {
    id: Vec<u8>,
    channel: &'a [u8],
    install: &'a [u8],
    thread: &'a [u8],
    lock: Option<&'a [u8]>,
    lock_id: Option<Vec<u8>>,
    dedupe_id: Vec<u8>,
    dedupe_key: &'a [u8],
    dedupe_ttl: i64,
    only_if_followed: bool,
    follow: bool,
    max_pending: i64,
    lease_for: Option<i64>,
    person: Option<&'a [u8]>,
    payload: &'a [u8],
    rank: Option<i64>,
    message: Option<&'a [u8]>,
    trace: Option<&'a [u8]>,
}

impl<'a> IncomingRow<'a> {
    pub fn new(event: &'a Incoming) -> Self {
        let (key, trace) = (&event.key, event.trace.as_ref());
        Self {
            id: conversation_id(key),
            channel: key.channel.as_bytes(),
            install: key.install.as_bytes(),
            thread: key.thread.as_bytes(),
            lock: bytes(&event.lock),
            lock_id: event.lock.as_ref().map(|lock| id_beside(key, lock)),
            dedupe_id: id_beside(key, &event.dedupe_key),
            dedupe_key: event.dedupe_key.as_bytes(),
            dedupe_ttl: millis(event.dedupe_ttl),
            only_if_followed: event.only_if_followed,
            follow: event.follow,
            max_pending: bigint(event.max_pending),
            lease_for: event.lease_for.map(millis),
            person: bytes(&event.person),
            payload: &event.payload,
            rank: trace.map(|trace| bigint(trace.rank)),
            message: trace.and_then(|trace| bytes(&trace.message)),
            trace: trace.map(|trace| &trace.payload[..]),
        }
    }
}

#[derive(Debug, ToSql)]
#[postgres(name = "imported")]
pub struct ConversationRow<'a> {
    id: Vec<u8>,
    channel: &'a [u8],
    install: &'a [u8],
    thread: &'a [u8],
    lock: Option<&'a [u8]>,
    lock_id: Option<Vec<u8>>,
    followed: bool,
    last_event: i64,
    due: Option<i64>,
    unreleased: bool,
    state: Option<&'a [u8]>,
    active: Option<i64>,
}

impl<'a> ConversationRow<'a> {
    pub fn new(conversation: &'a Conversation) -> Self {
        let Conversation { key, state, followed, lock, due, interrupted, last_event, active } = conversation;
        Self {
            id: conversation_id(key),
            channel: key.channel.as_bytes(),
            install: key.install.as_bytes(),
            thread: key.thread.as_bytes(),
            lock: bytes(lock),
            lock_id: lock.as_ref().map(|lock| id_beside(key, lock)),
            followed: *followed,
            last_event: bigint(*last_event),
            due: if *interrupted { Some(0) } else { due.map(|due| bigint(due.0)) },
            unreleased: *interrupted,
            state: state.as_deref(),
            active: active.map(bigint),
        }
    }
}

#[derive(Debug, FromSql, ToSql)]
#[postgres(name = "entries")]
pub struct EntryRow {
    conversation: Vec<u8>,
    log: i16,
    number: i64,
    person: Option<Vec<u8>>,
    payload: Vec<u8>,
}

impl EntryRow {
    /// The database refuses a number that is out of range.
    pub fn new(conversation: Vec<u8>, log: Log, entry: &Entry) -> Self {
        let (number, person) = (entry.number.cast_signed(), entry.person.clone().map(String::into_bytes));
        Self { conversation, log: code(log), number, person, payload: entry.payload.to_vec() }
    }

    pub fn read(self) -> Result<(Log, Entry)> {
        let log = *LOGS.get(usize::try_from(self.log)?).ok_or("an entry belongs to no known log")?;
        let person = self.person.map(String::from_utf8).transpose()?;
        Ok((log, Entry { number: self.number.unsigned_abs(), person, payload: self.payload.into() }))
    }
}

#[derive(Debug, ToSql)]
#[postgres(name = "dedupe")]
pub struct DedupeRow<'a> {
    id: Vec<u8>,
    channel: &'a [u8],
    install: &'a [u8],
    key: &'a [u8],
    expires: i64,
}

impl<'a> DedupeRow<'a> {
    pub fn new(Dedupe { channel, install, key, expires }: &'a Dedupe) -> Self {
        let (id, expires) = (id(&[channel, install, key]), bigint(expires.0));
        Self { id, channel: channel.as_bytes(), install: install.as_bytes(), key: key.as_bytes(), expires }
    }
}

#[derive(Debug, ToSql)]
#[postgres(name = "records")]
pub struct RecordRow<'a> {
    id: Vec<u8>,
    space: &'a [u8],
    name: &'a [u8],
    expires: Option<i64>,
    owner: Option<&'a [u8]>,
    person: Option<&'a [u8]>,
    value: Option<&'a [u8]>,
}

impl<'a> RecordRow<'a> {
    pub fn new(key: &'a RecordKey, record: Option<&'a Record>) -> Self {
        Self {
            id: record_id(key),
            space: key.space.as_bytes(),
            name: key.name.as_bytes(),
            expires: record.and_then(|record| record.expires).map(|expires| bigint(expires.0)),
            owner: record.and_then(|record| bytes(&record.owner)),
            person: record.and_then(|record| bytes(&record.person)),
            value: record.map(|record| &record.value[..]),
        }
    }
}

pub fn text(row: &Row, column: &str) -> Result<String> {
    Ok(String::from_utf8(row.try_get(column)?)?)
}

pub fn optional_text(row: &Row, column: &str) -> Result<Option<String>> {
    Ok(row.try_get::<_, Option<Vec<u8>>>(column)?.map(String::from_utf8).transpose()?)
}

pub fn blob(row: &Row, column: &str) -> Result<Option<Bytes>> {
    Ok(row.try_get::<_, Option<Vec<u8>>>(column)?.map(Bytes::from))
}

pub fn number(row: &Row, column: &str) -> Result<u64> {
    Ok(row.try_get::<_, i64>(column)?.try_into()?)
}

pub fn time(row: &Row, column: &str) -> Result<Option<Timestamp>> {
    Ok(row.try_get::<_, Option<i64>>(column)?.map(u64::try_from).transpose()?.map(Timestamp))
}

pub fn key(row: &Row) -> Result<ConversationKey> {
    let install = InstallId(text(row, "install")?);
    Ok(ConversationKey { channel: text(row, "channel")?, install, thread: text(row, "thread")? })
}

/// A record with the given value, which may have come in several rows.
pub fn record(row: &Row, value: Vec<u8>) -> Result<Record> {
    let (owner, person) = (optional_text(row, "owner")?, optional_text(row, "person")?);
    Ok(Record { value: value.into(), expires: time(row, "expires")?, owner, person })
}

pub fn accepted(row: &Row) -> Result<Accepted> {
    Ok(match row.try_get("outcome")? {
        "duplicate" => Accepted::Duplicate,
        "not followed" => Accepted::NotFollowed,
        "full" => Accepted::Full,
        "stored" => Accepted::Stored,
        _ => Accepted::Leased(Box::new(work(row)?)),
    })
}

pub fn work(row: &Row) -> Result<Work> {
    let (mut inbox, mut outbox) = (Vec::new(), Vec::new());
    for entry in row.try_get::<_, Vec<EntryRow>>("entries")? {
        let (log, entry) = entry.read()?;
        if log == Log::Inbox { &mut inbox } else { &mut outbox }.push(entry);
    }
    Ok(Work {
        lease: Lease { key: key(row)?, number: number(row, "lease")? },
        interrupted: row.try_get("interrupted")?,
        followed: row.try_get("followed")?,
        state: blob(row, "state")?,
        inbox,
        last_event: number(row, "last_event")?,
        outbox,
    })
}
