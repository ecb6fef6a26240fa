#![doc = include_str!("../README.md")]

mod adapter;
pub mod cloud;
mod config;
#[cfg(feature = "fake")]
pub mod fake;
mod setup;

pub use adapter::{FACTORY, WhatsApp};
pub use config::{Template, WhatsAppConfig};
