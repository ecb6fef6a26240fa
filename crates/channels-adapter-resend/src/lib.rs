#![doc = include_str!("../README.md")]

mod adapter;
mod config;
mod decode;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod mail;
mod registrar;
mod send;
mod setup;
mod thread;

pub use adapter::{FACTORY, Resend};
pub use config::{ResendConfig, Unverified};
