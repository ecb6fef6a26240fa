#![doc = include_str!("../README.md")]

mod adapter;
mod config;
mod decode;
#[cfg(feature = "fake")]
pub mod fake;
mod send;
mod setup;

pub use adapter::{AgentPhone, FACTORY};
pub use config::AgentPhoneConfig;
