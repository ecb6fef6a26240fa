//! Why a command ended early.

use std::fmt;
use std::process::ExitCode;

/// A message for the person at the terminal, and the exit code that goes with it.
#[derive(Debug)]
pub enum Failure {
    /// The arguments or files are wrong, so trying again will not help.
    Mistake(String),
    /// The server could not start or go on.
    Stopped(String),
}

impl Failure {
    pub fn code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::Mistake(_) => 2,
            Self::Stopped(_) => 1,
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Mistake(message) | Self::Stopped(message)) = self;
        f.write_str(message)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Stopped(error.to_string())
    }
}

impl std::error::Error for Failure {}
