//! Traces, and the tables that find them, the active conversations and the people.
//!
//! A turn writes its trace among its entries, on pages that it writes anyway. Each of the other tables would cost it
//! a page more, so they are brought up to date for many turns at once.

use std::ops::Neg;

use channels_core::state::{ConversationKey, Forget, Holdings, RecordKey, Revision, Trace, TraceFilter, Traces};
use channels_core::{InstallId, Timestamp};
use rusqlite::{OptionalExtension, Result, Row};

use crate::db::{Db, Sql, blob, columns, millis, timestamp};
use crate::entries::bound;

/// How many traces are indexed, or pruned, together.
const BATCH: usize = 256;

/// The id of the row that the traces which are not indexed come after.
pub const MARK: &str = "SELECT id FROM entries WHERE conversation = 0";

/// A trace's channel, rank, row and message.
type Place = (String, i64, i64, Option<String>);

/// The first columns of a query that [`trace`] reads.
macro_rules! select_trace {
    ($rest:literal) => {
        concat!("SELECT e.number, e.person, e.payload, e.rank, e.stored, e.flagged, e.message", $rest)
    };
}
pub(crate) use select_trace;

pub fn trace(row: &Row<'_>) -> Result<Trace> {
    Ok(Trace {
        number: row.get::<_, i64>(0)?.unsigned_abs(),
        person: row.get(1)?,
        payload: blob(row, 2)?.unwrap_or_default(),
        rank: row.get::<_, i64>(3)?.unsigned_abs(),
        stored: timestamp(row.get(4)?),
        flagged: row.get(5)?,
        message: row.get(6)?,
    })
}

fn key_at(row: &Row<'_>, first: usize) -> Result<ConversationKey> {
    Ok(ConversationKey {
        channel: row.get(first)?,
        install: InstallId(row.get(first + 1)?),
        thread: row.get(first + 2)?,
    })
}

/// The highest value that is below `before`.
fn upto(before: u64) -> i64 {
    bound(before.saturating_sub(1))
}

fn term(filter: &TraceFilter) -> String {
    match filter {
        TraceFilter::All => String::new(),
        TraceFilter::Flagged => "!".to_owned(),
        TraceFilter::Message(id) => format!("#{id}"),
    }
}

impl Db {
    pub fn start_trace(&mut self, id: i64, trace: &Trace) -> Result<()> {
        self.sql.add_trace(id, trace)?;
        self.unindexed += 1;
        if self.unindexed < BATCH { Ok(()) } else { self.index() }
    }

    /// Indexes the traces that are not yet. It writes nothing if there are none.
    pub fn index(&mut self) -> Result<()> {
        self.unindexed = 0;
        let mark: i64 = self.sql.one(MARK, [], |row| row.get(0))?;
        let sql = "SELECT conversation, rank, person FROM entries WHERE id > ? AND log = 4";
        let new = self.sql.many(sql, [mark], usize::MAX, |row| <(i64, i64, Option<String>)>::try_from(row))?;
        for (id, rank, person) in &new {
            self.sql.run(
                "UPDATE conversations SET active = ?2 WHERE id = ?1 AND coalesce(active < ?2, TRUE)",
                [id, rank],
            )?;
            person.iter().try_for_each(|person| self.sql.add_person(*id, person))?;
        }
        if new.is_empty() { Ok(()) } else { self.sql.list_traces() }
    }

    pub fn revise(&mut self, id: i64, number: u64, revision: Option<&Revision>) -> Result<()> {
        let Ok(number) = i64::try_from(number).map(Neg::neg) else { return Ok(()) };
        let Some(Revision { flagged, payload }) = revision else {
            // Its rank and its person outlast it.
            self.index()?;
            return self.sql.remove_trace(id, number);
        };
        let sql = "UPDATE entries SET payload = ?, flagged = ?2 WHERE conversation = ? AND log = 4 AND number = ? AND flagged = ?";
        let update = |was: bool| self.sql.run(sql, (&payload[..], flagged, id, number, was));
        if update(*flagged)? > 0 || update(!flagged)? == 0 {
            return Ok(());
        }
        let Some((channel, rank, entry, _)) = self.sql.place(id, number)? else { return Ok(()) };
        let sql = match flagged {
            true => "INSERT OR IGNORE INTO listed VALUES (?, '!', ?, ?)",
            false => "DELETE FROM listed WHERE channel = ? AND term = '!' AND rank = ? AND entry = ?",
        };
        self.sql.run(sql, (channel, rank, entry)).map(drop)
    }

    pub fn forget(&mut self, id: i64, forget: &Forget) -> Result<()> {
        self.index()?;
        self.has_forgotten = true;
        let person = if let Forget::Person(person) = forget { Some(person) } else { None };
        let sql = "DELETE FROM people WHERE conversation = ?1 AND coalesce(person = ?2, TRUE) AND person NOT IN
                   (SELECT person FROM entries WHERE conversation = ?1 AND log = 2 AND person IS NOT NULL)";
        self.sql.run(sql, (id, person))?;
        if person.is_none() {
            let sql = "UPDATE conversations SET state = NULL,
                       active = iif(EXISTS (SELECT 1 FROM entries WHERE conversation = ?1 AND log = 4), active, NULL)
                       WHERE id = ?1";
            self.sql.run(sql, [id])?;
        }
        Ok(())
    }

