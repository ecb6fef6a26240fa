//! What one event says. Anyone can write its content, so no field of it is required.

use channels_adapter_kit::content::{attachment, label, unreadable};
use channels_adapter_kit::json::Fields;
use channels_core::{Author, Message};
use ruma::{OwnedUserId, UserId};
use serde_json::Value;

use crate::html::{linked_user, named_users};

pub(crate) const RELATION: &str = "m.relates_to";
/// Marks what a bot sent where it cannot be a notice, as a file cannot.
pub(crate) const AUTOMATED: &str = "org.matrix.msc1767.automated";
/// The kinds of event that people write.
pub(crate) const MESSAGES: [&str; 4] = ["m.room.message", "m.sticker", "m.poll.start", POLL];
const POLL: &str = "org.matrix.msc3381.poll.start";

/// The event that this one is related to in this way.
pub(crate) fn related<'a>(event: &'a Value, kind: &str) -> Option<&'a str> {
    let relation = &event["content"][RELATION];
    relation.given("event_id").filter(|_| relation["rel_type"] == kind)
}

/// The event that the sender chose to reply to.
pub(crate) fn replied_to(content: &Value) -> Option<&str> {
    let relation = &content[RELATION];
    relation["m.in_reply_to"].given("event_id").filter(|_| relation["is_falling_back"] != true)
}

/// Whether it is a message of its own that has not been redacted.
pub(crate) fn is_message(event: &Value) -> bool {
    MESSAGES.contains(&event.string("type"))
        && event["content"].as_object().is_some_and(|content| !content.is_empty())
        && related(event, "m.replace").is_none()
}

/// The sender. The name of their homeserver, which vouches for them, is their role.
pub(crate) fn author(event: &Value, me: &UserId) -> Option<Author> {
    let (sender, content) = (<&UserId>::try_from(event.string("sender")).ok()?, &event["content"]);
    let mut author = Author::new(sender.as_str(), sender.localpart());
    author.is_self = sender == me;
    author.is_bot = author.is_self || content["msgtype"] == "m.notice" || content[AUTOMATED] == true;
    author.roles = vec![sender.server_name().to_string()];
    Some(author)
}

/// A message as it is now, with the latest edit that the homeserver bundled.
pub(crate) fn current(event: &Value, me: &UserId) -> Message {
    let edit = &event["unsigned"]["m.relations"]["m.replace"];
    let new =
        Some(&edit["content"]["m.new_content"]).filter(|new| new.is_object() && edit["sender"] == event["sender"]);
    message(event.string("event_id"), event.string("type"), new.unwrap_or(&event["content"]), me)
}

pub(crate) fn message(id: &str, kind: &str, content: &Value, me: &UserId) -> Message {
    let mut message = Message::new(id, "");
    let (body, html) = (own_words(content), content.string("formatted_body"));
    message.text = match (kind, content.string("msgtype")) {
        ("m.sticker", _) => label("Sticker", &[body]),
        ("m.poll.start", _) => label("Poll", &[content["m.poll"]["question"]["m.text"][0].string("body")]),
        (POLL, _) => label("Poll", &[content[POLL]["question"].string("org.matrix.msc1767.text")]),
        (_, "m.location") => label("Location", &[body, content.string("geo_uri")]),
        (_, "m.emote") => format!("* {body}"),
        (_, "m.image" | "m.file" | "m.audio" | "m.video") if content.given("url").is_some() => {
            let (name, info) = (content.given("filename").unwrap_or(body), &content["info"]);
            let file = attachment(Some(name), info.given("mimetype"), info["size"].as_u64(), content.string("url"));
            message.attachments.push(file);
            // A body that is not the file's name is its caption.
            if body == name { String::new() } else { body.to_owned() }
        }
        (_, kind) if body.is_empty() => unreadable(kind),
        _ => body.to_owned(),
    };

    let own_html = html.split_once("</mx-reply>").map_or(html, |(_, rest)| rest);
    if let Some(pill) = pills(own_html).find(|pill| pill.user == me) {
        message.text = pill.spell_out(&message.text);
    }
    let listed = content["m.mentions"].list("user_ids");
    message.is_mention = named_users(&message.text).any(|user| user == me)
        || match content["m.mentions"].is_object() {
            true => listed.iter().any(|user| user == me.as_str()),
            // In an older client's reply, the quote names who is replied to.
            false => pills(html).any(|pill| pill.user == me),
        };
    let leads = own_html.trim_start_matches("<p>").starts_with("<a ") && pills(own_html).next().is_some();
    message.addresses_others = !message.is_mention && (leads || (replied_to(content).is_some() && !listed.is_empty()));
    message
}

/// The body, without the quote that older clients put before a reply.
fn own_words(content: &Value) -> &str {
    let body = content.string("body");
    let has_quote =
        content[RELATION]["m.in_reply_to"].is_object() && (body.starts_with("> <@") || body.starts_with("> * <@"));
    body.split_once("\n\n").filter(|_| has_quote).map_or(body, |(_, rest)| rest)
}

/// A link to a user, which is how clients write a mention.
struct Pill<'a> {
    user: OwnedUserId,
    url: &'a str,
    label: &'a str,
}

fn pills(html: &str) -> impl Iterator<Item = Pill<'_>> {
    html.split("<a ").skip(1).filter_map(|link| {
        let (attributes, rest) = link.split_once('>')?;
        let url = attributes.split_once("href=")?.1.split(['"', '\'']).nth(1)?;
        Some(Pill { user: linked_user(url)?, url, label: rest.split_once("</a>")?.0 })
    })
}

impl Pill<'_> {
    /// A body shows a pill as a bare name or as a Markdown link. As an id it can be told from the words round it.
    fn spell_out(&self, body: &str) -> String {
        let label = self.label.replace("&#39;", "'").replace("&#x27;", "'").replace("&amp;", "&");
        let link = format!("[{label}]({})", self.url);
        let is_whole = |&(at, _): &(usize, &str)| {
            !body[..at].ends_with(char::is_alphanumeric) && !body[at + label.len()..].starts_with(char::is_alphanumeric)
        };
        if body.contains(&link) {
            return body.replace(&link, self.user.as_str());
        }
        let is_needed = !label.is_empty() && !body.contains(self.user.as_str());
        match body.match_indices(&label).find(is_whole).filter(|_| is_needed) {
            Some((at, _)) => [&body[..at], self.user.as_str(), &body[at + label.len()..]].concat(),
            None => body.to_owned(),
        }
    }
}
