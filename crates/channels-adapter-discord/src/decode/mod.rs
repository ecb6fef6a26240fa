//! Discord's payloads as events.
//!
//! They are read field by field. serenity's `Message` drops the text of Components V2, and refuses a whole message
//! over one component of a new kind.

mod content;
mod names;

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::{Author, Deletion, Event, EventKind, Message, Reaction, ThreadRef};
pub(crate) use content::with_forwards;
use serde_json::Value;

use self::names::{Names, display_name};
use crate::directory::Roles;
use crate::setup::Running;
use crate::snowflake::number;
use crate::thread::is_channel;
use crate::{Discord, files};

/// Whether someone wrote it: a plain message, a reply, or an app's answer to a command. The rest are system notices.
pub(crate) fn is_spoken(raw: &Value) -> bool {
    raw.given("id").is_some() && matches!(raw["type"].as_u64(), None | Some(0 | 19 | 20 | 23))
}

pub(crate) fn author(live: &Running, user: &Value, member: &Value) -> Author {
    let mut author = Author::new(user.string("id"), display_name(user, member));
    (author.is_bot, author.is_self) = (user["bot"] == true || user["system"] == true, user["id"] == *live.id);
    // By id: anyone can give a role any name on a server of their own.
    author.roles = member.list("roles").iter().filter_map(Value::as_str).map(str::to_owned).collect();
    author
}

impl Discord {
    /// The events in one dispatch. `delivery` names it, for what has no id of its own.
    pub(crate) async fn decode(&self, name: &str, data: &Value, delivery: &str) -> PlatformResult<Vec<Event>> {
        let event = match name {
            "MESSAGE_CREATE" => self.said(data, None).await?,
            // An unfurl or a pin is an update too, but leaves this field as it was.
            "MESSAGE_UPDATE" if data.given("edited_timestamp").is_none() => None,
            "MESSAGE_UPDATE" => self.said(data, data.given("edited_timestamp")).await?,
            "MESSAGE_DELETE" | "MESSAGE_DELETE_BULK" => return self.deleted(data).await,
            "MESSAGE_REACTION_ADD" => Some(self.reacted(data, delivery, true).await?),
            "MESSAGE_REACTION_REMOVE" => Some(self.reacted(data, delivery, false).await?),
            "INTERACTION_CREATE" => self.interaction(data).await?,
            _ => {
                self.directory.learn(name, data);
                None
            }
        };
        Ok(Vec::from_iter(event))
    }

    pub(crate) fn message(&self, live: &Running, raw: &Value, roles: Option<&Roles>) -> Message {
        let names = Names { live, directory: &self.directory, roles };
        let mut message = Message::new(raw.string("id"), content::text(raw, &names));
        let files = with_forwards(raw).flat_map(|part| part.list("attachments"));
        message.attachments = files.map(|file| files::attachment(raw, file)).collect();

        let quoted = &raw["referenced_message"];
        message.quote = Some(content::text(quoted, &names)).filter(|text| !text.is_empty());
        let is_ours = |role: &str| names.is_own_role(role) || self.settings.mention_roles.iter().any(|id| id == role);
        message.is_mention = quoted["author"]["id"] == *live.id
            || raw.list("mentions").iter().any(|user| user["id"] == *live.id)
            || raw.list("mention_roles").iter().filter_map(Value::as_str).any(is_ours);
        let answers_another = quoted["author"].given("id").is_some_and(|id| raw["author"]["id"] != id);
        message.addresses_others =
            !message.is_mention && (answers_another || raw.string("content").trim_start().starts_with("<@"));
        message
    }

    pub(crate) async fn said(&self, raw: &Value, edited: Option<&str>) -> PlatformResult<Option<Event>> {
        let (live, id) = (&*self.live.get()?, raw.string("id"));
        let mut author = author(live, &raw["author"], &raw["member"]);
        author.is_bot |= raw.given("webhook_id").is_some();
        if let (true, Some(nonce)) = (author.is_self, raw.given("nonce")) {
            self.nonces.insert(number(id), nonce.to_owned());
        }
        if author.is_self || !is_spoken(raw) {
            return Ok(None);
        }
        let roles = match raw.given("guild_id").filter(|_| !raw.list("mention_roles").is_empty()) {
            Some(guild) => Some(self.roles(guild).await?),
            None => None,
        };
        let (mut message, mut thread) = (self.message(live, raw, roles.as_ref()), self.locate(raw).await?);
        // Without the Message Content intent, this is how most messages come.
        if message.text.is_empty() && message.attachments.is_empty() {
            return Ok(None);
        }
        let is_here = |channel: &String| *channel == *thread.id.room || Some(channel) == thread.id.topic.as_ref();
        message.is_mention |= !message.addresses_others && self.settings.respond_in.iter().any(is_here);

        if is_channel(&thread) {
            let quoted = &raw["referenced_message"];
            let earlier = match quoted["author"]["id"] == *live.id {
                true => self.continued(&thread, quoted.string("id"), id).await?,
                false => None,
            };
            thread = earlier.unwrap_or_else(|| self.starting(thread, id, &message.text));
        } else if raw["channel_id"] == id {
            // A forum post, whose title may be all of the question.
            message.text = format!("{}\n\n{}", self.channel(id).await?.name, message.text).trim().to_owned();
        }
        message.starts_thread = thread.id.topic.as_deref() == Some(id);
        Ok(Some(match edited {
            None => Event::new(format!("message:{id}"), thread, author, EventKind::Message(message)),
            Some(at) => Event::new(format!("edit:{id}:{at}"), thread, author, EventKind::Edit(message)),
        }))
    }

    /// The conversation of a message that an event gives only by id.
    async fn around(&self, data: &Value, message: &str) -> PlatformResult<ThreadRef> {
        let thread = self.locate(data).await?;
        if !is_channel(&thread) {
            return Ok(thread);
        }
        Ok(self.continued(&thread, message, message).await?.unwrap_or_else(|| self.starting(thread, message, "")))
    }

    async fn deleted(&self, data: &Value) -> PlatformResult<Vec<Event>> {
        let mut events = Vec::new();
        for id in data.list("ids").iter().chain([&data["id"]]).filter_map(Value::as_str) {
            let kind = EventKind::Delete(Deletion { message: id.into() });
            // Discord does not say who deleted it.
            events.push(Event::new(format!("delete:{id}"), self.around(data, id).await?, Author::default(), kind));
        }
        Ok(events)
    }

    async fn reacted(&self, data: &Value, delivery: &str, added: bool) -> PlatformResult<Event> {
        let (live, message, emoji) = (&*self.live.get()?, data.string("message_id"), &data["emoji"]);
        let mut author = author(live, &data["member"]["user"], &data["member"]);
        (author.id, author.is_self) = (data.string("user_id").into(), data["user_id"] == *live.id);
        let emoji = [emoji.given("name"), emoji.given("id")].into_iter().flatten().collect::<Vec<_>>().join(":");
        let kind = EventKind::Reaction(Reaction { message: message.into(), emoji, added });
        Ok(Event::new(format!("reaction:{delivery}"), self.around(data, message).await?, author, kind))
    }
}
