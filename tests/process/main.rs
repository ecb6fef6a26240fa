//! The `channels` binary as a process, against fake platforms and a fake model on loopback.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CHANNELS_BIN` | Another binary to test, built with `--features local`. |
//! | `CHANNELS_MODEL` | The `--model` of the first try in a browser, in place of the default embedded one. |
//! | `CHANNELS_SCREENSHOT` | Where that test saves a picture of the page. |

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod adapters;
mod bad_input;
mod browser;
mod chat;
mod console;
mod doctor;
#[path = "../fakes.rs"]
mod fakes;
mod first_try;
mod lifecycle;
mod logs;
mod mistakes;
mod new_user;
mod remote_agent;
mod saas;
mod settings;
mod support;
mod tunnel;
