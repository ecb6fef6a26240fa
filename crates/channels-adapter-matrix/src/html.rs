//! A message's `formatted_body`: its Markdown, in the tags that the specification lists.

use std::fmt::Write;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use ruma::matrix_uri::MatrixId;
use ruma::{MatrixToUri, OwnedUserId, UserId};

/// The schemes that the specification lets a link have.
const SCHEMES: [&str; 5] = ["https:", "http:", "ftp:", "mailto:", "magnet:"];

#[derive(Default)]
pub(crate) struct Formatted {
    pub html: String,
    /// The people that it names outside code blocks and spans, by a link or by their whole id.
    pub mentions: Vec<OwnedUserId>,
}

/// The user that a `matrix.to` link leads to.
pub(crate) fn linked_user(url: &str) -> Option<OwnedUserId> {
    match MatrixToUri::parse(url).ok()?.id() {
        MatrixId::User(user) => Some(user.clone()),
        _ => None,
    }
}

/// The whole user ids that stand as words in a text.
pub(crate) fn named_users(text: &str) -> impl Iterator<Item = OwnedUserId> {
    let words = text.split(|c: char| c.is_whitespace() || "(),;!?\"'".contains(c)).filter(|word| word.starts_with('@'));
    words.filter_map(|word| UserId::parse(word.trim_end_matches(['.', ':'])).ok())
}

pub(crate) fn format(markdown: &str) -> Formatted {
    let (mut out, mut closers) = (Formatted::default(), Vec::new());
    let parser = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    for event in pulldown_cmark::TextMergeStream::new(parser) {
        match event {
            Event::Start(tag) => closers.push(out.open(tag, closers.last().copied())),
            Event::End(_) => out.html.push_str(closers.pop().unwrap_or_default()),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                if closers.last() != Some(&END_CODE) {
                    out.mentions.extend(named_users(&text));
                }
                out.text(&text);
            }
            Event::Code(code) => {
                out.html.push_str("<code>");
                out.text(&code);
                out.html.push_str("</code>");
            }
            Event::SoftBreak | Event::HardBreak => out.html.push_str("<br>"),
            Event::Rule => out.html.push_str("<hr>"),
            _ => {}
        }
    }
    // Clients put space round a paragraph, which a message of one does not want.
    if let Some(only) = out.html.strip_prefix("<p>").and_then(|rest| rest.strip_suffix("</p>"))
        && !only.contains("</p>")
    {
        out.html = only.to_owned();
    }
    out.mentions.sort();
    out.mentions.dedup();
    out
}

const END_CODE: &str = "</code></pre>";
const END_HEAD: &str = "</tr></thead><tbody>";

impl Formatted {
    fn text(&mut self, text: &str) {
        for c in text.chars() {
            match c {
                '&' => self.html.push_str("&amp;"),
                '<' => self.html.push_str("&lt;"),
                '>' => self.html.push_str("&gt;"),
                c => self.html.push(c),
            }
        }
    }

    fn attribute(&mut self, start: &str, value: &str) {
        self.html.push_str(start);
        self.text(&value.replace('"', "%22"));
        self.html.push('"');
    }

    /// Writes a start tag, and gives what ends it. `within` is what ends its parent.
    fn open(&mut self, tag: Tag<'_>, within: Option<&str>) -> &'static str {
        let (open, close) = match tag {
            Tag::Paragraph | Tag::HtmlBlock => ("<p>", "</p>"),
            Tag::Heading { level, .. } => {
                let _ = write!(self.html, "<{level}>");
                ("", ["</h1>", "</h2>", "</h3>", "</h4>", "</h5>", "</h6>"][level as usize - 1])
            }
            Tag::BlockQuote(_) => ("<blockquote>", "</blockquote>"),
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) if !language.is_empty() => {
                self.attribute("<pre><code class=\"language-", &language);
                (">", END_CODE)
            }
            Tag::CodeBlock(_) => ("<pre><code>", END_CODE),
            Tag::List(None) => ("<ul>", "</ul>"),
            Tag::List(Some(1)) => ("<ol>", "</ol>"),
            Tag::List(Some(start)) => {
                self.attribute("<ol start=\"", &start.to_string());
                (">", "</ol>")
            }
            Tag::Item => ("<li>", "</li>"),
            Tag::Table(_) => ("<table>", "</tbody></table>"),
            Tag::TableHead => ("<thead><tr>", END_HEAD),
            Tag::TableRow => ("<tr>", "</tr>"),
            Tag::TableCell if within == Some(END_HEAD) => ("<th>", "</th>"),
            Tag::TableCell => ("<td>", "</td>"),
            Tag::Emphasis => ("<em>", "</em>"),
            Tag::Strong => ("<strong>", "</strong>"),
            Tag::Strikethrough => ("<del>", "</del>"),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }
                if SCHEMES
                    .iter()
                    .any(|scheme| dest_url.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme))) =>
            {
                self.mentions.extend(linked_user(&dest_url));
                self.attribute("<a href=\"", &dest_url);
                (">", "</a>")
            }
            _ => ("", ""),
        };
        self.html.push_str(open);
        close
    }
}
