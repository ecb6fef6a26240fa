//! Linear's Markdown: mentions and files in what people write, and what the bot writes.

use channels_adapter_kit::api::Url;
use channels_adapter_kit::content::{attachment, unreadable};
use channels_core::adapter::Text;
use channels_core::markdown::{CommonMark, Document, Limit, Options};
use channels_core::settings::TextFormat;
use channels_core::{Attachment, Message};
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use crate::Linear;
use crate::workspaces::Me;

/// An image is fetched without a click, which would let a model's text carry data out, so it becomes a link.
pub(crate) const DIALECT: CommonMark = CommonMark { images: false, mass_mentions: &[], ..CommonMark::FULL };
/// Linear publishes no limit, so this one is ours.
pub(crate) const LIMIT: Limit = Limit::utf16(20_000);

pub(crate) fn literal(text: &str) -> String {
    Document::literal(text).render(&DIALECT, Options::default())
}

pub(crate) fn markdown(text: Text<'_>) -> String {
    if text.format == TextFormat::Plain { literal(text.body) } else { text.body.to_owned() }
}

/// Whether a name that comes before `rest` ends there. A dot within a name is part of it.
fn ends_name(rest: &str) -> bool {
    !rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '-'))
}

fn mentions(text: &str, name: &str) -> bool {
    let is_it = |at: usize| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let after = after.split_at_checked(name.len()).filter(|(word, _)| word.eq_ignore_ascii_case(name));
        after.is_some_and(|(_, rest)| ends_name(rest)) && !before.ends_with(|c: char| c.is_alphanumeric() || c == '/')
    };
    !name.is_empty() && text.match_indices('@').any(|(at, _)| is_it(at))
}

/// Writes the bot's bare profile URL as `@name`, as people see it, so that a command after it is understood.
fn with_handle(body: &str, me: &Me) -> String {
    if me.url.is_empty() {
        return body.to_owned();
    }
    let mut pieces = body.split(&me.url);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_bare = ends_name(piece) && !text.ends_with("](") && !text.ends_with('<');
        text.extend(if is_bare { ["@", &me.name, piece] } else { ["", &me.url, piece] });
    }
    text
}

fn file(name: &str, url: &str) -> Attachment {
    attachment(Some(name), mime_guess::from_path(name).first_raw(), None, url)
}

impl Linear {
    /// A comment or a prompt. A mention in code or in a quotation calls nobody.
    pub(crate) fn message(&self, id: &str, body: &str, me: &Me) -> Message {
        let text = with_handle(body, me);
        let (mut is_mention, mut files, mut quiet, mut link) = (false, Vec::new(), 0_usize, None);
        for event in TextMergeStream::new(Parser::new(&text)) {
            match event {
                Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_)) => quiet += 1,
                Event::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_)) => quiet = quiet.saturating_sub(1),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    is_mention |= quiet == 0 && !me.url.is_empty() && *dest_url == *me.url;
                    let is_upload = Url::parse(&dest_url).is_ok_and(|url| self.uploads.owns(&url, &[]));
                    link = is_upload.then(|| (dest_url, String::new()));
                }
                Event::End(TagEnd::Link | TagEnd::Image) => {
                    files.extend(link.take().map(|(url, name)| file(&name, &url)))
                }
                Event::Text(words) => {
                    is_mention |=
                        quiet == 0 && self.other_name.iter().chain([&me.name]).any(|name| mentions(&words, name));
                    link.iter_mut().for_each(|(_, name)| name.push_str(&words));
                }
                _ => {}
            }
        }
        let first_word = text.split_whitespace().next().unwrap_or_default();
        let addresses_others = !is_mention && (first_word.starts_with('@') || first_word.contains("/profiles/"));
        let mut message = Message::new(id, if text.trim().is_empty() { unreadable("") } else { text });
        (message.is_mention, message.addresses_others, message.attachments) = (is_mention, addresses_others, files);
        message
    }
}
