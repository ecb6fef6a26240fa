//! Cards, as Chat's `cardsV2`.

use channels_adapter_kit::api::Url;
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::markdown::{Document, Options};
use channels_core::{ButtonStyle, Card, CardItem};
use serde_json::{Value, json};

use crate::adapter::DIALECT;

/// Chat drops a longer section without a word.
const MOST_WIDGETS: usize = 100;

/// `function` is where a press goes. An add-on needs its endpoint's URL there, and other apps take any name.
pub(crate) fn write(card: &Card, function: &str) -> PlatformResult<Value> {
    let call = |parameters: &[(&str, Option<&str>)]| {
        let given = parameters.iter().filter_map(|(key, value)| Some(json!({ "key": key, "value": (*value)? })));
        json!({ "function": function, "parameters": Vec::from_iter(given) })
    };
    let is_on = |url: &str, schemes: &[&str]| Url::parse(url).is_ok_and(|url| schemes.contains(&url.scheme()));
    let title = CardItem::Text(Card::new(&card.title).to_markdown());
    let items = Some(&title).filter(|_| !card.title.trim().is_empty()).into_iter().chain(&card.items);
    let mut widgets = Vec::new();
    for (number, item) in items.enumerate() {
        match item {
            CardItem::Button(button) => {
                let action = call(&[("actionId", Some(&button.id)), ("value", button.value.as_deref())]);
                let mut written = json!({ "text": button.label, "onClick": { "action": action } });
                match button.style {
                    ButtonStyle::Default => {}
                    ButtonStyle::Primary => written["type"] = "FILLED".into(),
                    ButtonStyle::Danger => written["color"] = json!({ "red": 0.7, "green": 0.15, "blue": 0.12 }),
                }
                add_button(&mut widgets, written);
            }
            CardItem::Link { label, url } if is_on(url, &["http", "https"]) => {
                add_button(&mut widgets, json!({ "text": label, "onClick": { "openLink": { "url": url } } }));
            }
            CardItem::Image { url, alt } if is_on(url, &["https"]) => {
                widgets.push(json!({ "image": { "imageUrl": url, "altText": alt } }));
            }
            CardItem::Select(select) => {
                let name = format!("choice{number}");
                let action = call(&[("actionId", Some(&select.id)), ("input", Some(&name))]);
                let items =
                    Vec::from_iter(select.options.iter().map(|it| json!({ "text": it.label, "value": it.value })));
                let (label, kind) = (&select.label, "DROPDOWN");
                let input =
                    json!({ "name": name, "label": label, "type": kind, "items": items, "onChangeAction": action });
                widgets.push(json!({ "selectionInput": input }));
            }
            _ => {
                let text = Document::parse(&item.to_markdown()).render(&DIALECT, Options::default());
                widgets.push(json!({ "textParagraph": { "text": text, "textSyntax": "MARKDOWN" } }));
            }
        }
    }
    if widgets.len() > MOST_WIDGETS {
        return Err(Failure::TooLong.because("a card holds 100 widgets"));
    }
    Ok(json!({ "cardId": "card", "card": { "sections": [{ "widgets": widgets }] } }))
}

fn add_button(widgets: &mut Vec<Value>, button: Value) {
    match widgets.last_mut().and_then(|last| last.pointer_mut("/buttonList/buttons")?.as_array_mut()) {
        Some(row) => row.push(button),
        None => widgets.push(json!({ "buttonList": { "buttons": [button] } })),
    }
}
