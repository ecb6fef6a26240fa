//! From webhooks to events.

use channels_adapter_kit::content::{add_line, attachment, label, unreadable};
use channels_adapter_kit::json::Fields;
use channels_core::{Action, Attachment, Author, Event, EventKind, Message, Reaction, ThreadKind, ThreadRef};
use channels_meta::choices;
use serde_json::Value;

/// Adds the events of one entry. Those under `standby` are another app's to answer.
pub(crate) fn entry(entry: &Value, page: &str, events: &mut Vec<Event>) {
    if entry["id"] != page {
        tracing::warn!(page = entry.string("id"), "a webhook for another Page is ignored: give each Page its own app");
        return;
    }
    events.extend(entry.list("messaging").iter().filter_map(|item| event(item, page)));
}

fn event(item: &Value, page: &str) -> Option<Event> {
    let (sender, time) = (item["sender"].given("id")?, &item["timestamp"]);
    let mut author = Author::new(sender, "");
    author.is_self = sender == page || item["message"]["is_echo"] == true;
    let person = if author.is_self { item["recipient"].given("id")? } else { sender };
    let (said, postback, reaction) = (&item["message"], &item["postback"], &item["reaction"]);
    let (key, kind) = if let Some(id) = said.given("mid") {
        let choice = choices::action(said["quick_reply"].string("payload"));
        (id.to_owned(), choice.map_or_else(|| EventKind::Message(message(id, said)), EventKind::Action))
    } else if postback.is_object() {
        let key = postback.given("mid").map_or_else(|| format!("postback:{sender}:{time}"), str::to_owned);
        // Buttons that are not ours, such as Get Started, read as if their words were typed.
        let words = postback.given("title").unwrap_or(postback.string("payload"));
        let typed = || EventKind::Message(Message::new(&*key, words));
        let pressed = |action| EventKind::Action(Action { message: Some(key.as_str().into()), ..action });
        let kind = choices::action(postback.string("payload")).map_or_else(typed, pressed);
        (key, kind)
    } else {
        let (id, added) = (reaction.given("mid")?, reaction["action"] == "react");
        let emoji = reaction.given("emoji").unwrap_or(reaction.string("reaction")).to_owned();
        (format!("reaction:{id}:{time}:{added}"), EventKind::Reaction(Reaction { message: id.into(), emoji, added }))
    };
    Some(Event::new(key, ThreadRef::new(ThreadKind::Direct, person), author, kind))
}

fn message(id: &str, said: &Value) -> Message {
    let mut message = Message::new(id, said.string("text"));
    for item in said.list("attachments") {
        let (kind, payload) = (item.string("type"), &item["payload"]);
        let (url, title) = (payload.string("url"), payload.string("title"));
        match kind {
            _ if !payload["sticker_id"].is_null() => {
                add_line(&mut message.text, &label("Sticker", &[]));
                message.attachments.extend(file("image", url));
            }
            "image" | "audio" | "video" | "file" if !url.is_empty() => message.attachments.extend(file(kind, url)),
            // The preview of a link in the text.
            "fallback" if said.given("text").is_some() => {}
            _ if !url.is_empty() => add_line(&mut message.text, &label("Link", &[title, url])),
            _ => add_line(&mut message.text, &unreadable(kind)),
        }
    }
    if message.text.is_empty() && message.attachments.is_empty() {
        message.text = unreadable("");
    }
    message
}

/// Messenger tells neither a file's name nor its type, and its address shows both.
fn file(kind: &str, url: &str) -> Option<Attachment> {
    let name = url.split('?').next()?.rsplit('/').next().filter(|_| !url.is_empty())?;
    let guess = mime_guess::from_path(name).first_raw().filter(|guess| kind == "file" || guess.starts_with(kind));
    let usual = match kind {
        "image" => Some("image/jpeg"),
        // A voice clip's name ends as a video's does.
        "audio" => Some("audio/mp4"),
        "video" => Some("video/mp4"),
        _ => None,
    };
    Some(attachment(Some(name), guess.or(usual), None, url))
}
