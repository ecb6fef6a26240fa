#![doc = include_str!("../README.md")]

mod account;
mod adapter;
mod card;
mod config;
mod decode;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod read;
mod send;
mod setup;
mod verify;

pub use adapter::{FACTORY, GoogleChat};
pub use config::GoogleChatConfig;
