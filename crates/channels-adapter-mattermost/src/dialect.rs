//! Mattermost's Markdown.

use channels_core::markdown::{CodeMarks, CommonMark, Dialect, Fence, Layout, Limit, Span, Text};

pub(crate) const TEXT_LIMIT: Limit = Limit::chars(16_383);
/// It leaves room for a backslash before each character.
pub(crate) const PLAIN_LIMIT: Limit = Limit::chars(TEXT_LIMIT.max / 2);
pub(crate) const MASS_MENTIONS: &[&str] = &["@all", "@channel", "@here"];

/// Readers' clients would fetch an image from any address that the model wrote, so it is a link.
const BASE: CommonMark = CommonMark { images: false, mass_mentions: MASS_MENTIONS, ..CommonMark::FULL };

pub(crate) struct MattermostMarkdown;

impl Dialect for MattermostMarkdown {
    fn layout(&self) -> Layout {
        BASE.layout()
    }

    /// The server finds mentions in a URL too, where a space of no width would break the link.
    fn text(&self, out: &mut String, text: Text<'_>) {
        let from = out.len();
        BASE.text(out, text);
        if !(text.text.contains('@') && text.text.contains("://")) {
            return;
        }
        for word in out.split_off(from).split_inclusive(char::is_whitespace) {
            let (start, url) = word.split_at(word.find("://").unwrap_or(word.len()));
            out.push_str(start);
            for (at, c) in url.char_indices() {
                let starts =
                    |mention: &&str| url[at..].get(..mention.len()).is_some_and(|it| it.eq_ignore_ascii_case(mention));
                let ends = |mention: &&str| !url[at + mention.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
                if MASS_MENTIONS.iter().any(|it| starts(it) && ends(it)) { out.push_str("%40") } else { out.push(c) }
            }
        }
    }

    fn can_link(&self, url: &str) -> bool {
        BASE.can_link(url)
    }

    fn open(&self, out: &mut String, span: Span<'_>) {
        BASE.open(out, span);
    }

    fn close(&self, out: &mut String, span: Span<'_>) {
        BASE.close(out, span);
    }

    fn code_span(&self, code: &str) -> Option<CodeMarks> {
        BASE.code_span(code)
    }

    fn code_block(&self, code: &str, fence: Fence<'_>) -> CodeMarks {
        BASE.code_block(code, fence)
    }
}
