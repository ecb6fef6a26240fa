//! Removing what has expired, a little at a time.

use std::time::Duration;

use channels_core::Timestamp;
use rusqlite::Result;

use crate::db::{Db, Sql, millis};

const IDLE: Duration = Duration::from_secs(3600);

/// How many rows of one table go in one batch.
const BATCH_ROWS: usize = 256;

/// Deleting a value reads all of its pages, so a batch of records stops at this many bytes.
const BATCH_BYTES: i64 = 4 << 20;

impl Sql {
    /// Removes one batch, and says whether there was anything to remove.
    pub fn prune(&self, now: Timestamp) -> Result<bool> {
        // Row by row: a statement that deletes several would first copy their pages into a journal of its own.
        let sql = "SELECT channel, install, key FROM dedupe WHERE expires <= ?";
        let keys = self.many(sql, [millis(now)], BATCH_ROWS, |row| <(String, String, String)>::try_from(row))?;
        for (channel, install, key) in &keys {
            self.run("DELETE FROM dedupe WHERE channel = ? AND install = ? AND key = ?", [channel, install, key])?;
        }

        let sql = "SELECT id FROM conversations WHERE vacant_since <= ?";
        let vacant = self.many(sql, [millis(now - IDLE)], BATCH_ROWS, |row| row.get::<_, i64>(0))?;
        for id in &vacant {
            self.run("DELETE FROM conversations WHERE id = ?", [id])?;
            self.run("DELETE FROM people WHERE conversation = ?", [id])?;
        }

        let sql = "SELECT id, length(value) FROM records WHERE expires <= ?";
        let records = self.many(sql, [millis(now)], BATCH_ROWS, |row| <(i64, i64)>::try_from(row))?;
        let mut bytes = 0;
        for (id, length) in &records {
            self.run("DELETE FROM records WHERE id = ?", [id])?;
            bytes += length;
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(!(keys.is_empty() && vacant.is_empty() && records.is_empty()))
    }
}

impl Db {
    /// Empties the write-ahead log if it may hold something forgotten. An export that is under way prevents that, and
    /// is not waited for.
    pub fn scrub_log(&mut self) -> Result<()> {
        if self.has_forgotten {
            let patience: u32 = self.sql.0.pragma_query_value(None, "busy_timeout", |row| row.get(0))?;
            self.sql.0.busy_timeout(Duration::ZERO)?;
            let is_busy = self.sql.one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
            self.sql.0.busy_timeout(Duration::from_millis(patience.into()))?;
            self.has_forgotten = is_busy?;
        }
        Ok(())
    }
}
