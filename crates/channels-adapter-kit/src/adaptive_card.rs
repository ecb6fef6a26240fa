//! Cards as [Adaptive Cards](https://adaptivecards.io) 1.3, and what their buttons send back.

use channels_core::adapter::SendKey;
use channels_core::markdown::{CommonMark, Document, Options};
use channels_core::{Action, ButtonStyle, Card, CardItem};
use serde_json::{Value, json};
use url::Url;

use crate::json::Fields;

/// The `contentType` of an attachment that holds a card.
pub const CONTENT_TYPE: &str = "application/vnd.microsoft.card.adaptive";

/// What a `TextBlock` can show.
const DIALECT: CommonMark =
    CommonMark { tables: false, headings: false, images: false, joins_lines: true, mass_mentions: &[] };
/// Hosts hide the buttons of a set after the fifth or sixth.
const ROW: usize = 5;

/// The attachment that shows a card. It carries `key` out of sight, for [`has_key`].
pub fn attachment(card: &Card, key: Option<&SendKey>) -> Value {
    let mut body = Vec::new();
    if !card.title.trim().is_empty() {
        body.push(rich(runs(&card.title, &json!({ "weight": "bolder", "size": "medium" }))));
    }
    for (number, item) in card.items.iter().enumerate() {
        add(&mut body, item, number);
    }
    if let (Some(first), Some(key)) = (body.iter_mut().find(|element| element.get("id").is_none()), key) {
        first["id"] = key.0.as_str().into();
    }
    json!({ "contentType": CONTENT_TYPE, "content": { "type": "AdaptiveCard", "version": "1.3", "body": body } })
}

/// Whether a card that was read back, the `content` of its attachment, was sent with this key.
pub fn has_key(content: &Value, key: &SendKey) -> bool {
    content.list("body").iter().any(|element| element.string("id") == key.0)
}

/// The action in what a card submitted. `None` if it is not from one of ours, or if nothing was chosen in its list.
pub fn action(submitted: &Value) -> Option<Action> {
    let value = match submitted.given("input") {
        Some(input) => Some(submitted.given(input)?),
        None => submitted["value"].as_str(),
    };
    Some(Action { id: submitted.given("actionId")?.to_owned(), value: value.map(str::to_owned), ..Action::default() })
}

fn add(body: &mut Vec<Value>, item: &CardItem, number: usize) {
    let (plain, bold) = (json!({}), json!({ "weight": "bolder" }));
    let is_on = |url: &str, schemes: &[&str]| Url::parse(url).ok().filter(|url| schemes.contains(&url.scheme()));
    match item {
        CardItem::Text(markdown) => {
            let text = Document::parse(markdown).render(&DIALECT, Options::default());
            body.push(json!({ "type": "TextBlock", "text": without_functions(&text), "wrap": true }));
        }
        CardItem::Code(code) => body.push(rich(runs(code, &json!({ "fontType": "monospace" })))),
        CardItem::Field(label, value) => {
            body.push(rich([runs(&format!("{}: ", label.trim()), &bold), runs(value, &plain)].concat()));
        }
        CardItem::Table(rows) => {
            let width = rows.iter().map(Vec::len).max().unwrap_or(0);
            body.extend(rows.iter().enumerate().map(|(at, row)| {
                let column = |column| {
                    let cell = runs(row.get(column).map_or("", String::as_str), if at == 0 { &bold } else { &plain });
                    json!({ "type": "Column", "width": "stretch", "items": [rich(cell)] })
                };
                json!({ "type": "ColumnSet", "separator": at == 1, "columns": Vec::from_iter((0..width).map(column)) })
            }));
        }
        CardItem::Image { url, alt } => body.push(match is_on(url, &["https"]) {
            Some(url) => json!({ "type": "Image", "url": url, "altText": alt }),
            None => rich(runs(&format!("{alt} ({url})"), &plain)),
        }),
        CardItem::Link { label, url } => match is_on(url, &["http", "https"]) {
            Some(url) => add_action(body, json!({ "type": "Action.OpenUrl", "title": label, "url": url })),
            None => body.push(rich(runs(&format!("{label} ({url})"), &plain))),
        },
        CardItem::Button(button) => {
            let style = match button.style {
                ButtonStyle::Default => "default",
                ButtonStyle::Primary => "positive",
                ButtonStyle::Danger => "destructive",
            };
            let mut data = json!({ "actionId": button.id });
            if let Some(value) = &button.value {
                data["value"] = value.as_str().into();
            }
            add_action(body, json!({ "type": "Action.Submit", "title": button.label, "style": style, "data": data }));
        }
        // A list sends nothing by itself, so it gets a button that names it.
        CardItem::Select(select) => {
            let input = format!("choice-{number}");
            let choices = select.options.iter().map(|option| json!({ "title": option.label, "value": option.value }));
            let (choices, label) = (Vec::from_iter(choices), &select.label);
            body.push(json!({ "type": "Input.ChoiceSet", "id": input, "placeholder": label, "choices": choices }));
            let data = json!({ "actionId": select.id, "input": input });
            add_action(body, json!({ "type": "Action.Submit", "title": label, "data": data }));
        }
    }
}

fn add_action(body: &mut Vec<Value>, action: Value) {
    let row = body.last_mut().and_then(|last| last.get_mut("actions")?.as_array_mut());
    match row.filter(|row| row.len() < ROW) {
        Some(row) => row.push(action),
        None => body.push(json!({ "type": "ActionSet", "actions": [action] })),
    }
}

fn rich(runs: Vec<Value>) -> Value {
    json!({ "type": "RichTextBlock", "inlines": runs })
}

/// Literal text. A run is not read as Markdown, and one that ends between two braces holds no `{{DATE(…)}}`.
fn runs(text: &str, style: &Value) -> Vec<Value> {
    let is_function = |at: &usize| ["{{DATE", "{{TIME"].iter().any(|name| text[*at..].starts_with(name));
    let cuts = text.match_indices('{').map(|(at, _)| at).filter(is_function).map(|at| at + 1);
    let mut from = 0;
    let run = |to| {
        let mut run = style.clone();
        (run["type"], run["text"]) = ("TextRun".into(), text[std::mem::replace(&mut from, to)..to].into());
        run
    };
    cuts.chain([text.len()]).map(run).collect()
}

fn without_functions(text: &str) -> String {
    text.replace("{{DATE", "{\u{200B}{DATE").replace("{{TIME", "{\u{200B}{TIME")
}
