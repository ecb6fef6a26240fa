//! Posts, files, tapbacks and the typing bubble. Each is one attempt.

use channels_adapter_kit::api::Method;
use channels_adapter_kit::emoji::Emoji;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::texting;
use channels_core::adapter::{Content, DirectMessages, Downloads, Failure, PlatformResult, Post, Reactions, Status};
use channels_core::{Attachment, Bytes, File, InstallId, MessageId, ThreadRef, UserId, async_trait};
use serde_json::{Value, json};

use crate::Linq;
use crate::decode::chat_of;

/// The API names the host of each signed URL, and none gets the key.
const STORAGE: &[&str] = &["*"];

impl Linq {
    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        let part = match post.content {
            Content::File(file) => json!({ "type": "media", "attachment_id": Box::pin(self.upload(file)).await? }),
            content => json!({ "type": "text", "value": texting::text(content)? }),
        };
        let mut body = json!({ "message": { "parts": [part], "idempotency_key": post.key } });
        let call = match (chat_of(thread), self.numbers.first()) {
            (Some(chat), _) => self.api.post(&["v3", "chats", chat, "messages"]),
            // The person's reply has to come to a number that is served.
            (None, Some(line)) => {
                (body["from"], body["to"]) = (json!(line), json!([thread.id.room]));
                self.api.post(&["v3", "chats"])
            }
            // Linq chooses among all of the account's numbers.
            (None, None) => {
                body["to"] = json!([thread.id.room]);
                self.api.post(&["v3", "messages"])
            }
        };
        let sent: Value = call.json(&body).read().await?;
        Ok(sent.get("chat").unwrap_or(&sent)["message"].given("id").map(Into::into))
    }

    async fn upload(&self, file: &File) -> PlatformResult<Value> {
        let body = json!({ "filename": file.name, "content_type": file.mime_type, "size_bytes": file.bytes.len() });
        let place: Value = match self.api.post(&["v3", "attachments"]).json(&body).without_effect().read().await {
            // It takes only some types. The runtime then says that the file was not sent.
            Err(failed) if matches!(failed.status, 400 | 415 | 422) => {
                Err(Failure::BadFormatting.because(failed.error.detail))
            }
            place => Ok(place?),
        }?;
        let mut put = self.api.call_at(Method::PUT, place.string("upload_url"), STORAGE, &[]).anonymous();
        let mut mime_type = file.mime_type.as_str();
        for (name, value) in place["required_headers"].as_object().into_iter().flatten() {
            match value.as_str() {
                Some(value) if name.eq_ignore_ascii_case("content-type") => mime_type = value,
                Some(value) => put = put.header(name, value),
                None => {}
            }
        }
        put.bytes(mime_type, file.bytes.clone()).without_effect().send().await?;
        Ok(place["attachment_id"].clone())
    }
}

#[async_trait]
impl Downloads for Linq {
    async fn download(&self, _: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        // The URL in the event may have expired.
        let file: Value = self.api.get(&["v3", "attachments", attachment.source.locator()]).read().await?;
        Ok(self.api.fetch(file.string("download_url"), STORAGE).anonymous().download(max_bytes).await?.body)
    }
}

#[async_trait]
impl Status for Linq {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        let Some(chat) = chat_of(thread) else { return Ok(()) };
        let method = if text.is_some() { Method::POST } else { Method::DELETE };
        Ok(self.api.call(method, &["v3", "chats", chat, "typing"]).send().await.map(drop)?)
    }
}

#[async_trait]
impl Reactions for Linq {
    async fn react(&self, _: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let mut body = match (texting::tapback(emoji), Emoji::find(emoji)) {
            (Ok(name), _) => json!({ "type": name }),
            (_, Some(emoji)) => json!({ "type": "custom", "custom_emoji": emoji.text }),
            _ => return Err(Failure::Rejected.because("the reaction is no emoji")),
        };
        body["operation"] = if add { "add" } else { "remove" }.into();
        Ok(self.api.post(&["v3", "messages", message, "reactions"]).json(&body).send().await.map(drop)?)
    }
}

#[async_trait]
impl DirectMessages for Linq {
    async fn open(&self, _: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        Ok(texting::direct(user))
    }
}
