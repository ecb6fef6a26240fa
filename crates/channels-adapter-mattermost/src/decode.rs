//! What one post says.

use channels_adapter_kit::content::{add_line, attachment, unreadable};
use channels_adapter_kit::json::Fields;
use channels_core::{Author, Message};
use serde_json::Value;

use crate::adapter::Site;
use crate::dialect::MASS_MENTIONS;

/// When the server made a post, in milliseconds.
pub(crate) fn created(post: &Value) -> u64 {
    post["create_at"].as_u64().unwrap_or_default()
}

/// The author of a post or a reaction, with no name yet.
pub(crate) fn author(post: &Value, site: &Site) -> Option<Author> {
    let mut author = Author::new(post.given("user_id")?, "");
    author.is_self = *author.id == site.id;
    // A webhook posts under the id of whoever made it.
    author.is_bot = ["from_bot", "from_webhook"].into_iter().any(|prop| post["props"][prop] == "true");
    Some(author)
}

/// `None` for what the server itself posts, such as who has joined.
pub(crate) fn message(post: &Value, site: &Site) -> Option<Message> {
    if post.string("type").starts_with("system_") {
        return None;
    }
    let mut message = Message::new(post.given("id")?, post.string("message"));
    for card in post["props"].list("attachments") {
        ["pretext", "title", "text"].into_iter().for_each(|part| add_line(&mut message.text, card.string(part)));
        for field in card.list("fields") {
            let value = field["value"].as_str().map_or_else(|| field["value"].to_string(), str::to_owned);
            add_line(&mut message.text, &format!("{}: {value}", field.string("title")));
        }
    }
    let described = post["metadata"].list("files");
    for id in post.list("file_ids").iter().filter_map(Value::as_str) {
        let file = described.iter().find(|file| file["id"] == id).unwrap_or(&Value::Null);
        message.attachments.push(attachment(file.given("name"), file.given("mime_type"), file["size"].as_u64(), id));
    }
    if message.text.trim().is_empty() && message.attachments.is_empty() {
        message.text = unreadable(post.string("type"));
    }
    // The server's own list of mentions counts `@all`, and is not in what a catch-up reads.
    let is_me = |word: &str| {
        [word, word.trim_end_matches(['.', '-', '_'])].iter().any(|it| it[1..].eq_ignore_ascii_case(&site.username))
    };
    message.is_mention = mentions(&message.text).any(is_me);
    let leading = mentions(&message.text).next().filter(|word| message.text.trim_start().starts_with(word));
    let is_mass = |word: &str| MASS_MENTIONS.iter().any(|mass| word.trim_end_matches('.').eq_ignore_ascii_case(mass));
    message.addresses_others = !message.is_mention && leading.is_some_and(|word| !is_mass(word));
    Some(message)
}

/// The words that start with `@`, outside code.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let words =
        prose(text).into_iter().flat_map(|prose| prose.split(|c: char| !c.is_alphanumeric() && !"@.-_".contains(c)));
    words.map(|word| word.trim_start_matches(['.', '-', '_'])).filter(|word| word.len() > 1 && word.starts_with('@'))
}

/// The text between code spans and fences. A backtick that nothing closes opens no code.
fn prose(text: &str) -> Vec<&str> {
    let pieces: Vec<_> = text.split('`').enumerate().filter(|(at, piece)| *at == 0 || !piece.is_empty()).collect();
    let last = pieces.len() - 1;
    let is_open = !text.ends_with('`');
    pieces
        .into_iter()
        .enumerate()
        .filter(|(at, _)| at % 2 == 0 || (*at == last && is_open))
        .map(|(_, (_, piece))| piece)
        .collect()
}
