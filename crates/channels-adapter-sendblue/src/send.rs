//! Posts and the typing bubble. Each is one attempt.

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::texting::{self, Posted};
use channels_core::adapter::{DirectMessages, PlatformResult, Post, ReadBack, Status};
use channels_core::{InstallId, MessageId, ThreadRef, Timestamp, UserId, async_trait};
use serde_json::{Value, json};

use crate::Sendblue;
use crate::decode::has_failed;

/// A send can be refused with a 200.
pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let body = Some(answer.value()).filter(|body| has_failed(body) || !answer.status.is_success())?;
    let code = body["error_code"].as_u64().map(|code| code.to_string()).unwrap_or_default();
    Some(Reason::code(code).says(body.given("error_message").unwrap_or(body.string("message"))))
}

impl Sendblue {
    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        let (path, to) =
            if thread.is_direct() { ("send-message", "number") } else { ("send-group-message", "group_id") };
        let body = json!({ to: thread.id.room, "from_number": self.line, "content": texting::text(post.content)? });
        let sent: Value = self.api.post(&["api", path]).json(&body).read().await?;
        Ok(self.posted.note(sent.given("message_handle")))
    }
}

#[async_trait]
impl ReadBack for Sendblue {
    async fn find(&self, thread: &ThreadRef, post: Post<'_>, since: Timestamp) -> PlatformResult<Option<MessageId>> {
        let since = jiff::Timestamp::from_millisecond((since - Posted::SKEW).0 as i64).unwrap_or_default();
        let (latest, _) = self.latest(thread, Some(since.to_string())).await?;
        let ours = latest.iter().filter(|data| data["is_outbound"] == true && !has_failed(data));
        Ok(self.posted.find(
            texting::text(post.content)?,
            ours.map(|data| (data.string("message_handle"), data.string("content"))),
        ))
    }

    async fn stray_streams(&self, _: &ThreadRef, _: Timestamp) -> PlatformResult<Vec<MessageId>> {
        Ok(Vec::new())
    }
}

#[async_trait]
impl Status for Sendblue {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        let state = if text.is_some() { "start" } else { "stop" };
        let body = json!({ "number": thread.id.room, "from_number": self.line, "state": state });
        Ok(self.api.post(&["api", "send-typing-indicator"]).json(&body).send().await.map(drop)?)
    }
}

#[async_trait]
impl DirectMessages for Sendblue {
    async fn open(&self, _: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        Ok(texting::direct(user))
    }
}
