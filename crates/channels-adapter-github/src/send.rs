//! Posting, editing and deleting comments.

use channels_core::adapter::{Content, Editor, Failure, PlatformResult, Post, SendKey};
use channels_core::http::Method;
use channels_core::{MessageId, ThreadRef, async_trait};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::comments::discussion;
use crate::decode::Item;
use crate::failure::{of_thread, unreadable};
use crate::target::{Kind, Said, Subject, Target};
use crate::{GitHub, text};

#[derive(Deserialize)]
struct Added {
    comment: Item,
}

impl GitHub {
    pub(crate) async fn post(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<MessageId> {
        let (target, body) = (Target::of(thread)?, text::comment(post.content, Some(post.key))?);
        let comment = self.create(thread, &target, body).await.map_err(of_thread)?;
        comment.id.ok_or_else(unreadable)?;
        Ok(comment.said(target.subject.comments()).message_id())
    }

    async fn create(&self, thread: &ThreadRef, target: &Target, body: String) -> PlatformResult<Item> {
        let (api, number) = (&self.live.get()?.api, target.number);
        let path = match target.subject {
            Subject::Issue => format!("/issues/{number}/comments"),
            Subject::ReviewThread(root) => format!("/pulls/{number}/comments/{root}/replies"),
            Subject::Discussion => {
                let variables = json!({ "id": discussion(thread)?, "under": self.under(thread).await?, "body": body });
                return Ok(api.graph::<Added>(thread, "Add", variables).await?.comment);
            }
        };
        api.repo(thread, Method::POST, &path, Some(&json!({ "body": body }))).await?.json()
    }

    /// Gives a comment a new body, or deletes it.
    async fn change(&self, thread: &ThreadRef, message: &MessageId, body: Option<String>) -> PlatformResult<()> {
        let (api, said) = (&self.live.get()?.api, Said::parse(message)?);
        match (said.kind, said.path()) {
            (Kind::Comment | Kind::ReviewComment, Some(path)) => {
                let method = if body.is_some() { Method::PATCH } else { Method::DELETE };
                let body: Option<Value> = body.map(|body| json!({ "body": body }));
                api.repo(thread, method, &path, body.as_ref()).await.map(drop)
            }
            (Kind::DiscussionComment, _) => match body {
                Some(body) => api.graph(thread, "Update", json!({ "id": said.node, "body": body })).await,
                None => api.graph(thread, "Delete", json!({ "id": said.node })).await,
            }
            .map(|_: IgnoredAny| ()),
            _ => Err(Failure::Rejected.because("only comments can be changed")),
        }
    }
}

#[async_trait]
impl Editor for GitHub {
    async fn edit(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        key: Option<&SendKey>,
    ) -> PlatformResult<()> {
        self.change(thread, message, Some(text::comment(content, key)?)).await
    }

    async fn delete(&self, thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        self.change(thread, message, None).await
    }
}
