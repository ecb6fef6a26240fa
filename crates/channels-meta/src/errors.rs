//! What the Graph API's errors mean. Meta says to go by their codes, since most come with a 400.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, RateScope};
use serde_json::Value;

/// What a code and its subcode mean on one platform, with the cause and the fix. Meta's own words stand in for empty
/// ones.
pub type Meanings = fn(u64, u64) -> Option<(Failure, &'static str)>;

/// A rate limit. Meta names no wait.
pub const fn limited(scope: RateScope, seconds: u64) -> Failure {
    Failure::RateLimited { wait: Duration::from_secs(seconds), scope }
}

fn common(code: u64) -> Option<(Failure, &'static str)> {
    let failure = match code {
        // Messages have been seen to arrive after these.
        1 | 2 => Failure::Unknown,
        4 | 17 | 32 | 80001 | 80006 | 80007 => limited(RateScope::Install, 60),
        613 => limited(RateScope::Install, 2),
        0 | 3 | 10 | 102 | 190 | 200..=299 => Failure::Credentials,
        368 => return Some((Failure::Rejected, "the account is blocked for breaking Meta's policies")),
        _ => return None,
    };
    Some((failure, ""))
}

/// The code of an error object, what it means if that is known, and the words for it.
pub fn read(error: &Value, meanings: Meanings) -> Option<(u64, Option<Failure>, &str)> {
    let code = error["code"].as_u64()?;
    let said = error["error_data"].given("details").or(error.given("message")).unwrap_or(error.string("title"));
    if said.contains("appsecret_proof") {
        return Some((code, Some(Failure::Credentials), "the app secret is not that of the token's app"));
    }
    let meaning = meanings(code, error["error_subcode"].as_u64().unwrap_or(0)).or_else(|| common(code));
    let (failure, words) = meaning.unzip();
    Some((code, failure, words.filter(|words| !words.is_empty()).unwrap_or(said)))
}

/// The reason in a refusal.
pub fn reason(answer: &Answer, meanings: Meanings) -> Option<Reason> {
    if answer.status.is_success() {
        return None;
    }
    let body = answer.value();
    let (code, failure, words) = read(&body["error"], meanings)?;
    Some(failure.into_iter().fold(Reason::code(code).says(words), Reason::means))
}
