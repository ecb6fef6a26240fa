//! Discord's Markdown. It has no tables, entities or tilde fences, `__` underlines, and `||` hides text.

use channels_core::markdown::{CodeMarks, CommonMark, Dialect, Fence, Layout, Limit, Markers, Span, Text};

/// Discord says "characters", and no count of those is above this one.
pub(crate) const TEXT_LIMIT: Limit = Limit::utf16(2000);

/// Discord has only three levels of heading, so all are written in bold.
const BASE: CommonMark = CommonMark {
    tables: false,
    headings: false,
    images: false,
    mass_mentions: &["@everyone", "@here"],
    ..CommonMark::FULL
};

pub(crate) struct DiscordMarkdown;

/// Rewrites what CommonMark has written since `from`.
fn translate(out: &mut String, from: usize) {
    if out[from..].contains(['&', '|']) {
        let text = out.split_off(from).replace("&#32;", " ").replace("&#9;", "\t");
        out.push_str(&text.replace("&amp;", "&").replace("||", "|\\|"));
    }
}

fn starred(span: Span<'_>) -> Span<'_> {
    match span {
        Span::Bold(_) => Span::Bold("**"),
        Span::Strike(_) => Span::Strike("~~"),
        other => other,
    }
}

impl Dialect for DiscordMarkdown {
    fn layout(&self) -> Layout {
        BASE.layout()
    }

    fn text(&self, out: &mut String, text: Text<'_>) {
        let from = out.len();
        BASE.text(out, text);
        translate(out, from);
    }

    fn can_link(&self, url: &str) -> bool {
        url.starts_with("https://") || url.starts_with("http://")
    }

    fn open(&self, out: &mut String, span: Span<'_>) {
        BASE.open(out, starred(span));
    }

    fn close(&self, out: &mut String, span: Span<'_>) {
        let from = out.len();
        BASE.close(out, starred(span));
        translate(out, from);
    }

    fn code_span(&self, code: &str) -> Option<CodeMarks> {
        BASE.code_span(code)
    }

    fn code_block(&self, _code: &str, fence: Fence<'_>) -> CodeMarks {
        CodeMarks::new(format!("```{}\n", fence.language), "\n```")
    }

    /// Three backticks end a block wherever they stand.
    fn code(&self, out: &mut String, code: &str) {
        Markers::BASIC.code(out, code);
    }
}

/// Text that Discord shows as it is. A URL stays whole, since a backslash would become part of it.
pub(crate) fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let (mut in_url, mut starts_line) = (false, true);
    for (at, c) in text.char_indices() {
        let starts_url = || text[at..].starts_with("https://") || text[at..].starts_with("http://");
        in_url = if in_url { !c.is_whitespace() && c != '<' } else { c == 'h' && starts_url() };
        if !in_url && ("\\*_~`|[<".contains(c) || (starts_line && "#->".contains(c))) {
            out.push('\\');
        }
        starts_line = c == '\n' || (starts_line && c == ' ');
        out.push(c);
    }
    out
}
