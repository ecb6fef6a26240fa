#![allow(clippy::unwrap_used, missing_docs)]

mod connect;
mod emoji;
mod guard;
mod jwt;
