//! What the platform's refusals mean, where their status does not say.

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::Failure;

// REPLACE: the platform's errors. This sees successes too, for an API that refuses with a 200.
pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let body = answer.value();
    let code = body.given("error")?;
    let reason = Reason::code(code);
    Some(match code {
        "too_long" => reason.means(Failure::TooLong),
        "no_such_message" => reason.means(Failure::MessageGone),
        "not_in_room" => reason.means(Failure::Rejected).says("invite the bot to the room"),
        _ => reason,
    })
}
