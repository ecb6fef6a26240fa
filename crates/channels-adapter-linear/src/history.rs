//! What the agent needs to know when it joins a thread: the issue, and the earlier comments.

use channels_adapter_kit::content::{add_line, history_page};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::lookups::briefly;
use channels_core::adapter::{History, HistoryMessage, HistoryPage, PlatformResult};
use channels_core::{Author, Message, MessageId, ThreadRef, async_trait};
use serde_json::{Value, json};

use crate::comments::SUBJECT;
use crate::workspaces::Me;
use crate::{Linear, graphql};

const MOST_PAGES: usize = 5;

fn describe(issue: &Value) -> String {
    let mut text = format!("Issue {}: {}", issue.string("identifier"), issue.string("title"));
    add_line(&mut text, issue.string("description"));
    text
}

fn author(user: &Value, me: &Me) -> Author {
    let mut author = Author::new(user.given("id").unwrap_or("integration"), user.string("name"));
    (author.is_bot, author.is_self) = (user["app"] != false, *author.id == *me.id);
    author
}

impl Linear {
    /// A thread's first comment has no history, so the issue goes above it.
    pub(crate) async fn quote_issue(&self, thread: &ThreadRef, message: &mut Message) {
        if thread.route(SUBJECT).is_some() {
            return;
        }
        let (install, variables) = (&thread.id.install, json!({ "id": thread.id.room }));
        let Ok(found) = briefly(self.query(install, graphql::ISSUE, variables)).await else { return };
        let mut quote = describe(&found["issue"]);
        if let Ok(me) = self.me(install).await {
            message.attachments.extend(self.message("", &quote, &me).attachments);
        }
        add_line(&mut quote, message.quote.as_deref().unwrap_or_default());
        message.quote = Some(quote);
    }
}

#[async_trait]
impl History for Linear {
    async fn read(&self, thread: &ThreadRef, before: Option<&MessageId>, limit: usize) -> PlatformResult<HistoryPage> {
        let Some(root) = &thread.id.topic else { return Ok(HistoryPage::default()) };
        let (install, me) = (&thread.id.install, self.me(&thread.id.install).await?);
        let page =
            async |after: Value| self.query(install, graphql::THREAD, json!({ "id": root, "after": after })).await;
        let first = page(Value::Null).await?;
        let (root, mut more) = (&first["comment"], first["comment"]["children"]["pageInfo"].clone());
        let mut comments = root["children"].list("nodes").to_vec();
        for _ in 1..MOST_PAGES {
            if more["hasNextPage"] != true {
                break;
            }
            let Ok(next) = page(more["endCursor"].clone()).await else { break };
            comments.extend_from_slice(next["comment"]["children"].list("nodes"));
            more = next["comment"]["children"]["pageInfo"].clone();
        }
        comments.sort_by(|left, right| left.string("createdAt").cmp(right.string("createdAt")));

        let issue = Some(&root["issue"]).filter(|issue| issue.is_object()).map(|issue| {
            // The runtime takes what the bot wrote for something that it remembers.
            let mut author = author(&issue["creator"], &me);
            author.is_self = false;
            HistoryMessage { author, message: self.message(issue.string("id"), &describe(issue), &me) }
        });
        let said = [root].into_iter().chain(&comments).take_while(|said| before.is_none_or(|id| said["id"] != **id));
        let said = said.map(|said| {
            let user = ["user", "botActor", "externalUser"].into_iter().find(|field| said[field].is_object());
            let message = self.message(said.string("id"), said.string("body"), &me);
            HistoryMessage { author: author(&said[user.unwrap_or("user")], &me), message }
        });
        let page = history_page(issue.into_iter().chain(said).collect(), limit);
        Ok(HistoryPage { partial: more["hasNextPage"] == true, ..page })
    }
}
