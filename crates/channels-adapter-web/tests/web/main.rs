#![allow(clippy::unwrap_used, missing_docs)]

mod approvals;
mod bad_input;
mod connect;
mod edits;
mod embed;
mod history;
mod identity;
mod jwt;
mod outside;
mod protocol;
mod shop;
mod site;
mod suite;
mod visitors;
mod wire;
