//! From nothing to a bot that works: `init`, `connect` and `doctor`.

mod browser;
pub mod connect;
pub mod doctor;
mod host;
pub mod init;
mod terminal;

use crate::Failure;

/// 64 hex digits that nobody can guess.
fn random_hex() -> String {
    format!("{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

fn failure(error: channels_agent::Error) -> Failure {
    match error.downcast::<Failure>() {
        Ok(failure) => *failure,
        Err(error) if error.is::<channels_agent::ConfigError>() => Failure::Mistake(error.to_string()),
        Err(error) => Failure::Stopped(error.to_string()),
    }
}
