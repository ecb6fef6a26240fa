//! The PostgreSQL store for Channels: any number of servers share one schema.
//!
//! ```no_run
//! # use channels_state_postgres::PostgresState;
//! # async fn open() -> Result<(), channels_core::ConfigError> {
//! let state = PostgresState::connect("postgres://bot:secret@db.example.com/app?sslmode=verify-full").await?;
//! # Ok(()) }
//! ```
//!
//! # Guarantees
//!
//! - **A write that returns is on the database's disk.** A session that would start with `synchronous_commit = off`
//!   turns it on, and a server with `fsync = off` is named in a warning.
//! - **The database coordinates and keeps the time.** Each call is one prepared statement and one round trip.
//! - **A database that is down or silent** gives [`StateError::Unavailable`](channels_core::state::StateError) after
//!   five seconds, and one more for each megabyte sent. Calls and subscriptions resume when it returns.
//! - **A commit may be repeated.** One that arrives late, after a later one, is refused.
//! - **Another program's schema, or one in a newer format,** is refused and left unchanged.
//!
//! It needs sessions of its own, so a pooler in transaction mode cannot stand between it and the database.
//!
//! # Format
//!
//! The table `channels_format` holds the version of the format.
//!
#![doc = concat!("```sql\n", include_str!("sql/tables.sql"), "```")]

mod bus;
mod database;
mod export;
mod rows;
mod schema;
mod store;
mod tls;
mod traces;
mod url;

pub use store::PostgresState;
