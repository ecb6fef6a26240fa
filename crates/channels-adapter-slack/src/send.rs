//! Posting, changing and deleting messages, and reaching one person.

use channels_adapter_kit::http::without_effect;
use channels_core::adapter::{
    Acknowledger, Content, DirectMessages, Editor, Failure, PlatformResult, Post, Role, SendKey, Text,
};
use channels_core::http::Method;
use channels_core::settings::TextFormat;
use channels_core::{Action, Author, InstallId, MessageId, ThreadRef, UserId, async_trait};
use serde_json::{Value, json};
use slack_morphism::api::{
    SlackApiChatDeleteRequest, SlackApiChatPostEphemeralRequest, SlackApiChatPostMessageRequest,
    SlackApiChatStopStreamRequest, SlackApiChatUpdateRequest,
};
use slack_morphism::blocks::SlackMarkdownBlock;
use slack_morphism::{SlackChannelId, SlackMessageContent, SlackMessageMetadata, SlackTs};

use crate::api::{Done, SLACK_HOSTS};
use crate::decode::Fields;
use crate::{Slack, card, text, thread};

const METADATA_TYPE: &str = "channels_send";

pub(crate) fn channel(thread: &ThreadRef) -> SlackChannelId {
    SlackChannelId(thread.id.room.0.clone())
}

pub(crate) fn thread_ts(thread: &ThreadRef) -> Option<SlackTs> {
    thread::root(thread).map(Into::into)
}

pub(crate) fn ts(message: &MessageId) -> SlackTs {
    SlackTs(message.0.clone())
}

/// Slack has no idempotency key, so the key goes with the message, to be read back.
pub(crate) fn metadata(key: &SendKey) -> SlackMessageMetadata {
    SlackMessageMetadata::new(METADATA_TYPE.to_owned()).with_event_payload([("key".to_owned(), key.0.clone())].into())
}

/// The key in a message that was read back.
pub(crate) fn key_of(message: &Value) -> Option<&str> {
    message["metadata"]["event_payload"].given("key")
}

fn written(content: Content<'_>) -> PlatformResult<SlackMessageContent> {
    let empty = SlackMessageContent::new();
    match content {
        Content::Text(Text { body, format: TextFormat::Markdown, .. }) => Ok(empty.with_markdown_text(body.to_owned())),
        Content::Text(Text { body, mass_mentions, .. }) => Ok(empty.with_text(text::literal(body, mass_mentions))),
        Content::Card(card) => Ok(empty.with_blocks(card::blocks(card)?).with_text(card::notification(card))),
        Content::File(_) => Err(Failure::Rejected.because("a message cannot be changed into a file")),
    }
}

impl Slack {
    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        if let Content::File(file) = post.content {
            return Box::pin(self.upload(thread, file, post.key)).await.map(|()| None);
        }
        let response_url = thread.route(thread::RESPONSE_URL);
        // Nobody else saw the slash command, so its "nothing is running" is of no use to the room.
        if let Some(url) = response_url.filter(|_| post.role == Role::Notice && !thread.is_direct()) {
            return self.respond(url, post.content).await;
        }
        let content = written(post.content)?.with_metadata(metadata(post.key));
        let request = SlackApiChatPostMessageRequest::new(channel(thread), content).opt_thread_ts(thread_ts(thread));
        // A preview has Slack fetch a URL that the model wrote, which could carry what the model knows.
        let request = request.with_unfurl_links(false).with_unfurl_media(false);
        match (self.call::<Done>(&thread.id.install, "chat.postMessage", &request).await, response_url) {
            (Ok(done), _) => Ok(done.ts),
            (Err(failed), Some(url)) if matches!(&*failed.code, "not_in_channel" | "channel_not_found") => {
                self.respond(url, post.content).await
            }
            (Err(failed), _) => Err(failed.into()),
        }
    }

    /// Answers a slash command so that only its sender sees. The URL is its own credential, so no token goes with it.
    async fn respond(&self, url: &str, content: Content<'_>) -> PlatformResult<Option<MessageId>> {
        let mut content = written(content)?;
        if let Some(markdown) = content.markdown_text.take() {
            content.text = Some(text::escape(&markdown));
            content.blocks = Some(vec![SlackMarkdownBlock::new(markdown).into()]);
        }
        self.api.http.call_at(Method::POST, url, SLACK_HOSTS, &[]).json(&content).send().await?;
        Ok(None)
    }
}

#[async_trait]
impl Editor for Slack {
    async fn edit(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        key: Option<&SendKey>,
    ) -> PlatformResult<()> {
        let mut content = written(content)?.opt_metadata(key.map(metadata));
        if content.text.is_some() {
            // Blocks that are left out may be kept, and would hide the new text.
            content.blocks.get_or_insert_default();
        }
        let install = &thread.id.install;
        // Unlike a post, an update is parsed as if a person had typed it unless it says otherwise.
        let update = SlackApiChatUpdateRequest::new(channel(thread), content, ts(message)).with_parse("none".into());
        match self.call::<Done>(install, "chat.update", &update).await {
            // A stream that a crash left open refuses edits until it is stopped.
            Err(failed) if failed.code == "streaming_state_conflict" => {
                let stop = SlackApiChatStopStreamRequest::new(channel(thread), ts(message), SlackMessageContent::new());
                match self.call::<Done>(install, "chat.stopStream", &stop).await {
                    Err(failed) if failed.error.failure.may_pass() => return Err(failed.into()),
                    _ => self.call::<Done>(install, "chat.update", &update).await?,
                }
            }
            result => result?,
        };
        Ok(())
    }

    async fn delete(&self, thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        let request = SlackApiChatDeleteRequest::new(channel(thread), ts(message));
        match self.call::<Done>(&thread.id.install, "chat.delete", &request).await {
            Err(failed) if failed.code != "message_not_found" => Err(failed.into()),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Acknowledger for Slack {
    /// The button stopped waiting when its request was answered, so only a note needs a call.
    async fn acknowledge(
        &self,
        thread: &ThreadRef,
        author: &Author,
        _: &Action,
        note: Option<&str>,
    ) -> PlatformResult<()> {
        let Some(note) = note else { return Ok(()) };
        let content = SlackMessageContent::new().with_text(text::escape(note));
        let request = SlackApiChatPostEphemeralRequest::new(channel(thread), author.id.0.clone().into(), content);
        self.call::<Done>(&thread.id.install, "chat.postEphemeral", &request.opt_thread_ts(thread_ts(thread))).await?;
        Ok(())
    }
}

#[async_trait]
impl DirectMessages for Slack {
    async fn open(&self, install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        // With a list, Slack would open a group, and this thread is taken to be private.
        if !user.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(Failure::Rejected.because("expected one Slack user id, such as U012AB3CD"));
        }
        // slack-morphism sends `users` as an array, where Slack documents a string.
        let request = json!({ "users": user });
        let opened: Value =
            self.call(install, "conversations.open", &request).await.map_err(|failed| without_effect(failed.error))?;
        let channel = opened["channel"].given("id").ok_or_else(|| Failure::Transient.because("Slack named no channel"));
        Ok(thread::at(install, channel?, None, self.agent_view))
    }
}
