//! Telegram for Channels: webhooks, polling, topics and streaming.
//!
//! ```no_run
//! use channels_adapter_telegram::Telegram;
//! use channels_core::ChannelExt;
//!
//! // Reads TELEGRAM_BOT_TOKEN. With no webhook secret set it polls, so it needs no public address.
//! let channel = Telegram::from_env()?.allow(["501"]).streaming(true);
//! # Ok::<(), channels_core::ConfigError>(())
//! ```
//!
//! [`Telegram::call`] makes any other Bot API call, with the types of [`teloxide_core`].

mod adapter;
mod api;
mod card;
mod config;
mod decode;
mod dialect;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod ingress;
mod reactions;
mod send;
mod setup;
mod target;

pub use adapter::{FACTORY, Telegram};
pub use config::{Mode, TelegramConfig};
pub use target::Target;
pub use teloxide_core;
