#![doc = include_str!("../README.md")]

mod adapter;
mod cloud;
mod config;
mod decode;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod graph;
mod limits;
mod reactions;
mod send;
mod setup;
mod stream;
mod verify;

pub use adapter::{FACTORY, Teams};
pub use cloud::Cloud;
pub use config::{AppType, TeamsConfig};
