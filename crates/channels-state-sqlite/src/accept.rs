//! Taking an event.

use std::time::Duration;

use channels_core::Timestamp;
use channels_core::state::{Accepted, Entry, Incoming, Log, NewTrace, Trace, Work};
use rusqlite::{OptionalExtension, Result};

use crate::db::{Db, Sql, blob, columns, millis};
use crate::leases::lock_key;

/// A conversation's row. The default is one that does not exist yet.
#[derive(Default)]
struct Found {
    id: Option<i64>,
    lock: Option<String>,
    followed: bool,
    last_event: i64,
    pending: i64,
    due: Option<i64>,
    state: Option<channels_core::Bytes>,
}

impl Sql {
    fn is_duplicate(&self, event: &Incoming, now: Timestamp) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM dedupe WHERE channel = ? AND install = ? AND key = ? AND expires > ?)";
        self.one(sql, (&event.key.channel, &*event.key.install, &event.dedupe_key, millis(now)), |row| row.get(0))
    }

    fn remember(&self, event: &Incoming, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO dedupe VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET expires = excluded.expires";
        let expires = millis(now + event.dedupe_ttl);
        self.run(sql, (&event.key.channel, &*event.key.install, &event.dedupe_key, expires)).map(drop)
    }

    fn find(&self, event: &Incoming) -> Result<Found> {
        let sql = "SELECT id, lock, followed, last_event, pending, due, state FROM conversations
                   WHERE channel = ? AND install = ? AND thread = ?";
        let found = self.one(sql, columns(&event.key), |row| {
            Ok(Found {
                id: row.get(0)?,
                lock: row.get(1)?,
                followed: row.get(2)?,
                last_event: row.get(3)?,
                pending: row.get(4)?,
                due: row.get(5)?,
                state: blob(row, 6)?,
            })
        });
        Ok(found.optional()?.unwrap_or_default())
    }

    /// Counts one more event in a conversation's row, and returns its id.
    fn count_event(&self, event: &Incoming, found: &Found, lock: Option<&str>, due: i64) -> Result<i64> {
        let Some(id) = found.id else {
            let sql = "INSERT INTO conversations (channel, install, thread, lock, followed, due, last_event, pending)
                       VALUES (?, ?, ?, ?, ?, ?, 1, 1)";
            let (channel, install, thread) = columns(&event.key);
            self.run(sql, (channel, install, thread, lock, event.follow, due))?;
            return Ok(self.0.last_insert_rowid());
        };
        let sql = "UPDATE conversations SET lock = ?, followed = followed OR ?, due = ?, last_event = last_event + 1,
                   pending = pending + 1, vacant_since = NULL WHERE id = ?";
        self.run(sql, (lock, event.follow, due, id))?;
        Ok(id)
    }
}

impl Db {
    /// `lease_for` stands in for the event's own, since a forwarded event is never leased.
    pub fn accept(&mut self, event: &Incoming, lease_for: Option<Duration>, now: Timestamp) -> Result<Accepted> {
        if self.sql.is_duplicate(event, now)? {
            return Ok(Accepted::Duplicate);
        }
        let found = self.sql.find(event)?;
        if event.only_if_followed && !found.followed {
            return Ok(Accepted::NotFollowed);
        }
        if found.pending.unsigned_abs() >= event.max_pending as u64 {
            return Ok(Accepted::Full);
        }

        let is_leased = self.leases.get(&event.key).is_some_and(|held| held.number.is_some());
        let lock = if is_leased { &found.lock } else { &event.lock };
        let lock_key = lock_key(&event.key, lock.clone());
        let lease_for = lease_for.filter(|_| self.leases.is_free(&event.key, lock_key.as_ref(), now));
        // A mark is negative, so an earlier one stays.
        let due = lease_for.map_or(found.due.unwrap_or(i64::MAX).min(millis(now)), |_| self.leases.mark());
        let id = self.sql.count_event(event, &found, lock.as_deref(), due)?;
        let last_event = found.last_event.unsigned_abs() + 1;
        let entry = Entry { number: last_event, person: event.person.clone(), payload: event.payload.clone() };
        if let Some(NewTrace { rank, message, payload }) = event.trace.clone() {
            let (number, person) = (last_event, event.person.clone());
            self.start_trace(id, &Trace { number, rank, stored: now, message, person, flagged: false, payload })?;
        }
        self.sql.append(id, Log::Inbox, &entry)?;
        self.sql.remember(event, now)?;

        let Some(ttl) = lease_for else {
            if !is_leased {
                self.leases.relock(&event.key, lock_key);
            }
            return Ok(Accepted::Stored);
        };
        Ok(Accepted::Leased(Box::new(Work {
            lease: self.leases.give(&event.key, id, lock_key, now + ttl),
            interrupted: found.due.is_some_and(i64::is_negative),
            followed: found.followed || event.follow,
            state: found.state,
            inbox: if found.pending == 0 {
                vec![entry]
            } else {
                self.sql.after(id, Log::Inbox, 0, Work::INBOX_PAGE)?
            },
            last_event,
            outbox: if found.id.is_none() { Vec::new() } else { self.sql.after(id, Log::Outbox, 0, usize::MAX)? },
        })))
    }
}