    /// Removes one batch, and says whether there was anything to remove.
    pub fn prune_traces(&mut self, channel: &str, before: u64, now: Timestamp) -> Result<bool> {
        self.index()?;
        let sql = "SELECT conversation, number FROM listed CROSS JOIN entries ON id = entry
                   WHERE channel = ? AND term = '' AND listed.rank <= ?";
        let old = self.sql.many(sql, (channel, upto(before)), BATCH, |row| <(i64, i64)>::try_from(row))?;
        for &(id, number) in &old {
            self.sql.remove_trace(id, number)?;
            let sql = "UPDATE conversations SET vacant_since = ?1 WHERE id = ?2 AND state IS NULL AND NOT followed
                       AND due IS NULL AND NOT EXISTS (SELECT 1 FROM entries WHERE conversation = ?2)";
            self.sql.run(sql, [millis(now), id])?;
        }
        Ok(!old.is_empty())
    }
}

impl Sql {
    pub fn add_trace(&self, id: i64, trace: &Trace) -> Result<()> {
        let sql = "INSERT INTO entries (conversation, log, number, person, rank, stored, flagged, message, payload)
                   VALUES (?, 4, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
        let Trace { number, rank, stored, message, person, flagged, payload } = trace;
        self.run(sql, (id, -bound(*number), person, bound(*rank), millis(*stored), flagged, message, &payload[..]))
            .map(drop)
    }

    pub fn add_person(&self, id: i64, person: &str) -> Result<()> {
        self.run("INSERT OR IGNORE INTO people VALUES (?, ?)", (id, person)).map(drop)
    }

    /// Puts the traces after the mark in `listed`, and the mark after them.
    pub fn list_traces(&self) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO listed
                   SELECT channel, CASE column1 WHEN 0 THEN '' WHEN 1 THEN '!' ELSE '#' || message END, rank, e.id
                   FROM entries e CROSS JOIN conversations c ON c.id = conversation CROSS JOIN (VALUES (0), (1), (2))
                   WHERE e.id > (SELECT id FROM entries WHERE conversation = 0) AND log = 4
                   AND CASE column1 WHEN 0 THEN TRUE WHEN 1 THEN flagged ELSE message IS NOT NULL END";
        self.run(sql, [])?;
        self.run("UPDATE entries SET id = (SELECT max(id) + 1 FROM entries) WHERE conversation = 0", []).map(drop)
    }

    /// `number` is as its row has it, here and below.
    fn place(&self, id: i64, number: i64) -> Result<Option<Place>> {
        let sql = "SELECT channel, rank, e.id, message FROM entries e CROSS JOIN conversations c ON c.id = conversation
                   WHERE conversation = ? AND log = 4 AND number = ?";
        self.one(sql, [id, number], |row| row.try_into()).optional()
    }

    fn remove_trace(&self, id: i64, number: i64) -> Result<()> {
        let Some((channel, rank, entry, message)) = self.place(id, number)? else { return Ok(()) };
        for filter in [TraceFilter::All, TraceFilter::Flagged].into_iter().chain(message.map(TraceFilter::Message)) {
            let sql = "DELETE FROM listed WHERE channel = ? AND term = ? AND rank = ? AND entry = ?";
            self.run(sql, (&channel, term(&filter), rank, entry))?;
        }
        self.run("DELETE FROM entries WHERE id = ?", [entry]).map(drop)
    }

    pub fn traces(&self, which: &Traces, before: u64, limit: usize) -> Result<Vec<(ConversationKey, Trace)>> {
        match which {
            Traces::Conversation(key) => {
                let sql = select_trace!(
                    " FROM conversations c CROSS JOIN entries e ON conversation = c.id
                     WHERE channel = ? AND install = ? AND thread = ? AND log = 4 AND number >= ? ORDER BY number"
                );
                let (channel, install, thread) = columns(key);
                self.many(sql, (channel, install, thread, -upto(before)), limit, |row| Ok((key.clone(), trace(row)?)))
            }
            Traces::Channel(channel, filter) => {
                let sql = select_trace!(
                    ", c.channel, install, thread
                     FROM listed l CROSS JOIN entries e ON e.id = entry CROSS JOIN conversations c ON c.id = conversation
                     WHERE l.channel = ? AND term = ? AND l.rank <= ? ORDER BY l.rank DESC"
                );
                self.many(sql, (channel, term(filter), upto(before)), limit, |row| Ok((key_at(row, 7)?, trace(row)?)))
            }
        }
    }

    pub fn active(&self, channel: &str, before: u64, limit: usize) -> Result<Vec<(ConversationKey, u64)>> {
        let sql = "SELECT channel, install, thread, active FROM conversations
                   WHERE channel = ? AND active <= ? ORDER BY active DESC";
        self.many(sql, (channel, upto(before)), limit, |row| {
            Ok((key_at(row, 0)?, row.get::<_, i64>(3)?.unsigned_abs()))
        })
    }

    pub fn holdings(&self, person: &str, now: Timestamp) -> Result<Holdings> {
        let sql = "SELECT channel, install, thread FROM people CROSS JOIN conversations ON id = conversation WHERE person = ?";
        let conversations = self.many(sql, [person], usize::MAX, |row| key_at(row, 0))?;
        let sql = "SELECT space, name FROM records WHERE person = ? AND coalesce(expires > ?, TRUE)";
        let key = |row: &Row<'_>| Ok(RecordKey { space: row.get(0)?, name: row.get(1)? });
        Ok(Holdings { conversations, records: self.many(sql, (person, millis(now)), usize::MAX, key)? })
    }
}
