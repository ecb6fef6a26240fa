//! From Lark's payloads to events.

mod content;

use channels_adapter_kit::api::Method;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::lookups::briefly;
use channels_core::adapter::{HistoryMessage, PlatformResult};
use channels_core::{Action, Author, Deletion, Event, EventKind, Reaction, ThreadRef};
use serde_json::Value;

use crate::adapter::Me;
use crate::api::data;
use crate::thread::{self, BUNDLE, QUOTED};
use crate::{Lark, reactions};

fn author(me: &Me, id: &str, kind: &str, name: Option<&str>) -> Author {
    let mut author = Author::new(id, name.unwrap_or(id));
    author.is_self = id == me.open_id || id == me.app_id;
    author.is_bot = author.is_self || matches!(kind, "app" | "bot");
    author
}

/// A message as the API gives it, unless it is recalled or a notice.
pub(crate) fn stored(me: &Me, item: &Value) -> Option<HistoryMessage> {
    let (sender, kind) = (&item["sender"], item.string("msg_type"));
    (item["deleted"] != true && kind != "system").then(|| HistoryMessage {
        author: author(me, sender.string("id"), sender.string("sender_type"), sender.given("sender_name")),
        message: content::message(me, item, kind, item["body"].string("content")),
    })
}

fn said(me: &Me, event: &Value) -> Option<Event> {
    let (raw, sender) = (&event["message"], &event["sender"]);
    let (id, kind) = (raw.given("message_id")?, raw.string("message_type"));
    let author = author(me, sender["sender_id"].given("open_id")?, sender.string("sender_type"), None);
    let mut thread = thread::of(raw, (raw.string("chat_type") == "p2p").then_some(&*author.id))?;
    // In a thread, every message names the first as its parent.
    if let (Some(parent), None) = (raw.given("parent_id"), raw.given("thread_id")) {
        thread = thread.with_route(QUOTED, parent);
    }
    if kind == "merge_forward" {
        thread = thread.with_route(BUNDLE, id);
    }
    let mut message = content::message(me, raw, kind, raw.string("content"));
    message.starts_thread = thread.id.topic.as_deref() == Some(id);
    // One message can come under several event ids.
    (kind != "system").then(|| Event::new(id, thread, author, EventKind::Message(message)))
}

/// A press does not say which thread its card is in, so the button's own value does.
fn pressed(me: &Me, key: &str, event: &Value) -> Option<Event> {
    let (value, context) = (&event["action"]["value"], &event["context"]);
    let author = author(me, event["operator"].given("open_id")?, "user", None);
    let person = (value["direct"] == true).then_some(&*author.id);
    let thread = thread::new(context.given("open_chat_id")?, person, value.given("root"));
    let action = Action {
        id: value.given("id")?.to_owned(),
        value: event["action"]["option"].as_str().or(value["value"].as_str()).map(str::to_owned),
        message: context.given("open_message_id").map(Into::into),
        ..Action::default()
    };
    Some(Event::new(key, thread, author, EventKind::Action(action)))
}

impl Lark {
    /// The event in a verified payload, if it holds one. An error means that it should be sent again.
    pub(crate) async fn decode(&self, me: &Me, payload: &Value) -> PlatformResult<Option<Event>> {
        let (header, event) = (&payload["header"], &payload["event"]);
        let (key, message) = (header.string("event_id"), event.string("message_id"));
        let reaction = |added| {
            let emoji = reactions::emoji(event["reaction_type"].string("emoji_type")).to_owned();
            (event["user_id"].given("open_id"), EventKind::Reaction(Reaction { message: message.into(), emoji, added }))
        };
        let (by, kind) = match header.string("event_type") {
            "im.message.receive_v1" => return Ok(said(me, event)),
            "card.action.trigger" => return Ok(pressed(me, key, event)),
            _ if event.string("operator_type") == "app" => return Ok(None),
            "im.message.reaction.created_v1" => reaction(true),
            "im.message.reaction.deleted_v1" => reaction(false),
            "im.message.recalled_v1" => (None, EventKind::Delete(Deletion { message: message.into() })),
            _ => return Ok(None),
        };
        match briefly(self.place_of(me, message, by)).await {
            Ok(place) => Ok(place.map(|(thread, author)| Event::new(key, thread, author, kind))),
            Err(error) if error.failure.may_pass() => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// Reactions and recalls name only their message. Gives its thread, and `by` or else its sender.
    async fn place_of(&self, me: &Me, message: &str, by: Option<&str>) -> PlatformResult<Option<(ThreadRef, Author)>> {
        let Some(item) = self.fetch(message).await?.into_iter().next() else { return Ok(None) };
        let author = match by {
            Some(id) => author(me, id, "user", None),
            None => author(me, item["sender"].string("id"), item["sender"].string("sender_type"), None),
        };
        let chat = item.string("chat_id").to_owned();
        let ask = || async {
            let chat: Value = data(self.api.im(Method::GET, &["chats", &chat])).await?;
            Ok(chat.string("chat_mode") == "p2p")
        };
        let is_direct = self.direct_chats.get(&chat, ask).await?;
        Ok(thread::of(&item, is_direct.then_some(&*author.id)).map(|thread| (thread, author)))
    }
}
