//! Writing other people's words to a terminal.

use std::io::Write;

/// The text with nothing in it that a terminal would act on: no escape sequence, no cursor movement and no change
/// of writing direction.
pub fn plain(text: &str) -> String {
    let acts = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown = |c| if acts(c) && !matches!(c, '\n' | '\t') { char::REPLACEMENT_CHARACTER } else { c };
    text.chars().filter(|c| *c != '\r').map(shown).collect()
}

/// Like [`plain`], for text that must not pass for a line of ours.
pub fn one_line(text: &str) -> String {
    plain(text).replace('\n', " ")
}

/// Writes to standard output at once. Nobody may be reading it.
pub fn print(text: &str) {
    let mut out = std::io::stdout().lock();
    let _ = out.write_all(plain(text).as_bytes()).and_then(|()| out.flush());
}

/// Like [`print`], to standard error.
pub fn eprint(text: &str) {
    let _ = std::io::stderr().write_all(plain(text).as_bytes());
}
