//! Posts, edits, redactions and the typing status. Each is one attempt.

use std::time::Duration;

use channels_adapter_kit::api::{Failed, Method};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::seal::random_token;
use channels_core::adapter::{Content, Editor, Failure, PlatformResult, Post, SendKey, Status, Text};
use channels_core::settings::TextFormat;
use channels_core::{MessageId, ThreadRef, async_trait};
use serde_json::{Value, json};

use crate::decode::{AUTOMATED, RELATION};
use crate::intake::{LATEST, ROOT};
use crate::{Matrix, html};

/// How long the typing status lasts.
pub(crate) const TYPING: Duration = Duration::from_secs(30);

/// The event that this thread's messages hang from.
pub(crate) fn root(thread: &ThreadRef) -> Option<&str> {
    thread.id.topic.as_deref().or(thread.route(ROOT))
}

impl Matrix {
    fn text(&self, text: Text<'_>) -> Value {
        // With `m.mentions` present, the words of a body notify nobody.
        let kind = if self.config.notices { "m.notice" } else { "m.text" };
        let mut content = json!({ "msgtype": kind, "body": text.body, "m.mentions": {}, AUTOMATED: true });
        if text.mass_mentions && text.body.split(|c: char| c != '@' && !c.is_alphanumeric()).any(|it| it == "@room") {
            content["m.mentions"]["room"] = true.into();
        }
        if text.format == TextFormat::Markdown {
            let formatted = html::format(text.body);
            if !formatted.mentions.is_empty() {
                content["m.mentions"]["user_ids"] = formatted.mentions.iter().map(|user| user.as_str()).collect();
            }
            if formatted.html != text.body {
                content["format"] = "org.matrix.custom.html".into();
                content["formatted_body"] = formatted.html.into();
            }
        }
        content
    }

    /// Sends an event. The homeserver answers a repeat of `transaction` with the first event.
    pub(crate) async fn emit(
        &self,
        room: &str,
        kind: &str,
        transaction: &str,
        content: &Value,
    ) -> Result<MessageId, Failed> {
        let call = self.server.v3(Method::PUT, &["rooms", room, "send", kind, transaction]).json(content);
        let id = call.read::<Value>().await?.given("event_id").map(MessageId::from);
        Ok(id.ok_or_else(|| Failure::Unknown.because("the homeserver gave no event id"))?)
    }

    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<MessageId> {
        let mut content = match post.content {
            Content::Text(text) => self.text(text),
            Content::File(file) => self.upload(file).await?,
            Content::Card(_) => return Err(Failure::BadFormatting.because("Matrix has no cards")),
        };
        if let Some(root) = root(thread) {
            // Clients without threads show it as a reply to the question.
            let reply = json!({ "event_id": thread.route(LATEST).unwrap_or(root) });
            content[RELATION] =
                json!({ "rel_type": "m.thread", "event_id": root, "is_falling_back": true, "m.in_reply_to": reply });
        }
        Ok(self.emit(&thread.id.room, "m.room.message", &post.key.0, &content).await?)
    }

    pub(crate) async fn redact(&self, room: &str, event: &str) -> PlatformResult<()> {
        let transaction = random_token()?;
        self.server.v3(Method::PUT, &["rooms", room, "redact", event, &transaction]).json(&json!({})).send().await?;
        Ok(())
    }
}

#[async_trait]
impl Editor for Matrix {
    async fn edit(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        key: Option<&SendKey>,
    ) -> PlatformResult<()> {
        let Content::Text(text) = content else {
            return Err(Failure::BadFormatting.because("only text can be edited"));
        };
        let new = self.text(text);
        // These are the mentions that notify, so a preview, which has no key, leaves them to the last edit.
        let mentions = if key.is_some() { new["m.mentions"].clone() } else { json!({}) };
        let mut edit = json!({
            "msgtype": new["msgtype"],
            "body": format!("* {}", text.body),
            "m.mentions": mentions,
            AUTOMATED: true,
            RELATION: { "rel_type": "m.replace", "event_id": message },
        });
        edit["m.new_content"] = new;
        // One key can come with different texts, so it cannot be the transaction's id.
        self.emit(&thread.id.room, "m.room.message", &random_token()?, &edit).await?;
        Ok(())
    }

    async fn delete(&self, thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        self.redact(&thread.id.room, message).await
    }
}

#[async_trait]
impl Status for Matrix {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        let account = self.live.get()?;
        let body = match text {
            Some(_) => json!({ "typing": true, "timeout": TYPING.as_secs() * 1000 }),
            None => json!({ "typing": false }),
        };
        let call = self.server.v3(Method::PUT, &["rooms", &thread.id.room, "typing", account.me.as_str()]);
        call.json(&body).without_effect().send().await?;
        Ok(())
    }
}
