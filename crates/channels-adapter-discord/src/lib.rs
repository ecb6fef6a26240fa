//! Discord for Channels: the gateway, interactions and threads.
//!
//! ```no_run
//! use channels_adapter_discord::Discord;
//! use channels_core::ChannelExt;
//!
//! // Reads DISCORD_BOT_TOKEN. Everything comes over the gateway, so it needs no public address.
//! let channel = Discord::from_env()?.allow(["role:1457473602180878604"]).streaming(true);
//! # Ok::<(), channels_core::ConfigError>(())
//! ```
//!
//! [`Discord::call`] makes any other call, with the routes, builders and models of [`serenity`].

mod adapter;
mod api;
mod card;
mod config;
mod connect;
mod decode;
mod dialect;
mod directory;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod gateway;
mod history;
mod interactions;
mod send;
mod setup;
mod snowflake;
mod thread;

pub use adapter::{Discord, FACTORY};
pub use config::DiscordConfig;
pub use serenity;
