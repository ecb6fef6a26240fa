//! What Linq's refusals mean, where their status does not say.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, RateScope};

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    if answer.status.is_success() {
        return None;
    }
    let body = answer.value();
    let (error, code) = (&body["error"], body["error"]["code"].as_u64()?);
    let reason = Reason::code(code).says(error.string("message"));
    let wait = Duration::from_secs(error["retry_after"].as_u64().unwrap_or(1));
    Some(match (answer.status.as_u16(), code) {
        (429, _) => reason.means(answer.rate_limit(RateScope::Room, wait)),
        // It is about this chat, as when its person has opted out.
        (403, _) => reason.means(Failure::Rejected),
        (_, 2002) => reason.means(Failure::MessageGone),
        _ => reason,
    })
}
