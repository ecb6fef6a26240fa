//! Posts, edits, private notes and direct messages. Each is one attempt.

use channels_adapter_kit::api::Failed;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{
    Acknowledger, Content, DirectMessages, Editor, Failure, PlatformError, PlatformResult, SendKey, Text,
};
use channels_core::markdown::{Document, Options};
use channels_core::settings::TextFormat;
use channels_core::{Action, Author, InstallId, MessageId, ThreadKind, ThreadRef, UserId, async_trait};
use serde_json::{Value, json};

use crate::adapter::DIALECT;
use crate::decode::THREAD;
use crate::{GoogleChat, card};

/// The path of a resource such as `spaces/A`, and of what is under it.
pub(crate) fn path<'a>(name: &'a str, rest: &[&'a str]) -> Vec<&'a str> {
    ["v1"].into_iter().chain(name.split('/')).chain(rest.iter().copied()).collect()
}

fn of_message(failed: Failed) -> PlatformError {
    if failed.status == 404 { Failure::MessageGone.because(failed.error.detail) } else { failed.error }
}

impl GoogleChat {
    pub(crate) fn body(&self, content: Content<'_>) -> PlatformResult<Value> {
        let markdown = |text: &str| json!({ "text": text, "markupSyntax": "MARKUP_SYNTAX_MARKDOWN" });
        Ok(match content {
            Content::Text(text) if text.format == TextFormat::Markdown => markdown(text.body),
            Content::Text(Text { body, mass_mentions, .. }) => {
                markdown(&Document::literal(body).render(&DIALECT, Options { mass_mentions }))
            }
            Content::Card(card) => {
                let written = card::write(card, self.session.get()?.endpoint.as_deref().unwrap_or("press"))?;
                json!({ "cardsV2": [written], "fallbackText": card.title })
            }
            Content::File(_) => return Err(Failure::Rejected.because("an app cannot upload files")),
        })
    }

    pub(crate) async fn create(
        &self,
        thread: &ThreadRef,
        mut body: Value,
        key: Option<&SendKey>,
    ) -> PlatformResult<Option<MessageId>> {
        let mut query = Vec::from_iter(key.map(|key| ("requestId", key.0.as_str())));
        if let Some(name) = thread.id.topic.as_deref().or(thread.route(THREAD)) {
            body["thread"] = json!({ "name": name });
            query.push(("messageReplyOption", "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD"));
        }
        let posted: Value =
            self.api.post(&path(&thread.id.room, &["messages"])).query(&query).json(&body).read().await?;
        if let Some(me) = posted["sender"].given("name") {
            self.me.set(me.to_owned());
        }
        Ok(posted.given("name").map(Into::into))
    }
}

#[async_trait]
impl Editor for GoogleChat {
    async fn edit(
        &self,
        _: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        _: Option<&SendKey>,
    ) -> PlatformResult<()> {
        // What the mask names and the body lacks is cleared.
        let call = self.api.patch(&path(message, &[])).query(&[("updateMask", "text,cardsV2")]);
        call.json(&self.body(content)?).send().await.map(drop).map_err(of_message)
    }

    async fn delete(&self, _: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        self.api.delete(&path(message, &[])).send().await.map(drop).map_err(of_message)
    }
}

#[async_trait]
impl Acknowledger for GoogleChat {
    async fn acknowledge(
        &self,
        thread: &ThreadRef,
        author: &Author,
        _: &Action,
        note: Option<&str>,
    ) -> PlatformResult<()> {
        let Some(note) = note else { return Ok(()) };
        let mut body =
            self.body(Content::Text(Text { body: note, format: TextFormat::Plain, mass_mentions: false }))?;
        if !thread.is_direct() {
            body["privateMessageViewer"] = json!({ "name": author.id });
        }
        self.create(thread, body, None).await.map(drop)
    }
}

#[async_trait]
impl DirectMessages for GoogleChat {
    async fn open(&self, _: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        let none =
            || Failure::Rejected.because("the person has no direct message with the app: they must add it first");
        let found = self.api.get(&["v1", "spaces:findDirectMessage"]).query(&[("name", &**user)]).read::<Value>().await;
        let space = found.map_err(|failed| if failed.status == 404 { none() } else { failed.error })?;
        Ok(ThreadRef::new(ThreadKind::Direct, space.given("name").ok_or_else(none)?))
    }
}
