#![doc = include_str!("../README.md")]

mod adapter;
mod api;
mod config;
mod decode;
mod direct;
mod errands;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod history;
mod html;
mod intake;
mod reactions;
mod send;
mod setup;
mod sync;
mod timeline;

pub use adapter::{FACTORY, Matrix};
pub use config::MatrixConfig;
