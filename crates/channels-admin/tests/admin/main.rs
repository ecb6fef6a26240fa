//! The admin API and the console, on the in-memory platform.

mod access;
mod bad_input;
mod browser;
mod resources;
mod support;
