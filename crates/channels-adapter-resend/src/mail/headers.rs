//! An email's headers, as Resend gives them.

use serde_json::{Map, Value};

const MAX_ID: usize = 250;
const MAX_LINE: usize = 200;

#[derive(Clone, Copy)]
pub struct Headers<'a>(Option<&'a Map<String, Value>>);

impl<'a> Headers<'a> {
    pub fn of(email: &'a Value) -> Self {
        Self(email["headers"].as_object())
    }

    /// One entry for each letter case that the name comes in.
    pub fn entries(self, name: &str) -> impl Iterator<Item = &'a Value> {
        self.0.into_iter().flatten().filter(move |(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// A header's values. One that is repeated comes as a list, or as a list's JSON in a string.
    pub fn all(self, name: &str) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let values = |value: &Value| match value {
            Value::Array(values) => values.iter().map(text).collect(),
            Value::String(list) if list.starts_with('[') => serde_json::from_str(list).unwrap_or(vec![list.clone()]),
            Value::Null => Vec::new(),
            value => vec![text(value)],
        };
        self.entries(name).flat_map(values).collect()
    }

    /// Whether any of a header's values, in lower case, meets a condition.
    pub fn any(self, name: &str, meets: impl Fn(&str) -> bool) -> bool {
        self.all(name).iter().any(|value| meets(&value.trim().to_ascii_lowercase()))
    }
}

/// The Message-IDs in a header that are safe to write into another.
pub fn message_ids(text: &str) -> impl Iterator<Item = &str> {
    let ids = text.split_inclusive('>').filter_map(|piece| piece.get(piece.rfind('<')?..));
    ids.filter(|id| (3..=MAX_ID).contains(&id.len()) && id.ends_with('>') && id.bytes().all(|b| b.is_ascii_graphic()))
}

/// Somebody's text, fit for a header.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1).take(MAX_LINE).collect()
}
