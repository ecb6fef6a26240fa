//! What Telegram's refusals mean. Most share status 400 and differ only in their description.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, RateScope};
use channels_core::{ThreadKind, ThreadRef};

pub(crate) const NOT_MODIFIED: &str = "message is not modified";

/// Phrases in lower case. The first that a description holds decides.
const PHRASES: &[(&str, Failure)] = &[
    ("can't parse entities", Failure::BadFormatting),
    ("entities_too_long", Failure::BadFormatting),
    ("entity_", Failure::BadFormatting),
    ("button", Failure::BadFormatting),
    ("reply_markup_invalid", Failure::BadFormatting),
    ("webpage_", Failure::BadFormatting),
    ("message text is empty", Failure::BadFormatting),
    ("text must be non-empty", Failure::BadFormatting),
    ("message is too long", Failure::TooLong),
    ("message_too_long", Failure::TooLong),
    ("text is too long", Failure::TooLong),
    ("reply markup is too long", Failure::TooLong),
    ("file is too big", Failure::TooLong),
    ("message to edit not found", Failure::MessageGone),
    ("message to delete not found", Failure::MessageGone),
    ("message to react not found", Failure::MessageGone),
    ("message can't be edited", Failure::MessageGone),
    ("message can't be deleted", Failure::MessageGone),
    ("no text in the message to edit", Failure::MessageGone),
    ("message_id_invalid", Failure::MessageGone),
    ("temporarily unavailable", Failure::Transient),
    ("failed to resolve host", Failure::Transient),
];

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    // A proxy's error page leaves it null.
    let body = (!answer.status.is_success()).then(|| answer.value())?;
    let (description, parameters) = (body.string("description"), &body["parameters"]);
    let reason = Reason::default().says(description);
    if let Some(chat) = parameters["migrate_to_chat_id"].as_i64() {
        return Some(reason.means(Failure::Moved(Box::new(ThreadRef::new(ThreadKind::Room, chat.to_string())))));
    }
    let lower = description.to_lowercase();
    let phrase = PHRASES.iter().find(|(phrase, _)| lower.contains(phrase));
    Some(match (answer.status.as_u16(), phrase, parameters["retry_after"].as_u64()) {
        // These go on to quote the text or the link that they refuse.
        (400, Some((phrase, Failure::BadFormatting)), _) => reason.means(Failure::BadFormatting).says(*phrase),
        (400, Some((_, failure)), _) => reason.means(failure.clone()),
        // The bot was blocked or removed, which no other token would change.
        (403, ..) => reason.means(Failure::Rejected),
        (404, ..) => reason.says(format!("{description}. Check api_url and TELEGRAM_BOT_TOKEN")),
        (409, ..) => reason.means(Failure::Transient),
        // Telegram does not say which limit was met, and one chat's flood must not silence the others.
        (429, _, Some(seconds)) => {
            reason.means(Failure::RateLimited { wait: Duration::from_secs(seconds), scope: RateScope::Room })
        }
        _ => reason,
    })
}
