#![doc = include_str!("../README.md")]

mod adapter;
mod config;
mod decode;
#[cfg(feature = "fake")]
pub mod fake;
mod log;
mod setup;

pub use adapter::{FACTORY, Kapso};
pub use channels_adapter_whatsapp::Template;
pub use config::KapsoConfig;
