//! What services that text a phone have in common: plain text, addresses for ids, tapbacks, and no mentions.

use std::time::Duration;

use channels_core::adapter::{Abilities, Content, Failure, PlatformResult, Profile, StatusKind};
use channels_core::markdown::{Limit, Plain};
use channels_core::settings::ToolDisplayMode;
use channels_core::{Attachment, AttachmentSource, Author, File, Message, MessageId, ThreadKind, ThreadRef, Timestamp};
use url::Url;

use crate::content::{attachment, unreadable};
use crate::emoji::Emoji;
use crate::read_back::Confirmed;

const TAPBACKS: [(&str, &str); 6] =
    [("love", "❤️"), ("like", "👍"), ("dislike", "👎"), ("laugh", "😂"), ("emphasize", "‼️"), ("question", "❓")];

/// The bubble goes by itself after about a minute, or with the next message.
const TYPING: StatusKind =
    StatusKind { refresh: Some(Duration::from_secs(45)), needs_clearing: false, shows_text: false };

/// A service on which each post makes a phone ring.
pub fn profile(kind: &'static str, name: &'static str) -> Profile {
    let mut profile = Profile::new(kind, name);
    (profile.joins_steps, profile.tool_display) = (true, ToolDisplayMode::Hidden);
    profile
}

/// Plain text of this many UTF-16 units, and with `types` the typing bubble outside groups.
pub fn abilities(thread: &ThreadRef, units: usize, types: bool) -> Abilities<'static> {
    let mut abilities = Abilities::new(&Plain, Limit::utf16(units));
    abilities.status = (types && thread.is_direct()).then_some(TYPING);
    abilities
}

/// The text of a post, for a service that takes nothing else.
pub fn text(content: Content<'_>) -> PlatformResult<&str> {
    match content {
        Content::Text(text) => Ok(text.body),
        _ => Err(Failure::BadFormatting.because("only text can be sent")),
    }
}

/// A number or an email address as services write it, from how a person may have typed it.
pub fn address(typed: &str) -> String {
    if typed.contains('@') { typed.trim().to_lowercase() } else { typed.replace([' ', '-', '.', '(', ')'], "") }
}

/// Whoever has this number or email address.
pub fn author(address: &str) -> Author {
    Author::new(address.to_lowercase(), address)
}

/// The conversation with one person. Its room is their address, so it outlives the service's own chats.
pub fn direct(address: &str) -> ThreadRef {
    ThreadRef::new(ThreadKind::Direct, address.to_lowercase())
}

/// A group chat. Only the service can say that a chat is one: its id proves nothing.
pub fn group(id: &str) -> ThreadRef {
    ThreadRef::new(ThreadKind::Room, id)
}

/// A message, which mentions the bot if it holds the bot's name as a word. With no content, it says what `kind` it was.
pub fn message(id: &str, text: &str, attachments: Vec<Attachment>, kind: &str, bot: &str) -> Message {
    // This character stands where a file is.
    let text = text.replace('\u{fffc}', "");
    let is_empty = text.trim().is_empty() && attachments.is_empty();
    let mut message = Message::new(id, if is_empty { unreadable(kind) } else { text });
    (message.is_mention, message.attachments) = (!is_empty && names(&message.text, bot), attachments);
    message
}

fn names(text: &str, name: &str) -> bool {
    let (text, name) = (text.to_lowercase(), name.to_lowercase());
    let joins = |c: char| c.is_alphanumeric() || "_-/".contains(c);
    let is_word = |at: usize| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        // An address or a host name is one word.
        !before.strip_suffix(['@', '.']).unwrap_or(before).ends_with(joins)
            && !after.strip_prefix(['@', '.']).unwrap_or(after).starts_with(joins)
    };
    !name.is_empty() && text.match_indices(&name).any(|(at, _)| is_word(at))
}

/// A file at a public URL, typed by the end of its name.
pub fn linked_file(url: &str) -> Option<Attachment> {
    let parsed = Url::parse(url).ok()?;
    let name = parsed.path_segments()?.next_back()?;
    let file = attachment(Some(name), mime_guess::from_path(name).first_raw(), None, "");
    Some(Attachment { source: AttachmentSource::Url(url.to_owned()), ..file })
}

/// A file's name as it can end a path or a URL. A phone takes the type from the extension, so there is one.
pub fn file_name(file: &File) -> String {
    let name = file.name.replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "_");
    let name = Some(name.trim_start_matches('.')).filter(|name| !name.is_empty()).unwrap_or("file");
    let known = mime_guess::get_mime_extensions_str(&file.mime_type).unwrap_or_default();
    // A type can have many, in the order of the alphabet.
    let mut usual = file.mime_type.rsplit('/').take(1).chain(["txt", "mp3", "bin"]);
    match usual.find(|usual| known.contains(usual)).or(known.first().copied()) {
        Some(extension) if !name.contains('.') => format!("{name}.{extension}"),
        _ => name.to_owned(),
    }
}

/// The tapback's name for an emoji, in any skin tone, or for its short code.
pub fn tapback(emoji: &str) -> PlatformResult<&'static str> {
    let plain = Emoji::find(emoji).map_or("", |known| known.text);
    let plain = plain.trim_end_matches(|c| ('\u{1f3fb}'..='\u{1f3ff}').contains(&c));
    let found = TAPBACKS.iter().find(|(name, own)| *name == emoji || *own == plain);
    found.map(|(name, _)| *name).ok_or_else(|| Failure::Rejected.because("the only reactions are ❤️ 👍 👎 😂 ‼️ ❓"))
}

/// The emoji for a tapback's name. Any other name stays as it is.
pub fn tapback_emoji(name: &str) -> &str {
    TAPBACKS.iter().find(|(own, _)| *own == name).map_or(name, |(_, emoji)| emoji)
}

/// Reading back by text, where a post carries no key. It keeps the ids of this process's latest posts, so that an
/// earlier one with the same words is not taken for the one in doubt.
#[derive(Default)]
pub struct Posted(Confirmed);

impl Posted {
    /// The earliest time of a message that can be that of a send which began at `since`. See [`crate::read_back`].
    pub fn earliest(since: Timestamp) -> Timestamp {
        Timestamp(since.0 / 1000 * 1000)
    }

    /// Notes the id that a post got.
    pub fn note(&self, id: Option<&str>) -> Option<MessageId> {
        self.0.note("", id?);
        id.map(Into::into)
    }

    /// Among the bot's recent messages, each an id and a text, one that says `text` and is no other post's.
    pub fn find<'a>(&self, text: &str, recent: impl IntoIterator<Item = (&'a str, &'a str)>) -> Option<MessageId> {
        let is_it = |(id, said): &(&str, &str)| said.trim() == text.trim() && !self.0.has("", id);
        self.note(recent.into_iter().find(is_it).map(|(id, _)| id))
    }
}
