//! Reading messages back.

use std::collections::VecDeque;

use channels_adapter_kit::api::Method;
use channels_adapter_kit::content::history_page;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{History, HistoryPage, PlatformResult};
use channels_core::{MessageId, ThreadRef, async_trait};
use serde_json::Value;

use crate::api::data;
use crate::stream::message_of;
use crate::thread::{CHAT, THREAD};
use crate::{Lark, decode};

/// Without the first, a card reads as a request to upgrade the client.
const IN_FULL: [(&str, &str); 2] = [("card_msg_content_type", "user_card_content"), ("with_sender_name", "true")];
const MAX_PAGES: usize = 10;

fn items(page: &mut Value) -> Vec<Value> {
    page.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()
}

impl Lark {
    /// A message, and after it those that it forwards.
    pub(crate) async fn fetch(&self, message: &str) -> PlatformResult<Vec<Value>> {
        Ok(items(&mut data(self.api.im(Method::GET, &["messages", message]).query(&IN_FULL)).await?))
    }

    /// Newest first.
    async fn page(&self, (kind, id): (&str, &str), token: Option<&str>) -> PlatformResult<Value> {
        let query =
            [("container_id_type", kind), ("container_id", id), ("sort_type", "ByCreateTimeDesc"), ("page_size", "50")];
        let call = self.api.im(Method::GET, &["messages"]).query(&query).query(&IN_FULL);
        Ok(data(call.query(&[("page_token", token)])).await?)
    }
}

#[async_trait]
impl History for Lark {
    async fn read(&self, thread: &ThreadRef, before: Option<&MessageId>, limit: usize) -> PlatformResult<HistoryPage> {
        let (me, root, mut before) = (self.me.get()?, thread.id.topic.as_deref(), before.map(message_of));
        if root.is_some() && root == before {
            return Ok(HistoryPage::default());
        }
        let first = match root {
            Some(root) => self.fetch(root).await?.into_iter().next(),
            None => None,
        };
        let container = match &first {
            Some(first) => thread.route(THREAD).or(first.given("thread_id")).map(|id| ("thread", id)),
            None if thread.is_direct() => thread.route(CHAT).map(|id| ("chat", id)),
            None => Some(("chat", &*thread.id.room)),
        };
        let (mut messages, mut token, mut partial) = (VecDeque::new(), None::<String>, false);
        for (number, container) in container.into_iter().cycle().take(MAX_PAGES).enumerate() {
            let mut page = match self.page(container, token.as_deref()).await {
                Err(error) if number == 0 => return Err(error),
                page => page.unwrap_or_default(),
            };
            for item in items(&mut page) {
                match (before, item.given("message_id")) {
                    (Some(_), id) => before = before.filter(|_| id != before),
                    (None, id) if id == root => {}
                    _ => decode::stored(&me, &item).into_iter().for_each(|message| messages.push_front(message)),
                }
            }
            // Lark gives no count, so what lies beyond the pages that were read is not among the omitted.
            partial = page["has_more"] != false;
            token = page.given("page_token").filter(|_| partial).map(str::to_owned);
            if token.is_none() || messages.len() >= limit {
                break;
            }
        }
        // A chat has no first message that sets its subject.
        let left_out = if first.is_none() { messages.drain(..messages.len().saturating_sub(limit)).count() } else { 0 };
        let first = first.and_then(|first| decode::stored(&me, &first));
        let page = history_page(first.into_iter().chain(messages).collect(), limit);
        Ok(HistoryPage { partial, omitted: page.omitted + left_out, ..page })
    }
}
