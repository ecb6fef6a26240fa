#![allow(clippy::unwrap_used, missing_docs)]

mod guard;
mod jwt;
