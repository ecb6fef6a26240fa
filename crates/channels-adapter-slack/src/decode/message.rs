//! Messages, and changes to them.

use channels_adapter_kit::content;
use channels_core::{Attachment, Author, Deletion, Event, EventKind, Message, ThreadRef};
use serde_json::Value;

use super::{Decoder, Fields};
use crate::installs::Install;
use crate::text::{self, Me};
use crate::thread::micros;

/// Slack sends `app_mention` again for every edit. After this long, the first may no longer be remembered.
const STALE_EDIT_MICROS: u64 = 24 * 3600 * 1_000_000;

/// The same for `app_mention` and `message`, which have different event ids.
pub(super) fn key(channel: &str, ts: &str) -> String {
    [channel, ts].join(":")
}

/// Whether somebody wrote it. Slack's own notices are named, so that a new subtype is kept.
pub(crate) fn is_visible(message: &Value) -> bool {
    let subtype = message.string("subtype");
    let is_notice = subtype.starts_with("channel_")
        || subtype.starts_with("group_")
        || matches!(subtype, "assistant_app_thread" | "bot_add" | "bot_remove" | "message_replied" | "tombstone")
        || matches!(subtype, "ekm_access_denied" | "pinned_item" | "reminder_add" | "unpinned_item");
    !is_notice && message["hidden"] != true
}

/// The name is the id until it is looked up, unless the message carries one.
pub(crate) fn author(message: &Value, install: &Install) -> Author {
    let id = message.given("user").or(message.given("bot_id")).unwrap_or_default();
    let name = message.given("username").or(message["bot_profile"].given("name"));
    let mut author = Author::new(id, name.unwrap_or(id));
    author.is_self = install.wrote(message);
    author.is_bot = author.is_self
        || message.given("bot_id").is_some()
        || message.string("subtype") == "bot_message"
        || id == "USLACKBOT";
    author
}

pub(crate) fn message(raw: &Value, me: Me<'_>) -> Message {
    let seen = text::read(raw, me);
    let mut message = Message::new(raw.string("ts"), seen.text);
    message.is_mention = seen.mentions_me || raw.string("type") == "app_mention";
    message.addresses_others = seen.starts_with_mention && !message.is_mention;
    message.attachments = raw.list("files").iter().filter_map(attachment).collect();
    message
}

/// A file that Slack holds. From a shared channel only its id may come, and that is its handle until it is looked up.
pub(crate) fn attachment(file: &Value) -> Option<Attachment> {
    if text::is_elsewhere(file) || text::is_gone(file) {
        return None;
    }
    let handle = file.given("url_private_download").or(file.given("url_private")).or(file.given("id"))?;
    let name = file.given("name").or(file.given("title"));
    Some(content::attachment(name, file.given("mimetype"), file["size"].as_u64(), handle))
}

impl Decoder<'_> {
    pub(super) fn posted(&self, event: &Value) -> Option<Event> {
        let (channel, ts) = (event.given("channel")?, event.given("ts")?);
        let edited_after = micros(event["edited"].string("ts")).zip(micros(ts)).map(|(at, ts)| at.saturating_sub(ts));
        if !is_visible(event) || edited_after > Some(STALE_EDIT_MICROS) {
            return None;
        }
        let (author, thread) = self.origin(channel, ts, event);
        let (key, mut message) = (key(channel, ts), message(event, self.me()));
        match thread.id.topic.as_deref() {
            Some(root) if root == ts => message.starts_thread = true,
            Some(root) => self.slack.roots.0.insert(key.clone(), root.to_owned()),
            None => {}
        }
        let is_empty = message.text.is_empty() && message.attachments.is_empty();
        (!is_empty).then(|| Event::new(key, thread, author, EventKind::Message(message)))
    }

    pub(super) fn changed(&self, event: &Value) -> Option<Event> {
        let (now, before) = (&event["message"], &event["previous_message"]);
        let (channel, ts) = (event.given("channel")?, now.given("ts")?);
        // A deleted message that has replies leaves a marker in its place.
        if now.string("subtype") == "tombstone" {
            return self.deleted(event, ts);
        }
        // An unfurl, a new reply count or a file's thumbnail changes neither of these.
        let edited = now["edited"] != before["edited"] || (before.is_object() && now["text"] != before["text"]);
        if !edited || self.install.wrote(now) {
            return None;
        }
        let (author, thread) = self.origin(channel, ts, now);
        let key = format!("edit:{channel}:{ts}:{}", event.given("event_ts").unwrap_or(event.string("ts")));
        Some(Event::new(key, thread, author, EventKind::Edit(message(now, self.me()))))
    }

    /// Slack does not say who deleted a message, so the author is the one who wrote it.
    pub(super) fn deleted(&self, event: &Value, ts: &str) -> Option<Event> {
        let channel = event.given("channel")?;
        let (author, thread) = self.origin(channel, ts, &event["previous_message"]);
        let deletion = EventKind::Delete(Deletion { message: ts.into() });
        Some(Event::new(format!("delete:{channel}:{ts}"), thread, author, deletion))
    }

    fn origin(&self, channel: &str, ts: &str, message: &Value) -> (Author, ThreadRef) {
        // A message that has gained replies names itself as its thread.
        let root = message.given("thread_ts").filter(|root| *root != ts).or(self.own_thread(channel, ts));
        let author = author(message, self.install);
        let thread = self.answering(self.thread(channel, root), message, &author);
        (author, thread)
    }
}
