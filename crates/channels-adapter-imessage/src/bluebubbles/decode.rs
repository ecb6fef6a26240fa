//! From rows of the Mac's message database to events and history.

use channels_adapter_kit::content::{add_line, attachment, history_page};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::texting;
use channels_core::adapter::{History, HistoryMessage, HistoryPage, PlatformResult};
use channels_core::{Attachment, Author, Event, EventKind, Message, MessageId, Reaction, ThreadRef, async_trait};
use serde_json::Value;

use super::{BlueBubbles, Mac};

/// The route's key for the GUID of a direct chat.
const CHAT: &str = "chat";
/// A chat's `style` when it has one other person.
const DIRECT: u64 = 45;
const PAGE: usize = 100;

pub(super) fn chat_of(thread: &ThreadRef) -> String {
    match thread.route(CHAT) {
        Some(chat) => chat.to_owned(),
        None if thread.is_direct() => format!("iMessage;-;{}", thread.id.room),
        None => thread.id.room.to_string(),
    }
}

pub(super) fn thread(row: &Value) -> Option<ThreadRef> {
    let (chat, guid) = (&row["chats"][0], row["chats"][0].given("guid")?);
    let person = chat.given("chatIdentifier").filter(|_| chat["style"] == DIRECT);
    Some(person.map_or_else(|| texting::group(guid), |person| texting::direct(person).with_route(CHAT, guid)))
}

/// Whether it is no tapback, and no note such as that someone left the group.
pub(super) fn is_message(row: &Value) -> bool {
    row["itemType"].as_u64().unwrap_or(0) == 0 && row["associatedMessageType"].is_null()
}

fn file(file: &Value) -> Option<Attachment> {
    // The server converts these two as it serves them.
    let mime_type = match file.given("mimeType") {
        Some("image/heic" | "image/heif" | "image/tiff") => Some("image/jpeg"),
        _ if file["uti"] == "com.apple.coreaudio-format" => Some("audio/mpeg"),
        other => other,
    };
    // A link's preview keeps its pictures in such files.
    let name = Some(file.string("transferName")).filter(|name| !name.ends_with(".pluginPayloadAttachment"))?;
    Some(attachment(Some(name), mime_type, file["totalBytes"].as_u64(), file.given("guid")?))
}

fn reaction(row: &Value) -> Option<Reaction> {
    let kind = row.given("associatedMessageType")?;
    let name = kind.trim_start_matches('-');
    let emoji = Some(texting::tapback_emoji(name)).filter(|emoji| *emoji != name)?;
    // The GUID follows the part, as in `p:0/` or `bp:`.
    let message = row.given("associatedMessageGuid")?.rsplit(['/', ':']).next()?;
    Some(Reaction { message: message.into(), emoji: emoji.into(), added: name == kind })
}

impl Mac {
    fn author(&self, row: &Value) -> Author {
        let mut author = texting::author(row["handle"].string("address"));
        author.is_self = row["isFromMe"] == true || self.address.as_deref() == Some(&*author.id);
        author
    }

    fn message(&self, row: &Value) -> Message {
        let mut text = row.string("subject").to_owned();
        add_line(&mut text, row.string("text"));
        let files = row.list("attachments").iter().filter_map(file).collect();
        let app = row.string("balloonBundleId").rsplit('.').next().unwrap_or_default();
        texting::message(row.string("guid"), &text, files, app, &self.bot_name)
    }

    pub(super) fn event(&self, row: &Value) -> Option<Event> {
        let author = Some(self.author(row)).filter(|author| !author.is_self && !author.id.is_empty())?;
        let kind = match is_message(row) {
            true if row["dateRetracted"].is_number() => return None,
            true => EventKind::Message(self.message(row)),
            false => EventKind::Reaction(reaction(row)?),
        };
        Some(Event::new(row.given("guid")?, thread(row)?, author, kind))
    }
}

impl BlueBubbles {
    /// The chat's latest rows from this time on, newest first.
    pub(super) async fn latest(&self, thread: &ThreadRef, after: Option<u64>) -> PlatformResult<Vec<Value>> {
        let call =
            self.api.get(&["chat", &chat_of(thread), "message"]).query(&[("with", "attachment"), ("sort", "DESC")]);
        let page: Value = call.query(&[("limit", Some(PAGE as u64)), ("after", after)]).read().await?;
        Ok(page.list("data").to_vec())
    }
}

#[async_trait]
impl History for BlueBubbles {
    async fn read(&self, thread: &ThreadRef, before: Option<&MessageId>, limit: usize) -> PlatformResult<HistoryPage> {
        let (rows, mac) = (self.latest(thread, None).await?, self.live.get()?);
        let earlier = rows.iter().rev().take_while(|row| before.is_none_or(|id| row["guid"] != **id));
        let earlier = earlier.filter(|row| is_message(row));
        let earlier = earlier.map(|row| HistoryMessage { author: mac.author(row), message: mac.message(row) });
        Ok(HistoryPage { partial: rows.len() == PAGE, ..history_page(earlier.collect(), limit) })
    }
}
