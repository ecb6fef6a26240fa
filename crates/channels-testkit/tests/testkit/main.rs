#![allow(clippy::unwrap_used, missing_docs)]

mod adapter;
mod broken;
mod killed;
mod model;
mod setup;
mod state;
mod suite;
