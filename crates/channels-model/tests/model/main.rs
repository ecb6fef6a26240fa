#![allow(clippy::unwrap_used, missing_docs)]

mod agent;
mod chat_requests;
mod chat_streams;
mod config;
mod failures;
mod fallback;
mod histories;
mod mcp;
mod mcp_outside;
mod mcp_server;
#[cfg(unix)]
mod mcp_stdio;
mod native;
mod oauth;
mod oauth_server;
mod recorded;
mod remote;
mod remote_interrupts;
mod remote_server;
mod stage;
mod support;
mod voice;
