//! Cards as reply buttons or a list.

use channels_core::Card;
use channels_core::adapter::{Failure, PlatformResult};
use channels_meta::choices::{self, Choice};
use serde_json::{Value, json};

use super::{DIALECT, TEXT};

/// A row's id holds 200, and a button's more.
pub(super) const ACTION_BYTES: usize = 200 - choices::OVERHEAD;
const BODY: usize = 1024;
const BUTTON: usize = 20;
const ROW: usize = 24;
const DESCRIPTION: usize = 72;

fn fits(text: &str, most: usize) -> bool {
    (1..=most).contains(&TEXT.unit.count(text))
}

/// The message's type and its content.
pub(super) fn content(card: &Card) -> PlatformResult<(&'static str, Value)> {
    let (text, choices) = choices::flatten(card, &DIALECT);
    let all_fit = |most| choices.iter().all(|choice| fits(choice.label, most));
    let is_repeat = |at: usize| choices[..at].iter().any(|other| other.label == choices[at].label);
    let (kind, action) = match choices.len() {
        0 if fits(&text, TEXT.max) => return Ok(("text", json!({ "body": text }))),
        1..=3 if fits(&text, BODY) && all_fit(BUTTON) && !(0..choices.len()).any(is_repeat) => {
            ("button", json!({ "buttons": Vec::from_iter(choices.iter().map(button)) }))
        }
        1..=10 if fits(&text, BODY) && all_fit(DESCRIPTION) => {
            let rows = Vec::from_iter(choices.iter().map(row));
            ("list", json!({ "button": "Options", "sections": [{ "rows": rows }] }))
        }
        _ => return Err(Failure::TooLong.because("the card has more text or choices than WhatsApp shows")),
    };
    Ok(("interactive", json!({ "type": kind, "body": { "text": text }, "action": action })))
}

fn button(choice: &Choice<'_>) -> Value {
    json!({ "type": "reply", "reply": { "id": choice.payload, "title": choice.label } })
}

/// A label that is too long for the title shows whole below it.
fn row(Choice { label, payload }: &Choice<'_>) -> Value {
    if fits(label, ROW) {
        return json!({ "id": payload, "title": label });
    }
    let start = &label[..label.floor_char_boundary(ROW - 1)];
    json!({ "id": payload, "title": format!("{start}…"), "description": label })
}
