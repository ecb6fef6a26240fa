//! Cards as a button template or quick replies.

use channels_core::Card;
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::markdown::Plain;
use channels_meta::choices::{self, Choice};
use serde_json::{Value, json};

use crate::adapter::TEXT;

pub(crate) const ACTION_BYTES: usize = 1000 - choices::OVERHEAD;
const TEMPLATE_TEXT: usize = 640;
const LABEL: usize = 20;

/// Buttons come first, since quick replies vanish at the next message.
pub(crate) fn message(card: &Card) -> PlatformResult<Value> {
    let (text, choices) = choices::flatten(card, &Plain);
    let fits = |text: &str, most| (1..=most).contains(&TEXT.unit.count(text));
    let all = |field: &str, kind: &str| {
        Vec::from_iter(
            choices.iter().map(|Choice { label, payload }| json!({ field: kind, "title": label, "payload": payload })),
        )
    };
    let is_whole = fits(&text, TEXT.max) && choices.iter().all(|choice| fits(choice.label, LABEL));
    match choices.len() {
        0 if is_whole => Ok(json!({ "text": text })),
        1..=3 if is_whole && fits(&text, TEMPLATE_TEXT) => {
            let payload = json!({ "template_type": "button", "text": text, "buttons": all("type", "postback") });
            Ok(json!({ "attachment": { "type": "template", "payload": payload } }))
        }
        1..=13 if is_whole => Ok(json!({ "text": text, "quick_replies": all("content_type", "text") })),
        _ => Err(Failure::TooLong.because("the card has more text or choices than Messenger shows")),
    }
}
