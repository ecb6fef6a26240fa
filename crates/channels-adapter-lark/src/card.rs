//! Everything that the bot writes is a card, in Card JSON 2.0: only cards show tables, and only a card can be edited
//! into one.

use channels_core::adapter::{Content, Failure, PlatformResult};
use channels_core::markdown::{CommonMark, Document, Options};
use channels_core::settings::TextFormat;
use channels_core::{ButtonStyle, Card, CardItem, ThreadRef};
use serde_json::{Value, json};

/// An image must be uploaded first, so one at a URL is a link. `<at id=all>` notifies a group.
pub(crate) const DIALECT: CommonMark = CommonMark { images: false, mass_mentions: &["<at"], ..CommonMark::FULL };
/// The element that a stream writes to.
pub(crate) const STREAMED: &str = "reply";
const SUMMARY_CHARS: usize = 60;

fn plain(text: &str) -> Value {
    json!({ "tag": "plain_text", "content": text })
}

pub(crate) fn render(document: &Document<'_>) -> String {
    document.render(&DIALECT, Options::default())
}

/// What the chat list and a notification show in place of "[Card]".
pub(crate) fn summary(text: &str) -> Value {
    let words = text.trim_start().chars().filter(|c| !"*`#<>\\".contains(*c)).take(SUMMARY_CHARS);
    json!({ "content": words.map(|c| if c.is_whitespace() { ' ' } else { c }).collect::<String>() })
}

fn whole(gist: &str, elements: Vec<Value>) -> Value {
    let config = json!({ "update_multi": true, "streaming_mode": false, "summary": summary(gist) });
    json!({ "schema": "2.0", "config": config, "body": { "elements": elements } })
}

pub(crate) fn streaming(markdown: &str) -> Value {
    let mut card = whole(markdown, vec![json!({ "tag": "markdown", "element_id": STREAMED, "content": markdown })]);
    card["config"]["streaming_mode"] = true.into();
    card
}

pub(crate) fn write(thread: &ThreadRef, content: Content<'_>) -> PlatformResult<Value> {
    Ok(match content {
        Content::Text(text) if text.format == TextFormat::Markdown => {
            whole(text.body, vec![json!({ "tag": "markdown", "content": text.body })])
        }
        Content::Text(text) => whole(text.body, vec![json!({ "tag": "div", "text": plain(text.body) })]),
        Content::Card(card) => structured(thread, card),
        Content::File(_) => return Err(Failure::Rejected.because("a message cannot be changed into a file")),
    })
}

fn structured(thread: &ThreadRef, card: &Card) -> Value {
    let is_button = |item: &CardItem| match item {
        CardItem::Link { url, .. } => url.starts_with("https://") || url.starts_with("http://"),
        item => matches!(item, CardItem::Button(_)),
    };
    let callback = |id: &str, value: Option<&str>| {
        let value = json!({ "id": id, "value": value, "direct": thread.is_direct(), "root": thread.id.topic });
        json!([{ "type": "callback", "value": value }])
    };
    let element = |item: &CardItem| match item {
        CardItem::Button(button) => {
            let style = match button.style {
                ButtonStyle::Default => "default",
                ButtonStyle::Primary => "primary",
                ButtonStyle::Danger => "danger",
            };
            let behaviors = callback(&button.id, button.value.as_deref());
            json!({ "tag": "button", "text": plain(&button.label), "type": style, "behaviors": behaviors })
        }
        CardItem::Link { label, url } if is_button(item) => {
            json!({ "tag": "button", "text": plain(label), "behaviors": [{ "type": "open_url", "default_url": url }] })
        }
        CardItem::Select(select) => {
            let options = select.options.iter().map(|one| json!({ "text": plain(&one.label), "value": one.value }));
            let (options, behaviors) = (Vec::from_iter(options), callback(&select.id, None));
            let placeholder = plain(&select.label);
            json!({ "tag": "select_static", "placeholder": placeholder, "options": options, "behaviors": behaviors })
        }
        item => json!({ "tag": "markdown", "content": render(&Document::parse(&item.to_markdown())) }),
    };
    let rows = card.items.chunk_by(|left, right| is_button(left) && is_button(right)).map(|row| match row {
        [item] => element(item),
        buttons => {
            let column = |item| json!({ "tag": "column", "width": "auto", "elements": [element(item)] });
            json!({ "tag": "column_set", "flex_mode": "flow", "columns": Vec::from_iter(buttons.iter().map(column)) })
        }
    });
    let gist = card.items.first().filter(|_| card.title.is_empty()).map(CardItem::to_markdown);
    let mut written = whole(gist.as_deref().unwrap_or(&card.title), rows.collect());
    // A press on a forwarded copy would name a thread of another chat.
    written["config"]["enable_forward"] = false.into();
    if !card.title.is_empty() {
        written["header"] = json!({ "title": plain(&card.title) });
    }
    written
}
