#![doc = include_str!("../README.md")]

// As scaffolded, this adapter speaks an invented protocol, which its fake implements. Each comment that starts with
// REPLACE marks a fact to take from the platform's own documentation.

mod adapter;
mod config;
mod decode;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod send;
mod setup;

pub use adapter::{AcmeChat, FACTORY};
pub use config::AcmeChatConfig;
