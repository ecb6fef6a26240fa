//! From webhooks to events.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::SendKey;
use channels_core::{Action, Author, Event, EventKind, MessageRef, Reaction, ThreadKind, ThreadRef, Undelivered};
use channels_meta::choices;
use serde_json::Value;

use super::{Number, content, failure, thread};

impl Number {
    /// Adds the events of one entry of a webhook. An app's other numbers are left to their own channels.
    pub fn decode_entry(&self, entry: &Value, events: &mut Vec<Event>) {
        for change in entry.list("changes").iter().filter(|change| change["field"] == "messages") {
            let (value, metadata) = (&change["value"], &change["value"]["metadata"]);
            if metadata["phone_number_id"] != *self.id {
                let number = metadata.string("phone_number_id");
                tracing::warn!(number, "a webhook for another WhatsApp number is ignored");
                continue;
            }
            for error in value.list("errors") {
                tracing::warn!("{}", failure::reported(error));
            }
            let (own, contacts) = (metadata.string("display_phone_number"), value.list("contacts"));
            let by_id = |contact| ["wa_id", "user_id"].map(|id| Some((Value::given(contact, id)?, contact)));
            let contacts: std::collections::HashMap<_, _> = contacts.iter().flat_map(by_id).flatten().collect();
            events.extend(value.list("messages").iter().filter_map(|said| {
                let contact = ["from", "from_user_id"].iter().find_map(|id| contacts.get(said.string(id)));
                let profile = contact.map_or(&Value::Null, |contact| &contact["profile"]);
                message(said, profile.given("name").unwrap_or(profile.string("username")), own)
            }));
            events.extend(value.list("statuses").iter().filter_map(status));
        }
    }
}

/// The event for a message object from a person with this name, to the business's number `own`.
pub fn message(said: &Value, name: &str, own: &str) -> Option<Event> {
    let (id, from) = (said.given("id")?, said.given("from").or(said.given("from_user_id"))?);
    let own: String = own.chars().filter(char::is_ascii_digit).collect();
    let thread = match said.given("group_id") {
        Some(group) => ThreadRef::new(ThreadKind::Room, format!("{}{group}", thread::GROUP)),
        None => ThreadRef::new(ThreadKind::Direct, from),
    };
    let mut author = Author::new(thread::user(from), name);
    author.is_self = from == own;
    let (context, choice) = (&said["context"], &said["interactive"]);
    let kind = match said.string("type") {
        // A change of number, and a chat that was opened with nothing said.
        "system" | "request_welcome" => return None,
        "reaction" => {
            let (message, emoji) = (said["reaction"].given("message_id")?.into(), said["reaction"].string("emoji"));
            let reaction = Reaction { message, emoji: emoji.to_owned(), added: !emoji.is_empty() };
            return Some(Event::new(id, thread, author, EventKind::Reaction(reaction)));
        }
        _ => match choices::action(choice[choice.string("type")].string("id")) {
            Some(action) => EventKind::Action(Action { message: context.given("id").map(Into::into), ..action }),
            None => {
                let mut message = content::read(id, said);
                let (quoted, mention) = (context.given("from"), format!("@{own}"));
                let is_mention = |word: &str| word.trim_end_matches(|c: char| !c.is_alphanumeric()) == mention;
                message.is_mention = quoted == Some(&own) || message.text.split_whitespace().any(is_mention);
                message.addresses_others = quoted.is_some_and(|quoted| quoted != from) && !message.is_mention;
                EventKind::Message(message)
            }
        },
    };
    Some(Event::new(id, thread.with_route(thread::LATEST, id), author, kind))
}

/// The event for a status object, if it says that a message of ours failed.
pub fn status(status: &Value) -> Option<Event> {
    if status["status"] != "failed" {
        return None;
    }
    let error = failure::reported(&status["errors"][0]);
    let Some(key) = status.given("biz_opaque_callback_data") else {
        tracing::warn!("a reaction, or a message that something else sent, did not arrive: {error}");
        return None;
    };
    let report = Undelivered::new(MessageRef::Sent(SendKey(key.to_owned())), error);
    let thread = ThreadRef::new(ThreadKind::Direct, status.string("recipient_id"));
    Some(Event::new(
        format!("failed:{}", status.given("id")?),
        thread,
        Author::default(),
        EventKind::Undelivered(report),
    ))
}
