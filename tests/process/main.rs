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
mod deployments;
mod doctor;
#[path = "../fakes.rs"]
mod fakes;
mod first_try;
mod lifecycle;
mod logs;
mod mistakes;
mod new_user;
mod saas;
mod settings;
#[allow(dead_code, reason = "xtask uses more of it")]
#[path = "../../xtask/src/stores.rs"]
mod stores;
mod support;
mod tunnel;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
