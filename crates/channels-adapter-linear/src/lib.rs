#![doc = include_str!("../README.md")]

mod adapter;
mod choices;
mod comments;
mod config;
mod decode;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod graphql;
mod history;
mod sessions;
mod setup;
mod text;
mod workspaces;

pub use adapter::{FACTORY, Linear};
pub use config::{LinearConfig, Mode};
