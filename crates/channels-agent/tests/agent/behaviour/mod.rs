//! What the agent does: routing, handlers, concurrency, commands, context, tools and approvals.

mod access;
mod approvals;
mod commands;
mod concurrency;
mod display;
mod handlers;
mod history;
mod media;
mod memory;
mod random;
mod routing;
pub mod support;
mod tools;
mod waiting;
