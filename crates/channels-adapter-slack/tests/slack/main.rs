#![allow(clippy::unwrap_used, missing_docs)]

mod config;
mod connect;
mod files;
mod history;
mod inbound;
mod installs;
mod outbound;
mod proxy;
mod reference;
mod runtime;
mod socket;
mod suite;
mod support;
mod text;
