//! From events to ours. A Chat app's own events and a Workspace add-on's hold the same parts in different places.

use channels_adapter_kit::content;
use channels_adapter_kit::json::Fields;
use channels_core::{Action, Author, Command, Event, EventKind, Message, ThreadKind, ThreadRef};
use serde_json::Value;

/// Route: the thread to reply in, within a direct message. That is still one conversation.
pub(crate) const THREAD: &str = "thread";

/// The parts of an event of either shape.
struct Parts<'a> {
    /// Holds `space` and `message`.
    payload: &'a Value,
    user: &'a Value,
    common: &'a Value,
    time: &'a str,
    is_press: bool,
}

fn parts(event: &Value) -> Option<Parts<'_>> {
    let (head, payload, common, is_press) = match event.get("chat") {
        Some(chat) => {
            let press = chat.get("buttonClickedPayload");
            let payload = press.or(chat.get("messagePayload")).or(chat.get("appCommandPayload"))?;
            (chat, payload, &event["commonEventObject"], press.is_some())
        }
        None => match event.string("type") {
            // An app that is added by a mention gets the message with that event.
            "MESSAGE" | "ADDED_TO_SPACE" | "APP_COMMAND" => (event, event, &event["common"], false),
            "CARD_CLICKED" => (event, event, &event["common"], true),
            _ => return None,
        },
    };
    Some(Parts { payload, user: &head["user"], common, time: head.string("eventTime"), is_press })
}

pub(crate) fn event(event: &Value) -> Option<Event> {
    let Parts { payload, user, common, time, is_press } = parts(event)?;
    let given = &payload["message"];
    let (id, thread) = (given.given("name")?, thread(&payload["space"], given)?);
    let mut author = author(user)?;
    author.locale = common.given("userLocale").map(str::to_owned);
    if is_press {
        let action = Action { message: Some(id.into()), ..action(common)? };
        let key = format!("{id}/{}/{time}", author.id);
        return Some(Event::new(key, thread, author, EventKind::Action(action)));
    }
    let name = given.list("annotations").iter().find_map(|it| it["slashCommand"].given("commandName"));
    if let Some(name) = name {
        let typed = given.string("argumentText").trim();
        let text = typed.strip_prefix(name).unwrap_or(typed).trim().to_owned();
        let command = Command { name: name.trim_start_matches('/').to_lowercase(), text, message: Some(id.into()) };
        return Some(Event::new(id, thread, author, EventKind::Command(command)));
    }
    let mut message = message(given);
    // Outside a direct message, Chat sends an app only what is meant for it.
    message.is_mention = !thread.is_direct();
    message.starts_thread &= thread.kind == ThreadKind::Thread;
    Some(Event::new(id, thread, author, EventKind::Message(message)))
}

fn thread(space: &Value, message: &Value) -> Option<ThreadRef> {
    let (room, topic) = (space.given("name")?, message["thread"].given("name"));
    // Two people's direct message can have an app in it too.
    if space["singleUserBotDm"] == true {
        let mut thread = ThreadRef::new(ThreadKind::Direct, room);
        thread
            .route
            .extend(topic.filter(|_| message["threadReply"] == true).map(|it| (THREAD.to_owned(), it.to_owned())));
        return Some(thread);
    }
    let is_flat = space["spaceThreadingState"] == "UNTHREADED_MESSAGES"
        || matches!(space.string("spaceType"), "GROUP_CHAT" | "DIRECT_MESSAGE");
    Some(match topic.filter(|_| !is_flat) {
        Some(topic) => ThreadRef::new(ThreadKind::Thread, room).with_topic(topic),
        None => ThreadRef::new(ThreadKind::Room, room),
    })
}

pub(crate) fn author(user: &Value) -> Option<Author> {
    let mut author = Author::new(user.given("name")?, user.string("displayName"));
    author.is_bot = user["type"] == "BOT";
    author.roles = content::address_roles(user.string("email"));
    Some(author)
}

pub(crate) fn message(given: &Value) -> Message {
    // `argumentText` is the text without its mentions of apps.
    let texts = [given.string("argumentText").trim(), given.string("text").trim()];
    let mut message =
        Message::new(given.string("name"), texts.into_iter().find(|it| !it.is_empty()).unwrap_or_default());
    message.starts_thread = given["threadReply"] != true;
    message.quote = given["quotedMessageMetadata"]["quotedMessageSnapshot"].given("text").map(str::to_owned);
    for file in given.list("attachment") {
        let (name, kind) = (file.given("contentName"), file.given("contentType"));
        match file["attachmentDataRef"].given("resourceName") {
            Some(handle) => message.attachments.push(content::attachment(name, kind, None, handle)),
            None => content::add_line(&mut message.text, &content::label("Drive file", &[name.unwrap_or_default()])),
        }
    }
    for (field, kind) in [("attachedGifs", "GIF"), ("cardsV2", "Card")] {
        if !given.list(field).is_empty() {
            content::add_line(&mut message.text, &content::label(kind, &[]));
        }
    }
    if message.text.is_empty() && message.attachments.is_empty() {
        message.text = content::unreadable("");
    }
    message
}

fn action(common: &Value) -> Option<Action> {
    let parameters = &common["parameters"];
    let value = match parameters.given("input") {
        Some(input) => Some(common["formInputs"][input]["stringInputs"]["value"][0].as_str()?),
        None => parameters["value"].as_str(),
    };
    Some(Action { id: parameters.given("actionId")?.to_owned(), value: value.map(str::to_owned), ..Action::default() })
}
