//! What Twilio's error codes mean, in an answer or in a later status.

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, PlatformError, RateScope};

fn words(code: u64) -> Option<&'static str> {
    Some(match code {
        21608 => "a trial account writes only to the numbers that it has verified",
        21610 => "the person has opted out, and has to text START first",
        30003 => "the phone is off or out of reach",
        30004 => "the person or their carrier blocks the message",
        30005 => "the number is unknown or no longer in use",
        30006 => "the number is a landline, or its carrier cannot be reached",
        30007 => "the message was filtered as spam",
        30032 => "the toll-free number is not verified",
        30034 => "the number is not registered for A2P 10DLC, which texts to the US need",
        11200 | 12300 => "Twilio could not fetch the file from this server: check `public_url`",
        _ => return None,
    })
}

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let body = Some(answer).filter(|answer| !answer.status.is_success())?.value();
    let code = body["code"].as_u64()?;
    let reason = Reason::code(code).says(words(code).unwrap_or(body.string("message")));
    Some(match code {
        // The limit is on the account's calls at one time.
        20429 => reason.means(answer.rate_limit(RateScope::Install, std::time::Duration::from_secs(1))),
        21617 => reason.means(Failure::TooLong),
        _ => reason,
    })
}

/// The error of a status callback.
pub(crate) fn reported(status: &str, code: &str) -> PlatformError {
    let code = code.parse().ok();
    let mut detail = format!("Twilio reported the message as {status}");
    detail.extend(code.map(|code| format!(", with error {code}")));
    detail.extend(code.and_then(words).map(|words| format!(": {words}")));
    Failure::Rejected.because(detail)
}
