#![doc = include_str!("../README.md")]

mod adapter;
mod card;
mod config;
mod decode;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod history;
mod send;
mod setup;

pub use adapter::{FACTORY, Messenger};
pub use config::MessengerConfig;
