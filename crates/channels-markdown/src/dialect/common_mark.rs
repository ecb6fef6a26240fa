//! Standard Markdown out.

use std::collections::BTreeSet;

use super::{COMMON_MENTIONS, CodeMarks, Dialect, Fence, Layout, Span, Text, escape};
use crate::mentions::{after_mention, url_goes_on};

/// Standard Markdown, less what the platform lacks.
///
/// The rendering of an [unfinished](crate::Document::unfinished) reply, up to [`open_len`](crate::Part::open_len),
/// is a prefix of every later one, so it can feed a stream that only appends. The exceptions change text that was
/// already shown: setext headings, link definitions after their use, tables without leading pipes or where
/// `tables` is off, and code spans of over 256 bytes.
///
/// ```
/// use channels_markdown::{CommonMark, Document, Options};
///
/// const CHAT: CommonMark = CommonMark { headings: false, mass_mentions: &["<!here"], ..CommonMark::FULL };
/// let text = Document::parse("# Hi\n\n&lt;!here>, <@U1>").render(&CHAT, Options::default());
/// assert_eq!(text, "**Hi**\n\n<\u{200B}!here>, <@U1>");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct CommonMark {
    /// See [`Layout::tables`].
    pub tables: bool,
    /// See [`Layout::headings`].
    pub headings: bool,
    /// See [`Layout::images`].
    pub images: bool,
    /// See [`Layout::joins_lines`].
    pub joins_lines: bool,
    /// See [`Layout::mass_mentions`].
    pub mass_mentions: &'static [&'static str],
}

impl CommonMark {
    /// Everything is supported, and `@everyone`, `@here` and `@channel` are mass mentions.
    pub const FULL: Self =
        Self { tables: true, headings: true, images: true, joins_lines: false, mass_mentions: COMMON_MENTIONS };

    /// Whether `c`, between `before` and `after`, would be read as inline markup.
    fn is_markup(c: u8, before: &str, after: &str, guarded: bool, ends_line: bool) -> bool {
        let spaced = || before.ends_with(' ') && (after.starts_with(' ') || (after.is_empty() && ends_line));
        match c {
            // A stray backtick could pair with one that this dialect writes, and let code out as text.
            b'`' => true,
            b'\\' => after.chars().next().is_none_or(|next| next.is_ascii_punctuation()),
            b'*' | b'~' => guarded && !spaced(),
            b'_' => {
                guarded
                    && !spaced()
                    && !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric))
            }
            b'[' | b']' => guarded,
            // These would turn a link or brackets beside them into something else, or close a heading.
            b'!' => guarded && after.is_empty() && !ends_line,
            b'(' | b':' => before.ends_with(']') && (guarded || after.trim_start().starts_with('<')),
            b'#' => guarded && before.ends_with([' ', '#']) && (after.is_empty() || after.starts_with('#')),
            _ => false,
        }
    }

    /// Whether `text`, which starts with `<`, would be read as HTML or an autolink.
    fn is_tag(&self, text: &str) -> bool {
        // A mass mention is either allowed, and must stay as it is, or is broken up later.
        text[1..].starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '/' | '!' | '?'))
            && after_mention(text, self.mass_mentions).is_none()
    }
}

impl Dialect for CommonMark {
    fn layout(&self) -> Layout {
        let Self { tables, headings, images, joins_lines, mass_mentions } = *self;
        Layout { markdown: true, tables, headings, images, joins_lines, mass_mentions, ..Layout::PLAIN }
    }

    fn text(&self, out: &mut String, text: Text<'_>) {
        let Text { text: line, guarded, starts_line, ends_line, span } = text;
        if let Some(Span::Autolink(_)) = span {
            return out.push_str(line);
        }
        let mut written = 0;
        if starts_line && (line.starts_with("    ") || line.trim_start_matches(' ').starts_with('\t')) {
            // As an entity, the first space keeps the line from being code.
            out.push_str(if line.starts_with(' ') { "&#32;" } else { "&#9;" });
            written = 1;
        }
        let block_marker = if starts_line && written == 0 { block_marker(line, ends_line) } else { None };
        let (mut in_url, mut after_label) = (false, false);
        for (at, byte) in line.bytes().enumerate().filter(|(_, byte)| byte.is_ascii() && !byte.is_ascii_alphanumeric())
        {
            let (before, rest) = line.split_at(at);
            in_url = url_goes_on(in_url, rest);
            let escape = match byte {
                _ if block_marker == Some(at) => true,
                b'&' => starts_entity(rest),
                // Unescaped, these could complete what was no link.
                b'"' | b'\'' | b'(' | b')' if after_label && guarded.get(at) == Some(&true) => true,
                b'<' => self.is_tag(rest),
                _ => Self::is_markup(byte, before, &rest[1..], !in_url && guarded.get(at) == Some(&true), ends_line),
            };
            after_label |= byte == b'(' && !escape && before.ends_with(']');
            if escape {
                out.push_str(&line[written..at]);
                out.push_str(if byte == b'&' { "&amp;" } else { "\\" });
                written = at + usize::from(byte == b'&');
            }
        }
        out.push_str(&line[written..]);
    }

