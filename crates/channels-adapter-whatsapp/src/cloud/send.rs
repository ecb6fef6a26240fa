//! Messages, reactions, templates and the typing indicator. Each is one attempt.

use channels_adapter_kit::api::Failed;
use channels_adapter_kit::emoji::Emoji;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Content, Failure, Invitations, PlatformResult, Post, Reactions, SendKey, Status};
use channels_core::{MessageId, ThreadRef, async_trait};
use serde_json::{Value, json};

use super::{Number, card, thread};

/// A card or a file that WhatsApp finds invalid can still go as text.
fn as_formatting(mut failed: Failed) -> Failed {
    if failed.error.failure == Failure::Rejected && ["100", "131009", "131053"].contains(&&*failed.code) {
        failed.error.failure = Failure::BadFormatting;
    }
    failed
}

impl Number {
    /// Posts one message.
    pub async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        let (kind, content) = match post.content {
            // WhatsApp has no escape character, so plain text goes as it is.
            Content::Text(text) => {
                return Ok(self.message(thread, "text", json!({ "body": text.body }), Some(post.key)).await?);
            }
            Content::Card(card) => card::content(card)?,
            Content::File(file) => self.upload(file).await.map_err(as_formatting)?,
        };
        Ok(self.message(thread, kind, content, Some(post.key)).await.map_err(as_formatting)?)
    }

    /// The key comes back in the message's statuses.
    async fn message(
        &self,
        thread: &ThreadRef,
        kind: &str,
        content: Value,
        key: Option<&SendKey>,
    ) -> Result<Option<MessageId>, Failed> {
        let mut body = thread::envelope(thread);
        (body["type"], body[kind]) = (kind.into(), content);
        key.into_iter().for_each(|key| body["biz_opaque_callback_data"] = key.0.as_str().into());
        let sent: Value = self.api.post(&[&self.id, "messages"]).json(&body).read().await?;
        Ok(sent["messages"][0].given("id").map(Into::into))
    }
}

#[async_trait]
impl Invitations for Number {
    async fn invite(&self, thread: &ThreadRef, key: &SendKey) -> PlatformResult<Option<MessageId>> {
        let template = self.template().ok_or_else(|| Failure::Rejected.because("`template` is not set"))?;
        let language = json!({ "policy": "deterministic", "code": template.language });
        let mut content = json!({ "name": template.name, "language": language });
        if !template.parameters.is_empty() {
            let parameters = template.parameters.iter().map(|text| json!({ "type": "text", "text": text }));
            content["components"] = json!([{ "type": "body", "parameters": Vec::from_iter(parameters) }]);
        }
        Ok(self.message(thread, "template", content, Some(key)).await?)
    }
}

#[async_trait]
impl Reactions for Number {
    /// A business has one reaction to a message, so removing any emoji removes that one.
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let unknown = || Failure::Rejected.because("WhatsApp takes only Unicode's emoji as reactions");
        let emoji = if add { Emoji::find(emoji).ok_or_else(unknown)?.text } else { "" };
        self.message(thread, "reaction", json!({ "message_id": message, "emoji": emoji }), None).await?;
        Ok(())
    }
}

#[async_trait]
impl Status for Number {
    /// It also marks the person's message as read, and ends with the reply.
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        let (Some(message), Some(_)) = (thread.route(thread::LATEST), text) else { return Ok(()) };
        let body = json!({
            "messaging_product": "whatsapp",
            "status": "read",
            "message_id": message,
            "typing_indicator": { "type": "text" },
        });
        self.api.post(&[&self.id, "messages"]).json(&body).without_effect().send().await?;
        Ok(())
    }
}
