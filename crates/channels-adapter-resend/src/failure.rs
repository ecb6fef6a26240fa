//! What Resend's refusals mean. One status stands for several, so the name decides.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, RateScope};

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let body = (!answer.status.is_success()).then(|| answer.value())?;
    let (name, message) = (body.string("name"), body.string("message"));
    let reason = Reason::code(name).says(message);
    Some(match (name, answer.status.as_u16()) {
        ("restricted_api_key", _) => {
            reason.means(Failure::Credentials).says("reading mail takes a key with full access")
        }
        ("validation_error", _) if message.starts_with("API key is invalid") => reason.means(Failure::Credentials),
        // Among these is a domain that is not verified, which no other key would change.
        ("validation_error", _) | ("monthly_quota_exceeded", _) => reason.means(Failure::Rejected),
        ("daily_quota_exceeded", _) => {
            reason.means(Failure::RateLimited { wait: Duration::from_secs(3600), scope: RateScope::Install })
        }
        // An earlier attempt with this key is still being sent.
        ("concurrent_idempotent_requests", _) => reason.means(Failure::Unknown),
        (_, 429) => reason.means(answer.rate_limit(RateScope::Install, Duration::from_secs(1))),
        _ => reason,
    })
}