    fn can_link(&self, url: &str) -> bool {
        // A platform that writes links as `<url|label>` would make a mention of these.
        !url.is_empty() && !url.starts_with(['!', '@'])
    }

    fn open(&self, out: &mut String, span: Span<'_>) {
        out.push_str(match span {
            Span::Bold(marker) | Span::Italic(marker) | Span::Strike(marker) => marker,
            Span::Link(_) => "[",
            Span::Autolink(_) => "<",
            Span::Image(_) => "![",
        });
    }

    fn close(&self, out: &mut String, span: Span<'_>) {
        match span {
            Span::Bold(marker) | Span::Italic(marker) | Span::Strike(marker) => out.push_str(marker),
            Span::Autolink(_) => out.push('>'),
            Span::Link(url) | Span::Image(url) => {
                out.push_str("](");
                let url = escape::url(url, if parentheses_balance(url) { "" } else { "()" });
                for (at, c) in url.char_indices() {
                    if c == '&' && starts_entity(&url[at..]) { out.push_str("&amp;") } else { out.push(c) }
                }
                out.push(')');
            }
        }
    }

    fn code_span(&self, code: &str) -> Option<CodeMarks> {
        let padded = code.starts_with('`')
            || code.ends_with('`')
            || (code.starts_with(' ') && code.ends_with(' ') && code.contains(|c| c != ' '));
        if !padded && !code.contains('`') {
            return Some(CodeMarks::new("`", "`"));
        }
        let taken: BTreeSet<usize> = code.split(|c| c != '`').map(str::len).collect();
        let ticks = "`".repeat((1..).find(|length| !taken.contains(length))?);
        let pad = if padded { " " } else { "" };
        Some(CodeMarks::new(format!("{ticks}{pad}"), format!("{pad}{ticks}")))
    }

    fn code_block(&self, code: &str, fence: Fence<'_>) -> CodeMarks {
        let closers = code.lines().map(str::trim).filter(|line| line.chars().all(|c| c == fence.marker));
        let length = closers.map(|line| line.len() + 1).fold(fence.length, usize::max);
        let line = fence.marker.to_string().repeat(length);
        CodeMarks::new(format!("{line}{}\n", fence.language), format!("\n{line}"))
    }
}

/// The offset of the character that would make `line` start a block.
fn block_marker(line: &str, ends_line: bool) -> Option<usize> {
    let text = line.trim_start_matches(' ');
    let ends_marker = |rest: &str| rest.starts_with([' ', '\t']) || (rest.is_empty() && ends_line);
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.len() < text.len() {
        return after_digits.strip_prefix(['.', ')']).is_some_and(ends_marker).then(|| line.len() - after_digits.len());
    }
    let is_marker = text.starts_with('>')
        || text.starts_with("~~~")
        || text.strip_prefix(['-', '+', '*']).is_some_and(ends_marker)
        || (text.starts_with('#') && ends_marker(text.trim_start_matches('#')))
        // A rule, a heading's underline or a table's delimiter row.
        || (ends_line && !text.is_empty() && text.bytes().all(|byte| b"-=*_|: \t\r".contains(&byte)));
    is_marker.then(|| line.len() - text.len())
}

/// Whether `text`, which starts with `&`, has the form of an entity.
fn starts_entity(text: &str) -> bool {
    let name = text[1..].strip_prefix('#').unwrap_or(&text[1..]);
    let rest = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    rest.len() < name.len() && rest.starts_with(';')
}

/// Whether a Markdown parser would read the parentheses in `url` as part of it. All nest three deep.
fn parentheses_balance(url: &str) -> bool {
    let depth = url.bytes().try_fold(0_u8, |depth, byte| match byte {
        b'(' => (depth < 3).then_some(depth + 1),
        b')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}
