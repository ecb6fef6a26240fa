//! Posts, edits and downloads. Each is one attempt.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Content, Downloads, Editor, Failure, PlatformResult, Post, SendKey};
use channels_core::settings::TextFormat;
use channels_core::{Attachment, Bytes, MessageId, ThreadRef, async_trait};
use serde_json::{Value, json};

use crate::AcmeChat;

// REPLACE: where files are, besides the API's own origin. These hosts get the token.
const FILE_HOSTS: &[&str] = &["files.acme-chat.example"];

// REPLACE: the body of a message. Formatted text is already in the dialect and fits the limit. Plain text must show
// literally: escape it if the platform has no plain mode.
fn body(content: Content<'_>) -> PlatformResult<Value> {
    let Content::Text(text) = content else { return Err(Failure::Rejected.because("only text can be sent")) };
    Ok(json!({ "text": text.body, "markdown": text.format == TextFormat::Markdown }))
}

// REPLACE: the paths and methods below.
impl AcmeChat {
    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        let mut body = body(post.content)?;
        (body["room"], body["thread"]) = (json!(thread.id.room), json!(thread.id.topic));
        let call = self.api.post(&["messages"]).header("idempotency-key", &post.key.0).json(&body);
        Ok(call.read::<Value>().await?.given("id").map(Into::into))
    }
}

#[async_trait]
impl Editor for AcmeChat {
    async fn edit(
        &self,
        _thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        _key: Option<&SendKey>,
    ) -> PlatformResult<()> {
        self.api.patch(&["messages", message]).json(&body(content)?).send().await?;
        Ok(())
    }

    async fn delete(&self, _thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        self.api.delete(&["messages", message]).send().await?;
        Ok(())
    }
}

#[async_trait]
impl Downloads for AcmeChat {
    async fn download(&self, _thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        Ok(self.api.fetch(attachment.source.locator(), FILE_HOSTS).download(max_bytes).await?.body)
    }
}
