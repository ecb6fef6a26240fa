//! Updates into events.
//!
//! They are read as plain JSON. teloxide's `Update` loses a message's text over one unknown entity, and stops at
//! Bot API 9.1. Here a field that is missing or of another type reads as empty and costs only itself.

mod content;
mod entities;
mod message;
mod pastes;
mod rich;

use channels_adapter_kit::content::unpack_action;
use channels_core::{Author, Event, EventKind, Reaction, ThreadKind, ThreadRef};
use serde::Deserialize;
use serde_json::Value;

use crate::send::QUERY;
use crate::target::REPLY_TO;

/// The bot, as `getMe` gives it.
#[derive(Deserialize)]
pub(crate) struct Me {
    pub id: i64,
    pub username: String,
    #[serde(default)]
    pub can_read_all_group_messages: bool,
}

pub(crate) struct Decoder {
    me: Me,
    pastes: pastes::Pastes,
}

impl Decoder {
    pub fn new(me: Me) -> Self {
        Self { me, pastes: pastes::Pastes::default() }
    }

    /// The events in an update: none if it is of a kind that is no input.
    pub fn events(&self, id: i64, update: &Value) -> Vec<Event> {
        let key = format!("{}:{id}", self.me.id);
        let event = if let Some(message) = update.get("message") {
            self.migration(message).or_else(|| self.message(key, message))
        } else if let Some(message) = update.get("edited_message") {
            self.edit(key, message)
        } else if let Some(query) = update.get("callback_query") {
            self.press(key, query)
        } else if let Some(stopped) = update.get("stopped_message_generation") {
            stop(key, stopped)
        } else if let Some(reaction) = update.get("message_reaction") {
            return self.reactions(&key, reaction).unwrap_or_default();
        } else {
            None
        };
        event.into_iter().collect()
    }

    /// Both the old group and the new supergroup announce the move, so the two share a key.
    fn migration(&self, message: &Value) -> Option<Event> {
        let here = message["chat"]["id"].as_i64()?;
        let to = message["migrate_to_chat_id"].as_i64().map(|new| (here, new));
        let (old, new) = to.or_else(|| Some((message["migrate_from_chat_id"].as_i64()?, here)))?;
        let room = |id: i64| ThreadRef::new(ThreadKind::Room, id.to_string());
        let author = self.sender(message).unwrap_or_default();
        Some(Event::new(
            format!("{}:moved:{new}", self.me.id),
            room(new).continuing(room(old).id),
            author,
            EventKind::Opened,
        ))
    }

    fn press(&self, key: String, query: &Value) -> Option<Event> {
        let mut action = unpack_action(query["data"].as_str()?);
        action.message = id(&query["message"]["message_id"]).map(Into::into);
        action.receipt.insert(QUERY.to_owned(), query["id"].as_str()?.to_owned());
        Some(Event::new(key, thread(&query["message"])?, self.user(&query["from"])?, EventKind::Action(action)))
    }

    fn reactions(&self, key: &str, update: &Value) -> Option<Vec<Event>> {
        let author = self.user(&update["user"]).or_else(|| chat_author(&update["actor_chat"]))?;
        let (thread, message) = (thread(update)?, id(&update["message_id"])?);
        let (old, new) = (list(&update["old_reaction"]), list(&update["new_reaction"]));
        let removed = old.iter().filter(|reaction| !new.contains(reaction)).map(|reaction| (reaction, false));
        let added = new.iter().filter(|reaction| !old.contains(reaction)).map(|reaction| (reaction, true));
        let events = removed.chain(added).enumerate().map(|(at, (reaction, added))| {
            let emoji = first(reaction, &["emoji", "custom_emoji_id", "type"]).to_owned();
            let kind = EventKind::Reaction(Reaction { message: message.clone().into(), emoji, added });
            Event::new(format!("{key}:{at}"), thread.clone(), author.clone(), kind)
        });
        Some(events.collect())
    }

    /// Who a message is from. For an anonymous admin or a channel, `from` is a stand-in that all of them share.
    fn sender(&self, message: &Value) -> Option<Author> {
        let Some(mut author) = chat_author(&message["sender_chat"]) else { return self.user(&message["from"]) };
        if let Some(signature) = message["author_signature"].as_str() {
            author.name = format!("{} ({signature})", author.name);
        }
        Some(author)
    }

    fn user(&self, user: &Value) -> Option<Author> {
        let mut author = chat_author(user)?;
        author.is_bot = user["is_bot"] == true;
        author.is_self = user["id"] == self.me.id;
        author.locale = user["language_code"].as_str().map(str::to_owned);
        Some(author)
    }
}

/// The update names no sender, but drafts show only in private chats, which have their person's id and name.
fn stop(key: String, stopped: &Value) -> Option<Event> {
    let mut thread = thread(stopped).filter(ThreadRef::is_direct)?;
    thread.id.topic = id(&stopped["message_thread_id"]);
    Some(Event::new(key, thread, chat_author(&stopped["chat"])?, EventKind::Stop))
}

/// The thread of a message, or of anything else that has a `chat`.
fn thread(message: &Value) -> Option<ThreadRef> {
    let chat = &message["chat"];
    // A channel's inbox holds many people's private talks under one chat id.
    if chat["is_direct_messages"] == true {
        return None;
    }
    let kind = if chat["type"] == "private" { ThreadKind::Direct } else { ThreadKind::Room };
    let mut thread = ThreadRef::new(kind, id(&chat["id"])?);
    // A chain of replies has a `message_thread_id` too, which no send accepts.
    if message["is_topic_message"] == true {
        thread.id.topic = id(&message["message_thread_id"]);
    }
    if kind == ThreadKind::Room {
        thread.route.extend(id(&message["message_id"]).map(|id| (REPLY_TO.to_owned(), id)));
    }
    Some(thread)
}

fn chat_author(chat: &Value) -> Option<Author> {
    Some(Author::new(id(&chat["id"])?, name(chat)))
}

/// What people see a user, a contact or a chat called.
fn name(who: &Value) -> String {
    let name = first(who, &["title", "first_name", "username"]);
    who["last_name"].as_str().map_or_else(|| name.to_owned(), |last| format!("{name} {last}"))
}

fn id(number: &Value) -> Option<String> {
    number.as_i64().map(|number| number.to_string())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The first of these fields that holds a string.
fn first<'a>(object: &'a Value, fields: &[&str]) -> &'a str {
    fields.iter().find_map(|field| object[field].as_str()).unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
