//! From the platform's requests to events.

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::verify::HmacSha256;
use channels_adapter_kit::{content, webhook};
use channels_core::adapter::{Refusal, Request};
use channels_core::{Attachment, Author, Event, EventKind, Message, ThreadKind, ThreadRef};
use serde_json::Value;

// REPLACE: the platform's scheme. Verify the raw bytes, before anything parses them.
pub(crate) fn verify(key: &HmacSha256, request: &Request) -> Result<(), Refusal> {
    let [time, signature] = ["x-timestamp", "x-signature"].map(|name| request.header(name).unwrap_or_default());
    webhook::signed(key.verify_hex(&[time.as_bytes(), b".", &request.body], signature))?;
    webhook::fresh(webhook::seconds(time), webhook::TOLERANCE)
}

// REPLACE: the platform's payload. Require only what an answer needs, so that no message is lost to a missing or new
// field. A kind of event that is not known here gives `None`, and is still acknowledged.
pub(crate) fn event(payload: &Value, me: &Author) -> Option<Event> {
    if payload.string("type") != "message" {
        return None;
    }
    // The kind decides what is answered: everything, everything after a mention, or only mentions.
    let kind = match (payload["direct"] == true, payload.given("thread")) {
        (true, _) => ThreadKind::Direct,
        (false, Some(_)) => ThreadKind::Thread,
        (false, None) => ThreadKind::Room,
    };
    let mut thread = ThreadRef::new(kind, payload.given("room")?);
    thread.id.topic = payload.given("thread").map(str::to_owned);

    let mut author = author(&payload["from"])?;
    author.is_self = author.id == me.id;

    let mut message = Message::new(payload.given("id")?, payload.string("text"));
    message.is_mention = payload.list("mentions").iter().any(|id| *id == *me.id);
    message.attachments = payload.list("files").iter().filter_map(attachment).collect();
    if message.text.is_empty() && message.attachments.is_empty() {
        message.text = content::unreadable(payload.string("content_type"));
    }
    // The key is the same for every delivery of this message, and for no other. A delivery's own id may not be.
    Some(Event::new(message.id.to_string(), thread, author, EventKind::Message(message)))
}

pub(crate) fn author(user: &Value) -> Option<Author> {
    let mut author = Author::new(user.given("id")?, user.string("name"));
    author.is_bot = user["bot"] == true;
    Some(author)
}

fn attachment(file: &Value) -> Option<Attachment> {
    Some(content::attachment(file.given("name"), file.given("type"), file["size"].as_u64(), file.given("url")?))
}
