#![doc = include_str!("../README.md")]

mod adapter;
mod api;
mod card;
mod cipher;
mod config;
mod connect;
mod decode;
mod enrich;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod frame;
mod history;
mod reactions;
mod send;
mod setup;
mod socket;
mod stream;
mod thread;
mod webhook;

pub use adapter::{FACTORY, Lark};
pub use config::{Domain, LarkConfig};
