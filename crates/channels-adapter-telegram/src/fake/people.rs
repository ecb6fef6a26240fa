//! What people do. Each act gives its update, to post to a webhook or to [`FakeTelegram::queue`].

use serde_json::{Value, json};

use super::{FakeTelegram, Posted, USERNAME};

/// A chat, or one topic of it. It exists once somebody has written in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chat {
    pub(super) id: i64,
    pub(super) topic: Option<i64>,
}

impl Chat {
    /// The bot's private chat with a person.
    pub const fn private(user: i64) -> Self {
        Self { id: user.abs(), topic: None }
    }

    /// A group. Its id is negative.
    pub const fn group(id: i64) -> Self {
        Self { id: -id.abs(), topic: None }
    }

    /// One topic of this chat.
    pub const fn topic(self, topic: i64) -> Self {
        Self { topic: Some(topic), ..self }
    }

    /// The chat's id.
    pub const fn id(self) -> i64 {
        self.id
    }

    pub(super) fn object(self) -> Value {
        match self.id {
            0.. => json!({ "id": self.id, "type": "private", "first_name": format!("User {}", self.id) }),
            _ => json!({ "id": self.id, "type": "supergroup", "title": "Team" }),
        }
    }
}

impl FakeTelegram {
    /// A person writes text. Words that start with `@` or `/` get their entities.
    pub fn say(&self, chat: Chat, user: i64, text: &str) -> Value {
        self.write(chat, user, json!({ "text": text, "entities": entities(text) }))
    }

    /// A person sends a message with these fields, which replace the usual ones.
    pub fn write(&self, chat: Chat, user: i64, fields: Value) -> Value {
        let text = fields["text"].as_str().unwrap_or_default().to_owned();
        let id = {
            let mut world = self.shared.world.lock();
            let room = world.chats.entry(chat.id).or_default();
            room.topics.extend(chat.topic);
            room.add(Posted { from: user, topic: chat.topic, text, ..Posted::default() })
        };
        let mut message = message(self.bot(), chat, id, user);
        if let Some(topic) = chat.topic {
            let mut created = self::message(self.bot(), chat, topic, self.bot());
            created["forum_topic_created"] = json!({ "name": "Topic", "icon_color": 0 });
            message["reply_to_message"] = created;
        }
        for (field, value) in fields.as_object().into_iter().flatten() {
            message[field] = value.clone();
        }
        self.update("message", message)
    }

    /// A person presses the button with this label, if the bot has posted one.
    pub fn press(&self, chat: Chat, user: i64, label: &str) -> Option<Value> {
        let (id, data) = self.replies(chat).into_iter().rev().find_map(|posted| {
            posted.buttons.into_iter().find(|(text, _)| text.contains(label)).map(|(_, data)| (posted.id, data))
        })?;
        let query = {
            let mut world = self.shared.world.lock();
            let query = format!("query{}", world.last_update);
            world.queries.push(query.clone());
            query
        };
        let (from, message) = (person(self.bot(), user), message(self.bot(), chat, id, self.bot()));
        let query = json!({ "id": query, "from": from, "message": message, "chat_instance": "1", "data": data });
        Some(self.update("callback_query", query))
    }

    /// A person stops the draft in a private chat.
    pub fn stop(&self, chat: Chat) -> Value {
        let mut stopped = json!({ "chat": chat.object(), "draft_id": 1 });
        if let Some(topic) = chat.topic {
            stopped["message_thread_id"] = topic.into();
        }
        self.update("stopped_message_generation", stopped)
    }

    /// A person makes a group a supergroup. Gives the old chat's update and the new one's.
    pub fn migrate(&self, old: Chat, new: Chat, user: i64) -> [Value; 2] {
        self.shared.world.lock().chats.entry(old.id).or_default().moved_to = Some(new.id);
        [
            self.write(old, user, json!({ "migrate_to_chat_id": new.id })),
            self.write(new, user, json!({ "migrate_from_chat_id": old.id })),
        ]
    }

    /// An update of any kind, with the next id.
    pub fn update(&self, kind: &str, content: Value) -> Value {
        let mut world = self.shared.world.lock();
        world.last_update += 1;
        json!({ "update_id": world.last_update, kind: content })
    }
}

pub(super) fn person(bot: i64, id: i64) -> Value {
    if id == bot {
        json!({ "id": id, "is_bot": true, "first_name": "Acme", "username": USERNAME })
    } else {
        json!({ "id": id, "is_bot": false, "first_name": format!("User {id}"), "language_code": "en" })
    }
}

pub(super) fn message(bot: i64, chat: Chat, id: i64, from: i64) -> Value {
    let date = channels_core::Timestamp::now().0 / 1000;
    let mut message = json!({ "message_id": id, "from": person(bot, from), "chat": chat.object(), "date": date });
    if let Some(topic) = chat.topic {
        message["message_thread_id"] = topic.into();
        message["is_topic_message"] = true.into();
    }
    message
}

fn entities(text: &str) -> Vec<Value> {
    let mut offset = 0;
    let entity = |word: &str| {
        let start = offset;
        offset += word.encode_utf16().count();
        let kind = match word.chars().next()? {
            '@' => "mention",
            '/' => "bot_command",
            _ => return None,
        };
        let length =
            1 + word[1..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_@".contains(byte)).count();
        (length > 1).then(|| json!({ "type": kind, "offset": start, "length": length }))
    };
    text.split_inclusive(char::is_whitespace).filter_map(entity).collect()
}
