#![allow(clippy::unwrap_used, missing_docs)]

mod adaptive_card;
mod api;
mod connect;
mod emoji;
mod guard;
mod jwt;
mod small;
mod tokens;
mod webhook;
