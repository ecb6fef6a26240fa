#![doc = include_str!("../README.md")]

mod bluebubbles;
mod config;
mod connect;
#[cfg(feature = "fake")]
pub mod fake;

pub use bluebubbles::BlueBubbles;
pub use channels_adapter_linq::Linq;
use channels_core::{AdapterFactory, Channel, ConfigError, Env, from_settings};
pub use config::{IMessageConfig, Provider};

/// Builds [`IMessage`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "imessage",
    schema: || schemars::schema_for!(IMessageConfig),
    build: |settings, env| Ok(IMessage::with_env(from_settings(settings)?, env)?.into()),
    connect: connect::STEPS,
};

/// A bot on iMessage. Its adapter is a [`Linq`] or a [`BlueBubbles`].
#[derive(Debug)]
pub struct IMessage(Channel);

impl IMessage {
    /// A bot set up by the variables that [`IMessageConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(IMessageConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: IMessageConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: IMessageConfig, env: &Env) -> Result<Self, ConfigError> {
        Ok(Self(match config.provider(env)? {
            Provider::Linq => Linq::with_env(config.linq(), env)?.known_as(FACTORY.kind, "iMessage").into(),
            Provider::BlueBubbles => BlueBubbles::new(&config, env)?.into(),
        }))
    }
}

impl From<IMessage> for Channel {
    fn from(bot: IMessage) -> Self {
        bot.0
    }
}
