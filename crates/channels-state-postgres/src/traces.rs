//! Traces and people as rows, and the searches.

use channels_core::state::{ConversationKey, Holdings, RecordKey, Revision, StateResult, Trace, TraceFilter, Traces};
use channels_core::{Result, Timestamp};
use postgres_types::ToSql;
use tokio_postgres::Row;

use crate::database::Database;
use crate::rows::{bigint, blob, bytes, conversation_id, key, number, optional_text, text};

#[derive(Debug, ToSql)]
#[postgres(name = "traces")]
pub struct TraceRow<'a> {
    conversation: Vec<u8>,
    number: i64,
    channel: &'a [u8],
    rank: i64,
    stored: i64,
    message: Option<&'a [u8]>,
    person: Option<&'a [u8]>,
    flagged: bool,
    payload: &'a [u8],
}

impl<'a> TraceRow<'a> {
    pub fn new(key: &'a ConversationKey, trace: &'a Trace) -> Self {
        Self {
            conversation: conversation_id(key),
            number: bigint(trace.number),
            channel: key.channel.as_bytes(),
            rank: bigint(trace.rank),
            stored: bigint(trace.stored.0),
            message: bytes(&trace.message),
            person: bytes(&trace.person),
            flagged: trace.flagged,
            payload: &trace.payload,
        }
    }
}

#[derive(Debug, ToSql)]
#[postgres(name = "revision")]
pub struct RevisionRow<'a> {
    number: i64,
    flagged: bool,
    payload: Option<&'a [u8]>,
}

impl<'a> RevisionRow<'a> {
    pub fn new((number, revision): &'a (u64, Option<Revision>)) -> Self {
        let (flagged, payload) = revision.as_ref().map(|new| (new.flagged, &new.payload[..])).unzip();
        Self { number: number.cast_signed(), flagged: flagged == Some(true), payload }
    }
}

#[derive(Debug, ToSql)]
#[postgres(name = "people")]
pub struct PersonRow<'a> {
    conversation: Vec<u8>,
    person: &'a [u8],
}

impl<'a> PersonRow<'a> {
    pub fn new(key: &ConversationKey, person: &'a str) -> Self {
        Self { conversation: conversation_id(key), person: person.as_bytes() }
    }
}

pub fn trace(row: &Row) -> Result<Trace> {
    Ok(Trace {
        number: number(row, "number")?,
        rank: number(row, "rank")?,
        stored: Timestamp(number(row, "stored")?),
        message: optional_text(row, "message")?,
        person: optional_text(row, "person")?,
        flagged: row.try_get("flagged")?,
        payload: blob(row, "payload")?.unwrap_or_default(),
    })
}

/// The highest value that is below `before`.
pub fn upto(before: u64) -> i64 {
    bigint(before.saturating_sub(1))
}

/// The first `$3` traces up to `$2` in an order, each with its conversation's names.
macro_rules! traces_where {
    ($condition:literal, $order:literal) => {
        concat!(
            "SELECT t.*, install, thread FROM (SELECT * FROM traces WHERE ",
            $condition,
            " AND ",
            $order,
            " <= $2 ORDER BY ",
            $order,
            " DESC LIMIT $3) t, LATERAL (SELECT install, thread FROM conversations WHERE id = conversation LIMIT 1) c
             ORDER BY ",
            $order,
            " DESC"
        )
    };
}

impl Database {
    pub async fn traces(
        &self,
        which: &Traces,
        before: u64,
        limit: usize,
    ) -> StateResult<Vec<(ConversationKey, Trace)>> {
        let (sql, name, message) = match which {
            Traces::Conversation(key) => (traces_where!("conversation = $1", "number"), conversation_id(key), None),
            Traces::Channel(channel, filter) => {
                let (sql, message) = match filter {
                    TraceFilter::All => (traces_where!("channel = $1", "rank"), None),
                    TraceFilter::Flagged => (traces_where!("channel = $1 AND flagged", "rank"), None),
                    TraceFilter::Message(id) => (
                        traces_where!(
                            "message IS NOT NULL AND sha256(sha256(channel) || message) = sha256(sha256($1) || $4)",
                            "rank"
                        ),
                        Some(id.as_bytes()),
                    ),
                };
                (sql, channel.clone().into_bytes(), message)
            }
        };
        let params: [&(dyn ToSql + Sync); 4] = [&name, &upto(before), &bigint(limit), &message];
        let read = |rows: Vec<Row>| rows.iter().map(|row| Ok((key(row)?, trace(row)?))).collect();
        self.call(sql, &params[..3 + usize::from(message.is_some())], 0, read).await
    }

    pub async fn active(&self, channel: &str, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, u64)>> {
        let sql = "SELECT channel, install, thread, active FROM conversations
                   WHERE channel = $1 AND active <= $2 ORDER BY active DESC LIMIT $3";
        let read = |rows: Vec<Row>| rows.iter().map(|row| Ok((key(row)?, number(row, "active")?))).collect();
        self.call(sql, &[&channel.as_bytes(), &upto(before), &bigint(limit)], 0, read).await
    }

    pub async fn holdings(&self, person: &str) -> StateResult<Holdings> {
        let sql = "SELECT channel, install, thread, NULL::bytea AS space, NULL::bytea AS name
                   FROM people, LATERAL (SELECT * FROM conversations WHERE id = conversation LIMIT 1) c
                   WHERE sha256(person) = sha256($1)
                   UNION ALL SELECT NULL, NULL, NULL, space, name FROM records
                   WHERE person IS NOT NULL AND sha256(person) = sha256($1) AND coalesce(expires > (SELECT clock()), true)";
        let read = |rows: Vec<Row>| {
            let mut holdings = Holdings::default();
            for row in &rows {
                match optional_text(row, "space")? {
                    Some(space) => holdings.records.push(RecordKey::new(space, text(row, "name")?)),
                    None => holdings.conversations.push(key(row)?),
                }
            }
            Ok(holdings)
        };
        self.call(sql, &[&person.as_bytes()], 0, read).await
    }
}
