#![allow(clippy::unwrap_used, missing_docs)]

mod addressing;
mod connect;
mod content;
mod conversations;
mod failures;
mod polling;
mod published;
mod sending;
mod setup;
mod suite;
mod support;
