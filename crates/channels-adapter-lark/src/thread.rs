//! How chats and threads map to conversations.
//!
//! A direct chat's room is the person's `open_id`, since its own id is not known before the first message. In a group,
//! each conversation is the thread under its first message.

use channels_adapter_kit::json::Fields;
use channels_core::{ThreadKind, ThreadRef};
use serde_json::Value;

/// In a route: a direct chat's own id.
pub(crate) const CHAT: &str = "chat";
/// In a route: Lark's id for the thread, once there is one.
pub(crate) const THREAD: &str = "thread";
/// In a route: the message that this one replies to, outside a thread.
pub(crate) const QUOTED: &str = "quoted";
/// In a route: the message holds other messages, which only a look-up gives.
pub(crate) const BUNDLE: &str = "bundle";

pub(crate) fn new(chat: &str, person: Option<&str>, root: Option<&str>) -> ThreadRef {
    let mut thread = match person {
        Some(person) => ThreadRef::new(ThreadKind::Direct, person).with_route(CHAT, chat),
        None => ThreadRef::new(if root.is_some() { ThreadKind::Thread } else { ThreadKind::Room }, chat),
    };
    thread.id.topic = root.map(str::to_owned);
    thread
}

/// The conversation of a message, as an event or the API gives it. `person` is set in a direct chat.
pub(crate) fn of(message: &Value, person: Option<&str>) -> Option<ThreadRef> {
    let (root, id) = (message.given("root_id").or(message.given("message_id")), message.given("thread_id"));
    let mut thread = new(message.given("chat_id")?, person, root.filter(|_| person.is_none() || id.is_some()));
    thread.route.extend(id.map(|id| (THREAD.to_owned(), id.to_owned())));
    Some(thread)
}
