#![allow(clippy::unwrap_used, missing_docs)]

mod connect;
mod conversations;
mod gateway;
mod inbound;
mod interactions;
mod outages;
mod outbound;
mod published;
mod setup;
mod suite;
mod support;
