//! From webhooks to events.

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::verify::HmacSha256;
use channels_adapter_kit::{texting, webhook};
use channels_core::adapter::{Refusal, Request};
use channels_core::{Event, EventKind, Reaction};
use serde_json::Value;

use crate::adapter::Me;

/// The route's keys: the number that was written to, the conversation's id, and whether it can show typing.
pub(crate) const LINE: &str = "line";
pub(crate) const CONVERSATION: &str = "conversation";
pub(crate) const TYPES: &str = "types";

pub(crate) fn verify(key: &HmacSha256, request: &Request) -> Result<(), Refusal> {
    let [time, given] =
        ["x-webhook-timestamp", "x-webhook-signature"].map(|name| request.header(name).unwrap_or_default());
    let parts = [time.as_bytes(), b".", &request.body];
    webhook::signed(given.strip_prefix("sha256=").is_some_and(|signature| key.verify_hex(&parts, signature)))?;
    webhook::fresh(webhook::seconds(time), webhook::TOLERANCE)
}

pub(crate) fn event(payload: &Value, me: &Me) -> Option<Event> {
    let data = Some(&payload["data"]).filter(|data| data["direction"] == "inbound" && payload["channel"] != "voice")?;
    let (id, from) = (data.given("messageId")?, data.given("from").or(data.given("fromNumber"))?);
    let (key, kind) = match payload.string("event") {
        "agent.message" => {
            let urls = if data.list("mediaUrls").is_empty() {
                std::slice::from_ref(&data["mediaUrl"])
            } else {
                data.list("mediaUrls")
            };
            let files = urls.iter().filter_map(|url| texting::linked_file(url.as_str()?)).collect();
            (id.to_owned(), EventKind::Message(texting::message(id, data.string("message"), files, "", &me.name)))
        }
        "agent.reaction" => {
            let emoji = texting::tapback_emoji(data.given("reactionType")?).to_owned();
            let key = format!("{id}:{emoji}:{}", data.string("createdAt"));
            (key, EventKind::Reaction(Reaction { message: id.into(), emoji, added: true }))
        }
        _ => return None,
    };
    let (mut thread, sender) = match data["group"]["isGroup"] == true {
        true => (texting::group(data["group"].given("groupId").unwrap_or(from)), data.given("senderIdentifier")),
        false => (texting::direct(from), None),
    };
    let (conversation, is_imessage) = (data.given("conversationId"), payload["channel"] == "imessage");
    for (name, value) in [(LINE, data.given("to")), (CONVERSATION, conversation), (TYPES, is_imessage.then_some(""))] {
        thread.route.extend(value.map(|value| (name.to_owned(), value.to_owned())));
    }
    let mut author = texting::author(sender.unwrap_or(from));
    // A reply can come back as a new inbound message, from the number that sent it.
    author.is_self = me.lines.iter().any(|line| *line == *author.id);
    Some(Event::new(key, thread, author, kind))
}
