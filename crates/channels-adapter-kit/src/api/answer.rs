//! What came back, and what it means.

use std::time::Duration;

use bytes::Bytes;
use channels_core::adapter::{Failure, PlatformError, PlatformResult, RateScope};
use channels_core::{ExposeSecret, SecretString};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Api;
use crate::http::retry_after;

/// The most characters of a platform's own words that an error keeps.
const MOST_SAID: usize = 300;

/// A whole response.
#[non_exhaustive]
pub struct Answer {
    /// Its status.
    pub status: StatusCode,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Bytes,
}

impl Answer {
    /// A header's value, if it is there and is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body, or null if it is not JSON.
    pub fn value(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// As much of the body as `T` holds. An empty one reads as null.
    pub fn json<T: DeserializeOwned>(&self) -> PlatformResult<T> {
        // The parser's own message can quote the body.
        serde_json::from_slice(if self.body.is_empty() { b"null" } else { &self.body })
            .map_err(|_| Failure::Unknown.because("the answer is not the JSON that this call returns"))
    }

    /// A rate limit for as long as `Retry-After` says, or else for `otherwise`.
    pub fn rate_limit(&self, scope: RateScope, otherwise: Duration) -> Failure {
        Failure::RateLimited { wait: retry_after(&self.headers).unwrap_or(otherwise), scope }
    }

    fn failure(&self) -> Failure {
        match self.status.as_u16() {
            401 | 403 => Failure::Credentials,
            408 => Failure::Transient,
            413 => Failure::TooLong,
            429 => self.rate_limit(RateScope::Room, Duration::from_secs(1)),
            500.. => Failure::Unknown,
            _ => Failure::Rejected,
        }
    }
}

/// Why a platform refused a call.
#[derive(Clone, Debug, Default)]
pub struct Reason {
    code: String,
    failure: Option<Failure>,
    words: String,
}

impl Reason {
    /// A refusal with the platform's code, a word or a number.
    pub fn code(code: impl ToString) -> Self {
        Self { code: code.to_string(), ..Self::default() }
    }

    /// Whether it has this code.
    pub fn is(&self, code: &str) -> bool {
        self.code == code
    }

    /// What to do next, where the status does not tell. `Transient` promises that the call had no effect.
    #[must_use]
    pub fn means(self, failure: Failure) -> Self {
        Self { failure: Some(failure), ..self }
    }

    /// The cause and the fix. URLs and secrets are taken out, so the platform's own words will do, unless they can
    /// quote a message.
    #[must_use]
    pub fn says(self, words: impl Into<String>) -> Self {
        Self { words: words.into(), ..self }
    }
}

/// A call that failed, for the caller that treats one refusal specially. `?` makes it a [`PlatformError`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failed {
    /// The status, or zero if there was no answer.
    pub status: u16,
    /// The code of its [`Reason`], or nothing.
    pub code: String,
    /// What it means.
    pub error: PlatformError,
}

impl From<PlatformError> for Failed {
    fn from(error: PlatformError) -> Self {
        Self { status: 0, code: String::new(), error }
    }
}

impl From<Failed> for PlatformError {
    fn from(failed: Failed) -> Self {
        failed.error
    }
}

impl std::fmt::Display for Failed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Failed {}

impl Api {
    pub(super) fn judge(&self, answer: Answer, token: Option<&SecretString>) -> Result<Answer, Failed> {
        let Reason { code, failure, words } = match (self.errors)(&answer) {
            None if answer.status.is_success() => return Ok(answer),
            reason => reason.unwrap_or_default(),
        };
        let (status, failure) = (answer.status.as_u16(), failure.unwrap_or_else(|| answer.failure()));
        let mut detail = format!("{} answered {status}", self.platform);
        for (joint, said) in [(" ", &code), (": ", &words)].into_iter().filter(|(_, said)| !said.is_empty()) {
            detail.extend([joint, &self.without_secrets(said, token)]);
        }
        if failure == Failure::Credentials && status != 403 && !self.credentials.variables.is_empty() {
            detail.extend([". Check ", &self.credentials.variables.join(" and ")]);
        }
        Err(Failed { status, code, error: failure.because(detail) })
    }

    fn without_secrets(&self, said: &str, token: Option<&SecretString>) -> String {
        let secrets = self.credentials.secrets.iter().chain(token).map(ExposeSecret::expose_secret);
        let secrets = secrets.filter(|secret| !secret.is_empty());
        let said = secrets.fold(said.to_owned(), |said, secret| said.replace(secret, "…"));
        let words: Vec<_> = said.split_whitespace().map(|word| if word.contains("://") { "…" } else { word }).collect();
        words.join(" ").chars().take(MOST_SAID).collect()
    }
}
