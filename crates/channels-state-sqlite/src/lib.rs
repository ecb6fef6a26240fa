//! The SQLite store for Channels: one file, for one server.
//!
//! ```no_run
//! # use channels_state_sqlite::SqliteState;
//! let state = SqliteState::open("channels.db")?;
//! # Ok::<(), channels_core::ConfigError>(())
//! ```
//!
//! # Guarantees
//!
//! - **A write that returns is on disk.** One thread commits whatever has queued since its last commit, with a
//!   write-ahead log and `synchronous=FULL`. If one operation of a group fails, the others are run again without it.
//! - **Nothing is written** for a duplicate, an event that is not followed or does not fit, a read, a renewal, a
//!   `put` whose expectation fails, or a claim that finds nothing. A search first indexes the latest traces.
//! - **What is deleted is overwritten** with zeros, and leaves the write-ahead log at the next pruning if it was to be
//!   forgotten.
//! - **A full disk** gives [`StateError::Unavailable`](channels_core::state::StateError). Reads go on, and writes
//!   resume when there is room.
//! - **One server at a time.** It holds an operating-system lock on the sibling `<file>.lock`, so a second one is
//!   refused, and a successor takes over leased work at once. [`SqliteState::export_url`] and other programs may
//!   open the file read-only. Keep it on a local disk: SQLite's write-ahead log does not work over a network file system.
//! - **A new file is private** (mode 0600 on Unix). Another program's file, or one in a newer format, is refused
//!   and left unchanged.
//! - **Memory does not grow with the file.** It holds the leases that are out and a page cache of 1 MB.
//! - **Dropping it** finishes what has queued and closes the file, so it can be opened again at once.
//!
//! # Format
//!
//! `user_version` is the version of the format. When a lease runs out is known only in memory.
//!
#![doc = concat!("```sql\n", include_str!("schema.sql"), "```")]

mod accept;
mod claim;
mod commit;
mod db;
mod entries;
mod export;
mod import;
mod leases;
mod open;
mod prune;
mod records;
mod store;
mod traces;
mod writer;

pub use store::{SqliteOptions, SqliteState};
