//! What Linear's refusals mean. They are in `errors`, whatever the status.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::Timestamp;
use channels_core::adapter::{Failure, RateScope};
use serde::Deserialize;
use serde_json::Value;

/// The code for an id that we chose and that is taken, by an earlier attempt.
pub(crate) const EXISTS: &str = "already exists";
pub(crate) const NOT_FOUND: &str = "not found";
pub(crate) const FORBIDDEN: &str = "forbidden";

/// A bucket refills steadily, so one call fits long before the reset.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct Refused {
    errors: Vec<Value>,
}

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let error = answer.json::<Refused>().ok()?.errors.into_iter().next()?;
    let (message, more) = (error.string("message"), &error["extensions"]);
    let kind = more.given("type").unwrap_or(more.string("code"));
    // A complaint about a variable goes on to quote it.
    let words = more.given("userPresentableMessage").or(message.split(" got invalid value").next()).unwrap_or_default();
    let (code, failure) = match kind.to_ascii_lowercase().replace('_', " ").as_str() {
        _ if message.starts_with("conflict on insert") => (EXISTS, Failure::Rejected),
        _ if message.starts_with("Entity not found") => (NOT_FOUND, Failure::Rejected),
        "ratelimited" => (kind, answer.rate_limit(RateScope::Install, until_reset(answer))),
        "authentication error" => (kind, Failure::Credentials),
        FORBIDDEN => (FORBIDDEN, Failure::Rejected),
        "lock timeout" => (kind, Failure::Transient),
        "internal error" | "internal server error" | "network error" => (kind, Failure::Unknown),
        _ if words.contains("must be shorter than") => (kind, Failure::TooLong),
        _ => return Some(Reason::code(kind).says(words)),
    };
    Some(Reason::code(code).means(failure).says(words))
}

fn until_reset(answer: &Answer) -> Duration {
    let reset = answer.header("x-ratelimit-requests-reset").and_then(|time| time.parse().ok());
    reset.map_or(LONGEST_WAIT, |at| Timestamp(at).since(Timestamp::now()).clamp(Duration::from_secs(1), LONGEST_WAIT))
}
