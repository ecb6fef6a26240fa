//! Says who is speaking in a shared thread, in a way that no name or text can imitate.

use channels_core::Author;

const LONGEST_NAME: usize = 64;

fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The character of a prefix that a model would read this one as.
fn fold(c: char) -> char {
    match c {
        '［' | '【' | '⟦' | '〔' => '[',
        '］' | '】' | '⟧' | '〕' => ']',
        '（' => '(',
        '）' => ')',
        '＠' => '@',
        '：' => ':',
        c => c,
    }
}

/// A name or id with nothing that could end the prefix or start another.
pub fn label(text: &str) -> String {
    let is_safe = |c: char| !c.is_control() && !is_line_break(c) && !"[]()@".contains(fold(c));
    text.chars().filter(|c| is_safe(*c)).take(LONGEST_NAME).collect::<String>().trim().to_owned()
}

fn prefix(author: &Author) -> String {
    let (name, id) = (label(&author.name), label(&author.id));
    format!("[{} (@{id})]: ", if name.is_empty() { &id } else { &name })
}

/// The text without its speaker's prefix, for a reader who is shown the author beside it.
pub fn unprefixed(author: &Author, mut text: String) -> String {
    let prefix = prefix(author);
    if text.starts_with(&prefix) { text.split_off(prefix.len()) } else { text }
}

/// `[Name (@id)]: text`
pub fn prefixed(author: &Author, text: &str) -> String {
    let mut prefixed = prefix(author);
    for line in text.split_inclusive(is_line_break) {
        let folded: String = line.chars().map(fold).collect();
        let lead = folded.find(char::is_alphanumeric).map_or(&*folded, |at| &folded[..at]);
        let names_someone = folded.contains("(@") && (lead.contains('[') || folded.contains(")]"));
        if names_someone || (lead.contains('[') && folded.contains("]:")) {
            prefixed += &folded.replace('[', "\\[").replace(']', "\\]");
        } else {
            prefixed += line;
        }
    }
    prefixed
}
