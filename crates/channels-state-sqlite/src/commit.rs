//! Changing a leased conversation.

use channels_core::Timestamp;
use channels_core::state::{Changes, Committed, Lease, Log};
use rusqlite::{Error, Result};

use crate::db::{Db, millis};

impl Db {
    /// `None` if the lease no longer works.
    pub fn commit(&mut self, lease: &Lease, changes: &Changes, now: Timestamp) -> Result<Option<Committed>> {
        let Some(id) = self.leases.check(lease) else { return Ok(None) };
        let keep_followed = changes.followed == Some(false) && self.sql.has_event_after(id, changes.seen)?;
        let followed = changes.followed.filter(|_| !keep_followed);
        for (log, entry) in &changes.append {
            if *log == Log::Inbox || !(1..=i64::MAX as u64).contains(&entry.number) {
                let why = format!("entry {} cannot be appended to the {log:?} log", entry.number);
                return Err(Error::ToSqlConversionFailure(why.into()));
            }
            self.sql.append(id, *log, entry)?;
        }
        let mut handled = 0_i64;
        for &(log, number) in &changes.remove {
            handled += i64::from(self.sql.remove(id, log, number)? && log == Log::Inbox);
        }
        if changes.state.is_some() || followed.is_some() || handled > 0 {
            let sql = "UPDATE conversations
                       SET state = coalesce(?, state), followed = coalesce(?, followed), pending = pending - ?
                       WHERE id = ?";
            self.sql.run(sql, (changes.state.as_deref(), followed, handled, id))?;
        }
        for (number, revision) in &changes.traces {
            self.revise(id, *number, revision.as_ref())?;
        }
        for person in &changes.people {
            self.sql.add_person(id, person)?;
        }
        if let Some(forget) = &changes.forget {
            self.forget(id, forget)?;
        }
        for (key, record) in &changes.records {
            self.sql.set(key, record.as_ref())?;
        }
        for event in &changes.forward {
            self.accept(event, None, now)?;
        }

        let sql = "SELECT last_event, state IS NULL AND NOT followed FROM conversations WHERE id = ?";
        let (last_event, is_bare) =
            self.sql.one(sql, [id], |row| Ok((row.get::<_, i64>(0)?.unsigned_abs(), row.get::<_, bool>(1)?)))?;
        let mut released = false;
        if let Some(release) = changes.release
            && (last_event <= changes.seen || !self.sql.has_event_after(id, changes.seen)?)
        {
            let is_vacant = is_bare && release.due.is_none() && !self.sql.has_entries(id)?;
            let sql = "UPDATE conversations SET due = ?, vacant_since = ? WHERE id = ?";
            self.sql.run(sql, (release.due.map(millis), is_vacant.then(|| millis(now)), id))?;
            self.leases.release(&lease.key);
            released = true;
        }
        Ok(Some(Committed { released, last_event }))
    }
}
