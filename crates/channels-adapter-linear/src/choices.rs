//! Buttons as the options of an elicitation. A choice comes back as an ordinary prompt, which has to say it all.

use channels_adapter_kit::content::{pack_action, unpack_action};
use channels_core::adapter::PlatformResult;
use channels_core::{Action, Card, CardItem};
use serde_json::{Value, json};

/// Comes between a label and its action, which is in hex so that no Markdown editor changes it.
const MARK: &str = " channels:";

fn option(label: &str, id: &str, value: Option<&str>) -> PlatformResult<Value> {
    let decision =
        |verb: &str, code: &str| json!({ "label": format!("{label} {code}"), "value": format!("{verb} {code}") });
    Ok(match (id, value) {
        // These are what a person would type.
        (Action::APPROVE, Some(code)) => decision("approve", code),
        (Action::DENY, Some(code)) => decision("deny", code),
        _ => json!({ "label": label, "value": format!("{label}{MARK}{}", hex::encode(pack_action(id, value)?)) }),
    })
}

pub(crate) fn options(card: &Card) -> PlatformResult<Vec<Value>> {
    let of = |item: &CardItem| match item {
        CardItem::Button(button) => vec![option(&button.label, &button.id, button.value.as_deref())],
        CardItem::Select(select) => {
            select.options.iter().map(|one| option(&one.label, &select.id, Some(&one.value))).collect()
        }
        _ => Vec::new(),
    };
    card.items.iter().flat_map(of).collect()
}

/// The action, if the prompt is the value of an option.
pub(crate) fn chosen(prompt: &str) -> Option<Action> {
    let packed = String::from_utf8(hex::decode(prompt.trim_end().rsplit_once(MARK)?.1).ok()?).ok()?;
    Some(unpack_action(&packed))
}
