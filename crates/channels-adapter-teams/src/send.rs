//! Posts, edits, typing, private notes and new chats. Each is one attempt.

use channels_adapter_kit::adaptive_card;
use channels_adapter_kit::api::{Call, Method};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Acknowledger, Content, DirectMessages, Editor, Failure, PlatformResult, SendKey, Status};
use channels_core::settings::TextFormat;
use channels_core::{Action, Author, InstallId, MessageId, ThreadKind, ThreadRef, UserId, async_trait};
use serde_json::{Value, json};

use crate::Teams;
use crate::decode::{ROOT, SERVICE, USER};

impl Teams {
    /// A call to a path under the thread's service URL. A stored URL is checked again here.
    pub(crate) fn service(&self, method: Method, thread: &ThreadRef, path: &[&str]) -> Call<'_> {
        self.api.call_at(method, thread.route(SERVICE).unwrap_or(self.api.base().as_str()), &[], path)
    }

    /// A call to the thread's activities, or to a path under them.
    pub(crate) fn activities(&self, method: Method, thread: &ThreadRef, rest: &[&str]) -> Call<'_> {
        let room = &thread.id.room;
        let id = thread.id.topic.as_ref().map_or_else(|| room.to_string(), |root| format!("{room}{ROOT}{root}"));
        self.service(method, thread, &[&["v3", "conversations", &id, "activities"], rest].concat())
    }

    pub(crate) async fn activity(
        &self,
        thread: &ThreadRef,
        content: Content<'_>,
        key: Option<&SendKey>,
    ) -> PlatformResult<Value> {
        Ok(match content {
            Content::Text(text) => {
                let format = if text.format == TextFormat::Markdown { "markdown" } else { "plain" };
                json!({ "type": "message", "textFormat": format, "text": text.body })
            }
            // With a `text` beside the card, Teams would make two messages.
            Content::Card(card) => {
                json!({ "type": "message", "summary": card.title, "attachments": [adaptive_card::attachment(card, key)] })
            }
            Content::File(file) => json!({ "type": "message", "attachments": [self.offer(thread, file, key).await?] }),
        })
    }

    pub(crate) async fn post(&self, thread: &ThreadRef, activity: &Value) -> PlatformResult<Option<MessageId>> {
        let posted: Value = self.activities(Method::POST, thread, &[]).json(activity).read().await?;
        Ok(posted.given("id").inspect(|id| self.confirmed.note(&thread.id.room, id)).map(Into::into))
    }
}

#[async_trait]
impl Editor for Teams {
    async fn edit(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        key: Option<&SendKey>,
    ) -> PlatformResult<()> {
        let activity = self.activity(thread, content, key).await?;
        self.activities(Method::PUT, thread, &[message]).json(&activity).send().await?;
        Ok(())
    }

    async fn delete(&self, thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        self.activities(Method::DELETE, thread, &[message]).send().await?;
        Ok(())
    }
}

#[async_trait]
impl Status for Teams {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        if text.is_some() {
            self.activities(Method::POST, thread, &[])
                .json(&json!({ "type": "typing" }))
                .without_effect()
                .send()
                .await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Acknowledger for Teams {
    async fn acknowledge(
        &self,
        thread: &ThreadRef,
        _: &Author,
        action: &Action,
        note: Option<&str>,
    ) -> PlatformResult<()> {
        let Some(note) = note else { return Ok(()) };
        let mut activity = json!({ "type": "message", "textFormat": "plain", "text": note });
        let mut call = self.activities(Method::POST, thread, &[]);
        if !thread.is_direct() {
            activity["recipient"] = json!({ "id": action.receipt.get(USER), "isTargeted": true });
            call = call.query(&[("isTargetedActivity", "true")]);
        }
        call.json(&activity).send().await?;
        Ok(())
    }
}

#[async_trait]
impl DirectMessages for Teams {
    async fn open(&self, install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        let tenant = self.tenant_of(install);
        if tenant.is_empty() {
            return Err(Failure::Rejected.because("give the person's tenant id as the install"));
        }
        let wanted = json!({
            "bot": { "id": format!("28:{}", self.app_id) },
            "members": [{ "id": user }],
            "tenantId": tenant,
            "channelData": { "tenant": { "id": tenant } },
        });
        let chat: Value = self.api.post(&["v3", "conversations"]).json(&wanted).without_effect().read().await?;
        let id = chat.given("id").ok_or_else(|| Failure::Transient.because("Teams did not name the chat"))?;
        let install = if self.serves_any_tenant { tenant } else { "" };
        Ok(ThreadRef::new(ThreadKind::Direct, id).with_route(USER, &**user).with_install(install))
    }
}
