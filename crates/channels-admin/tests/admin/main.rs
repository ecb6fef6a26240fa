//! The admin API and the console, on the in-memory platform.

#![allow(clippy::unwrap_used)]

mod access;
mod bad_input;
mod browser;
mod installs;
mod playground;
mod resources;
mod support;
