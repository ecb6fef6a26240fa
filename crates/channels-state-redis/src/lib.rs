//! The Redis store for Channels: any number of servers share one key prefix. It needs Redis 7.0 or later.
//!
//! ```no_run
//! # use channels_state_redis::RedisState;
//! # async fn open() -> Result<(), channels_core::ConfigError> {
//! let state = RedisState::connect("rediss://:secret@redis.example.com?key_prefix=support").await?;
//! let state = RedisState::builder("redis://localhost").key_prefix("support").connect().await?;
//! # Ok(()) }
//! ```
//!
//! # Guarantees
//!
//! - **Each call is one Lua script**, applied whole or not at all, on the server's clock. It takes one round trip; a
//!   read of more than a megabyte is asked again on a connection of its own.
//! - **A write is as durable as the server makes it**: on disk when it returns, with `appendfsync always`. A server
//!   that would evict our keys, or has no append-only file, is refused.
//! - **A server that is down, loading, full or silent** gives
//!   [`StateError::Unavailable`](channels_core::state::StateError), after five seconds at the most for a connection
//!   and five for an answer, with one more for each megabyte. Calls and subscriptions resume when it returns.
//! - **No write is sent twice** unless the server said that it did not run.
//! - **Keys in a newer format** are refused and left unchanged.
//!
//! # Format
//!
//! Every key starts with `{key_prefix}:`, so a cluster keeps them in one slot. None has a TTL. In an id, each part but
//! the last comes after its length in bytes: `10:agent/chat2:T1thread`.
//!
//! | Key | Type | Holds |
//! |---|---|---|
//! | `meta` | hash | `format`, and the `counter` that leases are numbered from |
//! | `conversation:ID` | hash | state, flags, lock, due time, lease and activity |
//! | `inbox:ID`, `memory:ID`, `outbox:ID`, `transcript:ID` | stream | entries, with their numbers as ids |
//! | `traces` | sorted set | each trace, after its conversation and number |
//! | `listed` | sorted set | traces by channel and rank: all, the flagged ones, and those of each message |
//! | `active` | sorted set | conversations by channel and activity |
//! | `people`, `memberships` | sorted set | people by conversation, and conversations by person |
//! | `personal` | sorted set | records by person |
//! | `due:CHANNEL` | sorted set | conversations by due time or the end of their lease; idle ones are not in it |
//! | `locks` | hash | the conversation that holds each lock |
//! | `waiting:LOCK` | sorted set | due conversations that wait for a lock |
//! | `dedupe` | sorted set | dedupe keys by expiry |
//! | `record:ID` | hash | a record |
//! | `conversations`, `records` | sorted set | all ids, in byte order |
//! | `vacant`, `expiries` | sorted set | conversations and records to prune, by time |

mod bus;
mod moving;
mod nodes;
mod open;
mod options;
mod scripts;
mod server;
mod store;
mod wire;

pub use open::RedisStateBuilder;
pub use store::RedisState;
