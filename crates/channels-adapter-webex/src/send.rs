//! Posts, edits and first messages. Each is one attempt.

use channels_adapter_kit::adaptive_card;
use channels_adapter_kit::api::multipart::Form;
use channels_adapter_kit::api::{Failed, file_part};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Content, DirectMessages, Editor, Failure, PlatformError, PlatformResult, Post, SendKey};
use channels_core::markdown::{Document, Options};
use channels_core::settings::TextFormat;
use channels_core::{CardItem, InstallId, MessageId, ThreadKind, ThreadRef, UserId, async_trait};
use serde_json::{Value, json};

use crate::Webex;
use crate::adapter::{DIALECT, LIMIT};
use crate::decode::PARENT;

/// Route: the person, where no room with them is known yet.
pub(crate) const PERSON: &str = "person";
/// A message takes ten edits. The last is kept for the finished text.
const PREVIEW_EDITS: u8 = 9;

/// The fields of a message with this content, less its file.
pub(crate) fn body(content: Content<'_>, key: Option<&SendKey>) -> PlatformResult<Value> {
    let render = |markdown: &str| Document::parse(markdown).render(&DIALECT, Options::default());
    let needs_card =
        |item: &CardItem| matches!(item, CardItem::Button(_) | CardItem::Select(_) | CardItem::Image { .. });
    Ok(match content {
        Content::Text(text) if text.format == TextFormat::Markdown => json!({ "markdown": text.body }),
        Content::Text(text) => json!({ "text": text.body }),
        // A card must have a text, which notifications show.
        Content::Card(card) if card.items.iter().any(needs_card) => {
            let text = Some(card.title.trim()).filter(|title| !title.is_empty()).unwrap_or("…");
            json!({ "text": text, "attachments": [adaptive_card::attachment(card, key)] })
        }
        // A message with a card can never be edited, and a tool's progress is.
        Content::Card(card) => match render(&card.to_markdown()) {
            markdown if markdown.len() > LIMIT.max => {
                return Err(Failure::TooLong.because("the card does not fit a message"));
            }
            markdown => json!({ "markdown": markdown }),
        },
        Content::File(_) => json!({}),
    })
}

fn of_message(failed: Failed) -> PlatformError {
    if matches!(failed.status, 404 | 410) { Failure::MessageGone.because(failed.error.detail) } else { failed.error }
}

impl Webex {
    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        let place = match thread.route(PERSON) {
            Some(address) if address.contains('@') => ("toPersonEmail", address),
            Some(person) => ("toPersonId", person),
            None => ("roomId", &*thread.id.room),
        };
        let parent = thread.id.topic.as_deref().or(thread.route(PARENT)).map(|parent| ("parentId", parent));
        let (fields, call) = ([place].into_iter().chain(parent), self.api.post(&["messages"]));
        let call = if let Content::File(file) = post.content {
            let form = fields.fold(Form::new(), |form, (name, value)| form.text(name, value.to_owned()));
            call.multipart(form.part("files", file_part(file)))
        } else {
            let mut body = body(post.content, Some(post.key))?;
            fields.for_each(|(name, value)| body[name] = value.into());
            call.json(&body)
        };
        let posted: Value = call.read().await?;
        Ok(posted.given("id").inspect(|id| self.confirmed.note("", id)).map(Into::into))
    }

    async fn change(&self, thread: &ThreadRef, message: &MessageId, mut body: Value) -> Result<(), Failed> {
        body["roomId"] = match thread.route(PERSON) {
            Some(_) => self.api.get(&["messages", message]).read::<Value>().await?["roomId"].take(),
            None => json!(thread.id.room),
        };
        self.api.put(&["messages", message]).json(&body).send().await.map(drop)
    }
}

#[async_trait]
impl Editor for Webex {
    async fn edit(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        key: Option<&SendKey>,
    ) -> PlatformResult<()> {
        // Only a preview's edit has no key.
        if key.is_none() {
            let edits = self.edits.get(message, || async { Ok(0) }).await?;
            if edits >= PREVIEW_EDITS {
                return Err(Failure::Rejected.because("the message's last edit is kept for its finished text"));
            }
            self.edits.insert(message.clone(), edits + 1);
        }
        let body = body(content, key)?;
        if body.get("attachments").is_none() {
            match self.change(thread, message, body).await {
                Err(failed) if failed.status == 400 && failed.error.failure != Failure::TooLong && key.is_some() => {}
                outcome => return outcome.map_err(of_message),
            }
        }
        // It has a card or a file, is to get a card, or has had its ten edits. It goes, so that its buttons do not
        // stand beside the message that the runtime posts in its place.
        self.delete(thread, message).await?;
        Err(Failure::MessageGone.because("Webex cannot edit this message, so it was deleted"))
    }

    async fn delete(&self, _: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        self.api.delete(&["messages", message]).send().await.map(drop).map_err(of_message)
    }
}

#[async_trait]
impl DirectMessages for Webex {
    /// `user` may be an email address.
    async fn open(&self, _: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        let earlier = self.direct(user).await?;
        Ok(match earlier.first().and_then(|message| message.given("roomId")) {
            Some(room) => ThreadRef::new(ThreadKind::Direct, room),
            // Only a first message makes the room.
            None => ThreadRef::new(ThreadKind::Direct, &**user).with_route(PERSON, &**user),
        })
    }
}
