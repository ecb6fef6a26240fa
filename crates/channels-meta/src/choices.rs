//! A card as Meta's platforms can show one: some text, and a few things to tap.

use channels_core::markdown::{Dialect, Document, Options};
use channels_core::{Action, Card, CardItem};

/// The most bytes that a payload holds besides its action's id and value, if those are under 1,000.
pub const OVERHEAD: usize = "[999]=;".len();

/// A button, or an option of a select.
pub struct Choice<'a> {
    /// What people see.
    pub label: &'a str,
    /// What comes back when it is tapped. [`action`] reads it.
    pub payload: String,
}

/// The card's text in this dialect, and its choices in order. Meta refuses a message with no text, so the labels
/// stand in for it.
pub fn flatten<'a>(card: &'a Card, dialect: &dyn Dialect) -> (String, Vec<Choice<'a>>) {
    let (mut choices, mut questions) = (Vec::new(), Vec::new());
    let mut offer = |label: &'a str, id, value| choices.push(Choice { label: label.trim(), payload: pack(id, value) });
    for item in &card.items {
        match item {
            CardItem::Button(button) => offer(&button.label, &button.id, button.value.as_deref()),
            CardItem::Select(select) => {
                questions.push(select.label.trim());
                select.options.iter().for_each(|option| offer(&option.label, &select.id, Some(&option.value)));
            }
            _ => {}
        }
    }
    let markdown = card.markdown_of(|item| !matches!(item, CardItem::Button(_) | CardItem::Select(_)));
    let said = Document::parse(&markdown).render(dialect, Options::default());
    let lines: Vec<_> = [said.trim()].into_iter().chain(questions).filter(|line| !line.is_empty()).collect();
    let labels = || choices.iter().map(|choice| choice.label).collect::<Vec<_>>().join(" / ");
    (if lines.is_empty() { labels() } else { lines.join("\n\n") }, choices)
}

/// It adds no control character, and neither starts nor ends with a space, which Meta refuses.
fn pack(id: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!("[{}]{id}={value};", id.len()),
        None => format!("[{}]{id};", id.len()),
    }
}

fn unpack(payload: &str) -> Option<(&str, Option<&str>)> {
    let (length, rest) = payload.strip_prefix('[')?.strip_suffix(';')?.split_once(']')?;
    match rest.split_at_checked(length.parse().ok()?)? {
        (id, "") => Some((id, None)),
        (id, value) => Some((id, Some(value.strip_prefix('=')?))),
    }
}

/// The action of a [`Choice`]. The payload of a button that something else made gives `None`.
pub fn action(payload: &str) -> Option<Action> {
    let (id, value) = unpack(payload)?;
    Some(Action { id: id.to_owned(), value: value.map(str::to_owned), ..Action::default() })
}
