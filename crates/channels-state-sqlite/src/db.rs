//! The open database, and what every query shares.

use channels_core::state::ConversationKey;
use channels_core::{Bytes, Timestamp};
use rusqlite::{Connection, OptionalExtension, Params, Result, Row};

use crate::leases::Leases;

/// All that the writer thread owns.
pub struct Db {
    pub sql: Sql,
    pub leases: Leases,
    /// About how many traces are not indexed yet.
    pub unindexed: usize,
    /// Whether the write-ahead log may hold something that was to be forgotten.
    pub has_forgotten: bool,
}

/// A connection whose statements are prepared once.
pub struct Sql(pub Connection);

impl Sql {
    /// Returns how many rows changed.
    pub fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.0.prepare_cached(sql)?.execute(params)
    }

    pub fn one<T>(&self, sql: &str, params: impl Params, read: impl FnOnce(&Row<'_>) -> Result<T>) -> Result<T> {
        self.0.prepare_cached(sql)?.query_row(params, read)
    }

    /// Stops stepping after `limit` rows, so the rest cost nothing.
    pub fn many<T>(
        &self,
        sql: &str,
        params: impl Params,
        limit: usize,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0.prepare_cached(sql)?.query_map(params, read)?.take(limit).collect()
    }

    pub fn state(&self, key: &ConversationKey) -> Result<Option<Bytes>> {
        let sql = "SELECT state FROM conversations WHERE channel = ? AND install = ? AND thread = ?";
        Ok(self.one(sql, columns(key), |row| blob(row, 0)).optional()?.flatten())
    }
}

pub fn columns(key: &ConversationKey) -> (&str, &str, &str) {
    (&key.channel, &key.install, &key.thread)
}

pub fn blob(row: &Row<'_>, column: usize) -> Result<Option<Bytes>> {
    Ok(row.get::<_, Option<Vec<u8>>>(column)?.map(Bytes::from))
}

/// A time as a column holds it.
pub fn millis(time: Timestamp) -> i64 {
    i64::try_from(time.0).unwrap_or(i64::MAX)
}

pub fn timestamp(millis: i64) -> Timestamp {
    Timestamp(u64::try_from(millis).unwrap_or(0))
}
