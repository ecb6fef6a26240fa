//! Posting, changing and recalling messages, and reaching one person.

use channels_adapter_kit::api::{Failed, Method};
use channels_core::adapter::{
    Acknowledger, Content, DirectMessages, Editor, Failure, PlatformResult, Post, SendKey, Text,
};
use channels_core::settings::TextFormat;
use channels_core::{Action, Author, InstallId, MessageId, ThreadKind, ThreadRef, UserId, async_trait};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::data;
use crate::failure::{NO_TARGET, NO_THREADS};
use crate::stream::{Entity, message_of};
use crate::{Lark, card};

pub(crate) const CARD: &str = "interactive";

#[derive(Deserialize)]
struct Sent {
    message_id: MessageId,
}

impl Lark {
    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<MessageId> {
        let (kind, content) = match post.content {
            Content::File(file) => self.upload(file).await?,
            content => (CARD, card::write(thread, content)?),
        };
        self.create(thread, kind, &content, Some(post.key)).await
    }

    /// Posts in the thread, or as near to it as Lark allows. For an hour, Lark posts a key only once.
    pub(crate) async fn create(
        &self,
        thread: &ThreadRef,
        kind: &str,
        content: &Value,
        key: Option<&SendKey>,
    ) -> PlatformResult<MessageId> {
        let mut body = json!({ "msg_type": kind, "content": content.to_string() });
        if let Some(key) = key {
            body["uuid"] = json!(key);
        }
        if let Some(root) = &thread.id.topic {
            match self.reply(root, &mut body).await {
                Err(failed) if NO_TARGET.contains(&&*failed.code) => {}
                sent => return Ok(sent?.message_id),
            }
        }
        body.as_object_mut().map(|fields| fields.remove("reply_in_thread"));
        body["receive_id"] = json!(thread.id.room);
        let to = [("receive_id_type", if thread.is_direct() { "open_id" } else { "chat_id" })];
        Ok(data::<Sent>(self.api.im(Method::POST, &["messages"]).query(&to).json(&body)).await?.message_id)
    }

    async fn reply(&self, root: &str, body: &mut Value) -> Result<Sent, Failed> {
        let call = || self.api.im(Method::POST, &["messages", root, "reply"]);
        body["reply_in_thread"] = true.into();
        match data(call().json(body)).await {
            Err(failed) if NO_THREADS.contains(&&*failed.code) => body["reply_in_thread"] = false.into(),
            sent => return sent,
        }
        data(call().json(body)).await
    }
}

#[async_trait]
impl Editor for Lark {
    async fn edit(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        _key: Option<&SendKey>,
    ) -> PlatformResult<()> {
        let card = card::write(thread, content)?.to_string();
        if let Some(entity) = Entity::of(message) {
            let body = json!({ "card": { "type": "card_json", "data": card } });
            return self.change(entity, Method::PUT, &[], body).await;
        }
        self.api.im(Method::PATCH, &["messages", message]).json(&json!({ "content": card })).send().await?;
        Ok(())
    }

    async fn delete(&self, _thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        match self.api.im(Method::DELETE, &["messages", message_of(message)]).send().await {
            Err(failed) if !NO_TARGET.contains(&&*failed.code) => Err(failed.error),
            _ => Ok(()),
        }
    }
}

/// The answer to the press has ended its wait. A card that only one person sees cannot be put in a thread, so a note
/// goes to their direct chat.
#[async_trait]
impl Acknowledger for Lark {
    async fn acknowledge(&self, _: &ThreadRef, author: &Author, _: &Action, note: Option<&str>) -> PlatformResult<()> {
        let Some(body) = note else { return Ok(()) };
        let thread = DirectMessages::open(self, &InstallId::default(), &author.id).await?;
        let card = card::write(&thread, Content::Text(Text { body, format: TextFormat::Plain, mass_mentions: false }))?;
        self.create(&thread, CARD, &card, None).await.map(drop)
    }
}

#[async_trait]
impl DirectMessages for Lark {
    async fn open(&self, _install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        if !user.starts_with("ou_") {
            return Err(Failure::Rejected.because("a person is named by their open_id, which starts with ou_"));
        }
        Ok(ThreadRef::new(ThreadKind::Direct, &**user))
    }
}
