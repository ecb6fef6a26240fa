//! Writing, changing and reacting to comments.

use channels_adapter_kit::api::Failed;
use channels_adapter_kit::emoji::Emoji;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Content, Editor, Failure, PlatformError, PlatformResult, Post, Reactions, SendKey};
use channels_core::markdown::{Document, Options};
use channels_core::{InstallId, MessageId, ThreadRef, async_trait};
use serde_json::{Value, json};

use crate::text::{DIALECT, LIMIT, markdown};
use crate::{Linear, failure, graphql};

/// The route's key for which of [`PARENTS`] the room is, unless it is an issue.
pub(crate) const SUBJECT: &str = "on";
pub(crate) const ISSUE: &str = "issueId";
/// What a comment can be on, the narrowest first.
pub(crate) const PARENTS: [&str; 7] =
    ["documentContentId", ISSUE, "projectUpdateId", "initiativeUpdateId", "postId", "projectId", "initiativeId"];

fn or_gone(failed: Failed) -> PlatformError {
    if failed.code == failure::NOT_FOUND { Failure::MessageGone.because(failed.error.detail) } else { failed.error }
}

/// A card's Markdown in our dialect.
pub(crate) fn fitted(card: &str) -> PlatformResult<String> {
    let body = Document::parse(card).render(&DIALECT, Options::default());
    if LIMIT.unit.count(&body) > LIMIT.max { Err(Failure::TooLong.because("the card is too long")) } else { Ok(body) }
}

impl Linear {
    /// Any content as Markdown. A file is uploaded first.
    pub(crate) async fn body(&self, install: &InstallId, content: Content<'_>) -> PlatformResult<String> {
        match content {
            Content::Text(text) => Ok(markdown(text)),
            Content::Card(card) => fitted(&card.to_markdown()),
            Content::File(file) => Box::pin(self.upload(install, file)).await,
        }
    }

    pub(crate) async fn post_comment(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<MessageId> {
        let install = &thread.id.install;
        let mut input = json!({ "body": self.body(install, post.content).await?, "parentId": thread.id.topic });
        input[thread.route(SUBJECT).unwrap_or(ISSUE)] = json!(thread.id.room);
        self.create(install, graphql::COMMENT_CREATE, post.key, input).await
    }
}

#[async_trait]
impl Editor for Linear {
    async fn edit(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        _: Option<&SendKey>,
    ) -> PlatformResult<()> {
        let variables = json!({ "id": message, "body": self.body(&thread.id.install, content).await? });
        self.call(&thread.id.install, graphql::COMMENT_UPDATE, variables).await.map(drop).map_err(or_gone)
    }

    async fn delete(&self, thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        self.call(&thread.id.install, graphql::COMMENT_DELETE, json!({ "id": message }))
            .await
            .map(drop)
            .map_err(or_gone)
    }
}

#[async_trait]
impl Reactions for Linear {
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let (install, known) = (&thread.id.install, Emoji::find(emoji));
        // A workspace can have emoji of its own.
        let name = known.and_then(|known| known.codes().next()).unwrap_or(emoji.trim_matches(':'));
        let me = self.me(install).await?;
        let found = self.call(install, graphql::REACTIONS, json!({ "id": message })).await.map_err(or_gone)?;
        let is_it = |given: &str| given == name || (known.is_some() && Emoji::find(given) == known);
        let is_ours = |reaction: &&Value| reaction["user"]["id"] == *me.id && is_it(reaction.string("emoji"));
        let (mutation, variables) = match (found["comment"].list("reactions").iter().find(is_ours), add) {
            (None, true) => (graphql::REACTION_CREATE, json!({ "input": { "commentId": message, "emoji": name } })),
            (Some(ours), false) => (graphql::REACTION_DELETE, json!({ "id": ours["id"] })),
            _ => return Ok(()),
        };
        self.call(install, mutation, variables).await.map(drop).map_err(or_gone)
    }
}
