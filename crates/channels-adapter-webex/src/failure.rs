//! What Webex's refusals mean, where their status does not say.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, RateScope};

/// Webex has no codes, only words, and those do not quote the message.
pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let body = (!answer.status.is_success()).then(|| answer.value())?;
    let (reason, words) = (Reason::default().says(body.string("message")), body.string("message").to_lowercase());
    Some(match answer.status.as_u16() {
        400 if words.contains("length") => reason.means(Failure::TooLong),
        400 if words.contains("card") || words.contains("attachment") => reason.means(Failure::BadFormatting),
        // The token is good, and the bot may not do this here.
        403 => reason.means(Failure::Rejected),
        // A file is locked while it is scanned.
        423 => reason.means(answer.rate_limit(RateScope::Room, Duration::from_secs(2))),
        429 => reason.means(answer.rate_limit(RateScope::Install, Duration::from_secs(5))),
        _ => reason,
    })
}
