//! From webhooks to events.

use channels_adapter_kit::content::{attachment, unreadable};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::SendKey;
use channels_core::{Author, Event, EventKind, Message, MessageRef, ThreadKind, ThreadRef, Undelivered};
use serde_json::Value;

use crate::failure;

/// The route's key for the number that the person wrote to, which is the one to answer from.
pub(crate) const OURS: &str = "from";

/// Twilio acts on these words and answers them itself. YES opts in too, and is far more often an answer.
const OPT_OUT: [&str; 8] = ["STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT"];
const ANSWERED: [&str; 4] = ["START", "UNSTOP", "HELP", "INFO"];

/// The event for a form. `key` is that of the post, if this is its status callback.
pub(crate) fn event(form: &Value, key: Option<String>) -> Option<Event> {
    match form.given("MessageStatus").or(form.given("SmsStatus")).unwrap_or("received") {
        "received" | "receiving" => message(form),
        status @ ("failed" | "undelivered") => {
            let error = failure::reported(status, form.string("ErrorCode"));
            let report = EventKind::Undelivered(Undelivered::new(MessageRef::Sent(SendKey(key?)), error));
            let thread = ThreadRef::new(ThreadKind::Direct, form.string("To"));
            Some(Event::new(format!("failed:{}", form.given("MessageSid")?), thread, Author::default(), report))
        }
        _ => None,
    }
}

pub(crate) fn message(form: &Value) -> Option<Event> {
    let (id, from, to) = (form.given("MessageSid")?, form.given("From")?, form.given("To")?);
    let mut author = Author::new(from, form.string("ProfileName"));
    author.is_self = from == to;
    let mut message = Message::new(id, form.string("Body"));
    let file = |at| {
        let url = form.given(&format!("MediaUrl{at}"))?;
        Some(attachment(None, form.given(&format!("MediaContentType{at}")), None, url))
    };
    message.attachments = (0..).map_while(file).collect();
    // An address such as `whatsapp:+1…` is of a channel that has no keywords.
    let is =
        |words: &[&str]| !from.contains(':') && words.iter().any(|word| word.eq_ignore_ascii_case(message.text.trim()));
    let kind = match form.string("OptOutType") {
        kind if kind == "STOP" || is(&OPT_OUT) => EventKind::Stop,
        kind if (!kind.is_empty() && !is(&["YES"])) || is(&ANSWERED) => return None,
        _ if message.text.trim().is_empty() && message.attachments.is_empty() => {
            EventKind::Message(Message::new(id, unreadable(form.string("MessageType"))))
        }
        _ => EventKind::Message(message),
    };
    Some(Event::new(id, ThreadRef::new(ThreadKind::Direct, from).with_route(OURS, to), author, kind))
}
