//! Slack for Channels: Events API, Socket Mode and native streaming.
//!
//! ```no_run
//! use channels_adapter_slack::{Slack, SlackConfig};
//!
//! // SLACK_BOT_TOKEN, with SLACK_SIGNING_SECRET for webhooks or SLACK_APP_TOKEN for Socket Mode.
//! let slack = Slack::from_env()?;
//! let with_stop_button = Slack::new(SlackConfig { agent_view: true, ..SlackConfig::default() })?;
//! # Ok::<(), channels_core::ConfigError>(())
//! ```

mod adapter;
mod api;
mod card;
mod config;
mod decode;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod history;
mod installs;
mod limits;
mod names;
mod oauth;
mod reactions;
mod send;
mod setup;
mod socket;
mod stream;
mod text;
mod thread;
mod webhook;

pub use adapter::Slack;
pub use api::Client;
use channels_core::{AdapterFactory, from_settings};
pub use config::SlackConfig;
pub use slack_morphism;

/// Builds [`Slack`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "slack",
    schema: || schemars::schema_for!(SlackConfig),
    build: |settings, env| Ok(Slack::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};
