//! What differs between kinds of markup. Block layout and splitting are the same for all.

mod common_mark;
mod escape;
mod html;
mod markers;
mod plain;

use std::borrow::Cow;

pub use common_mark::CommonMark;
pub use html::Html;
pub use markers::{LinkForm, Markers};
pub use plain::Plain;

use crate::Unit;

/// A kind of markup. The provided methods write none, as [`Plain`] does.
pub trait Dialect: Send + Sync {
    /// How blocks are laid out, and what the markup can express.
    fn layout(&self) -> Layout {
        Layout::PLAIN
    }

    /// Writes text so that it is read as text.
    fn text(&self, out: &mut String, text: Text<'_>) {
        out.push_str(text.text);
    }

    /// Whether a link to `url` can be written as one. If not, it is shown as `label (url)`.
    fn can_link(&self, _url: &str) -> bool {
        false
    }

    /// Starts a span.
    fn open(&self, _out: &mut String, _span: Span<'_>) {}

    /// Ends a span.
    fn close(&self, _out: &mut String, _span: Span<'_>) {}

    /// What goes around `code` inside a line. With `None` it is written as text.
    fn code_span(&self, _code: &str) -> Option<CodeMarks> {
        None
    }

    /// What goes around `code` as a block, line ends included.
    fn code_block(&self, _code: &str, _fence: Fence<'_>) -> CodeMarks {
        CodeMarks::new("", "")
    }

    /// Writes one line of code.
    fn code(&self, out: &mut String, code: &str) {
        out.push_str(code);
    }

    /// The length of a rendering as the platform counts it.
    fn measure(&self, rendered: &str, unit: Unit) -> usize {
        unit.count(rendered)
    }
}

/// The facts about a dialect from which blocks are laid out. Strings are written as they are.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Whether the reader parses blocks as Markdown does. Then items keep their own markers and repeat them in a
    /// later part, code is indented with its list, and emphasis nests as it did in the source.
    pub markdown: bool,
    /// Whether `#` starts a heading. If not, headings are bold.
    pub headings: bool,
    /// Whether pipes make a table. If not, a table is aligned in a code block, or written a row to a line when it is
    /// wide or has links that a code block would disable.
    pub tables: bool,
    /// Whether an image can be shown. If not, it is a link.
    pub images: bool,
    /// Whether a span may hold code. If not, it is closed around the code.
    pub code_in_spans: bool,
    /// Whether a span may hold a line end. If not, it is closed and reopened.
    pub lines_in_spans: bool,
    /// Whether the reader shows a single line end as a space. Then each is written as a hard break.
    pub joins_lines: bool,
    /// What starts each line of a quote.
    pub quote: &'static str,
    /// What goes around the outermost quote instead.
    pub quote_tags: Option<(&'static str, &'static str)>,
    /// How each mass mention starts, such as `@everyone`. Outside code and URLs, a zero-width space is put after its
    /// first character unless [`Options::mass_mentions`](crate::Options::mass_mentions) is set.
    pub mass_mentions: &'static [&'static str],
}

impl Layout {
    /// The layout of text without markup.
    pub const PLAIN: Self = Self {
        markdown: false,
        headings: false,
        tables: false,
        images: false,
        code_in_spans: true,
        lines_in_spans: true,
        joins_lines: false,
        quote: "> ",
        quote_tags: None,
        mass_mentions: &[],
    };
}

/// A style around some text. Emphasis carries the delimiter that the source used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span<'a> {
    /// Strong emphasis.
    Bold(&'static str),
    /// Emphasis.
    Italic(&'static str),
    /// Struck-out text.
    Strike(&'static str),
    /// A label for this URL.
    Link(&'a str),
    /// This URL, written as its own label in angle brackets.
    Autolink(&'a str),
    /// The description of the image at this URL.
    Image(&'a str),
}

/// Text within one line and one style, and where it stands.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    /// The characters to show.
    pub text: &'a str,
    /// For each byte, whether Markdown might read it as inline markup here. The other bytes stood unescaped in the
    /// source, in the same surroundings, and were text there.
    pub guarded: &'a [bool],
    /// Whether nothing comes before it on its line but the markers of lists and quotes.
    pub starts_line: bool,
    /// Whether nothing comes after it on its line.
    pub ends_line: bool,
    /// The innermost span that was opened around it.
    pub span: Option<Span<'a>>,
}

/// How the source fenced a block of code.
#[derive(Clone, Copy, Debug)]
pub struct Fence<'a> {
    /// Letters, digits and `+#-._` only. It may be empty.
    pub language: &'a str,
    /// A backtick or a tilde.
    pub marker: char,
    /// How many markers there were.
    pub length: usize,
}

/// What goes before and after some code.
#[derive(Clone, Debug)]
pub struct CodeMarks {
    /// Goes before.
    pub open: Cow<'static, str>,
    /// Goes after.
    pub close: Cow<'static, str>,
}

impl CodeMarks {
    /// Marks from fixed or built strings.
    pub fn new(open: impl Into<Cow<'static, str>>, close: impl Into<Cow<'static, str>>) -> Self {
        Self { open: open.into(), close: close.into() }
    }
}

/// The mass mentions that many platforms share.
const COMMON_MENTIONS: &[&str] = &["@everyone", "@here", "@channel"];
/// Links of these schemes open a page or a draft, and run nothing.
const SAFE_SCHEMES: &[&str] = &["http", "https", "mailto"];

fn has_scheme(url: &str, schemes: &[&str]) -> bool {
    url.split_once(':').is_some_and(|(scheme, rest)| {
        !rest.trim_start_matches('/').is_empty() && schemes.iter().any(|safe| safe.eq_ignore_ascii_case(scheme))
    })
}
