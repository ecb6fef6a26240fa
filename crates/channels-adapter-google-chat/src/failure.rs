//! What Google's refusals mean, where their status does not say.

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::Failure;

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let body = (!answer.status.is_success()).then(|| answer.value())?;
    let (reason, words) = (Reason::code(body["error"].string("status")), body["error"].string("message"));
    let says = |parts: &[&str]| parts.iter().any(|part| words.to_lowercase().contains(part));
    Some(match answer.status.as_u16() {
        // The words of a 400 can quote the message.
        400 if says(&["too long", "too large", "exceed"]) => reason.means(Failure::TooLong),
        400 if says(&["card"]) => reason.means(Failure::BadFormatting),
        400 => reason,
        403 if says(&["scope", "disabled", "has not been used"]) => reason.says(words),
        // The token is good, and the app is not in this space.
        403 => reason.means(Failure::Rejected).says(words),
        _ => reason.says(words),
    })
}
