//! Messages, files, reactions and the typing indicator. Each is one attempt.

use channels_adapter_kit::api::multipart::Form;
use channels_adapter_kit::api::{Call, file_part};
use channels_adapter_kit::emoji::Emoji;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Content, DirectMessages, Downloads, Failure, PlatformResult, Reactions, Status};
use channels_core::{Attachment, Bytes, File, InstallId, MessageId, ThreadKind, ThreadRef, UserId, async_trait};
use channels_meta::FILE_HOSTS;
use serde_json::{Value, json};

use crate::{Messenger, card};

fn file_form(recipient: &Value, file: &File) -> Form {
    let kind = match file.mime_type.split_once('/').unwrap_or_default() {
        ("image", "jpeg" | "png" | "gif") => "image",
        (kind @ ("audio" | "video"), _) => kind,
        _ => "file",
    };
    let message = json!({ "attachment": { "type": kind, "payload": {} } });
    let form = Form::new().text("recipient", recipient.to_string()).text("messaging_type", "RESPONSE");
    form.text("message", message.to_string()).part("filedata", file_part(file))
}

impl Messenger {
    fn messages(&self) -> Call<'_> {
        self.app.api.post(&["me", "messages"])
    }

    pub(crate) async fn post(&self, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<Option<MessageId>> {
        let recipient = json!({ "id": thread.id.room });
        let body = |message| json!({ "recipient": recipient, "messaging_type": "RESPONSE", "message": message });
        let call = match content {
            Content::Text(text) => self.messages().json(&body(json!({ "text": text.body }))),
            Content::Card(card) => self.messages().json(&body(card::message(card)?)),
            Content::File(file) => self.messages().multipart(file_form(&recipient, file)),
        };
        match call.read::<Value>().await {
            Ok(sent) => Ok(sent.given("message_id").map(Into::into)),
            // A card or a file that Messenger finds invalid can still go as text.
            Err(failed) if failed.code == "100" && !matches!(content, Content::Text(_)) => {
                Err(Failure::BadFormatting.because(failed.error.detail))
            }
            Err(failed) => Err(failed.into()),
        }
    }

    async fn act(&self, thread: &ThreadRef, action: &str, payload: Option<Value>) -> PlatformResult<()> {
        let mut body = json!({ "recipient": { "id": thread.id.room }, "sender_action": action });
        payload.into_iter().for_each(|payload| body["payload"] = payload);
        self.messages().json(&body).without_effect().send().await?;
        Ok(())
    }
}

#[async_trait]
impl Status for Messenger {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        self.act(thread, if text.is_some() { "typing_on" } else { "typing_off" }, None).await
    }
}

#[async_trait]
impl Reactions for Messenger {
    /// A Page has one reaction to a message, so removing any emoji removes that one.
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        if !add {
            return self.act(thread, "unreact", Some(json!({ "message_id": message }))).await;
        }
        let unknown = || Failure::Rejected.because("Messenger takes only Unicode's emoji as reactions");
        let emoji = Emoji::find(emoji).ok_or_else(unknown)?.text;
        self.act(thread, "react", Some(json!({ "message_id": message, "reaction": emoji }))).await
    }
}

#[async_trait]
impl Downloads for Messenger {
    /// A file's address is its own credential.
    async fn download(&self, _thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        Ok(self.app.api.fetch(attachment.source.locator(), FILE_HOSTS).anonymous().download(max_bytes).await?.body)
    }
}

#[async_trait]
impl DirectMessages for Messenger {
    async fn open(&self, _install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        if user.is_empty() || !user.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(
                Failure::Rejected.because("expected the Page-scoped id of a person who has written to the Page")
            );
        }
        Ok(ThreadRef::new(ThreadKind::Direct, &**user))
    }
}
