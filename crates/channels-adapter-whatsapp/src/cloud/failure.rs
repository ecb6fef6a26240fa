//! What WhatsApp's own error codes mean, in an answer or in a later status.

use channels_adapter_kit::api::{Answer, Reason};
use channels_core::adapter::{Failure, PlatformError, RateScope};
use channels_meta::errors::{self, limited};
use serde_json::Value;

fn meaning(code: u64, _subcode: u64) -> Option<(Failure, &'static str)> {
    Some(match code {
        130429 => (limited(RateScope::Install, 1), ""),
        131056 => (limited(RateScope::Room, 6), ""),
        131000 => (Failure::Unknown, ""),
        131016 | 131057 | 133004 => (Failure::Transient, ""),
        131005 => (Failure::Credentials, ""),
        131047 => (
            Failure::WindowClosed,
            "the person has not written in the last 24 hours, so only a template can be sent (see `template`)",
        ),
        131026 => (Failure::Rejected, "the person is not on WhatsApp, or cannot get messages from this number"),
        131030 => (Failure::Rejected, "a test number writes only to the recipients listed under WhatsApp > API Setup"),
        132001 => (Failure::Rejected, "no approved template has this name and language: check `template`"),
        _ => return None,
    })
}

/// Reads a refusal. Give it to `Api::errors`.
pub fn reason(answer: &Answer) -> Option<Reason> {
    errors::reason(answer, meaning)
}

/// An error that a webhook reports.
pub(super) fn reported(error: &Value) -> PlatformError {
    let Some((code, failure, words)) = errors::read(error, meaning) else {
        return Failure::Rejected.because("WhatsApp reported a failure, and gave no reason");
    };
    let words: Vec<_> = words.split_whitespace().filter(|word| !word.contains("://")).take(60).collect();
    failure.unwrap_or(Failure::Rejected).because(format!("WhatsApp reported {code}: {}", words.join(" ")))
}
