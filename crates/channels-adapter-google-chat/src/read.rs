//! Earlier messages, and files.

use channels_adapter_kit::content;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Downloads, Failure, History, HistoryMessage, HistoryPage, PlatformResult};
use channels_core::{Attachment, Bytes, MessageId, ThreadRef, async_trait};
use serde_json::Value;

use crate::send::path;
use crate::{GoogleChat, decode};

/// Of a thousand messages each.
const MOST_PAGES: usize = 5;

#[async_trait]
impl History for GoogleChat {
    /// A thread is read whole, for its first message. A flat space is read only as far back as `limit` needs.
    async fn read(&self, thread: &ThreadRef, before: Option<&MessageId>, limit: usize) -> PlatformResult<HistoryPage> {
        let reader = self.reader.as_ref().ok_or_else(|| Failure::Rejected.because("`history` is off"))?;
        let (topic, me) = (thread.id.topic.as_deref(), self.me.get().ok());
        if topic.is_some_and(|name| name.contains(|c: char| c.is_whitespace() || c == '"')) {
            return Err(Failure::Rejected.because("the thread's name cannot be part of a filter"));
        }
        let size = if topic.is_some() { 1000 } else { limit.saturating_add(20).min(1000) };
        let mut query = vec![("pageSize", size.to_string()), ("orderBy", "create_time DESC".to_owned())];
        query.extend(topic.map(|name| ("filter", format!("thread.name = {name}"))));

        let (mut messages, mut next, mut partial, mut before) = (Vec::new(), None::<String>, true, before);
        for number in 0..MOST_PAGES {
            let call = self.api.get(&path(&thread.id.room, &["messages"])).tokens(reader).query(&query);
            let page: Value = match call.query(&[("pageToken", &next)]).read().await {
                Ok(page) => page,
                Err(failed) if number == 0 => return Err(failed.into()),
                Err(_) => break,
            };
            for given in page.list("messages") {
                if before.take_if(|id| given["name"] == ***id).is_some() {
                    messages.clear();
                } else if let Some(mut author) = decode::author(&given["sender"]) {
                    author.is_self = me.as_ref().is_some_and(|me| **me == *author.id);
                    messages.push(HistoryMessage { author, message: decode::message(given) });
                }
            }
            next = page.given("nextPageToken").map(str::to_owned);
            if next.is_none() || (topic.is_none() && before.is_none() && messages.len() >= limit) {
                partial = false;
                break;
            }
        }
        if topic.is_none() {
            messages.truncate(limit);
        }
        messages.reverse();
        Ok(HistoryPage { partial, ..content::history_page(messages, limit) })
    }
}

#[async_trait]
impl Downloads for GoogleChat {
    async fn download(&self, _: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        // The name is Base64, whose slashes stay slashes, even two in a row.
        let name = attachment.source.locator();
        if name.contains(['?', '#', '%', '\\']) || name.contains(char::is_control) || name.contains("..") {
            return Err(Failure::Rejected.because("the file's name cannot be part of a path"));
        }
        let url = format!("{}/v1/media/{name}?alt=media", self.api.base().as_str().trim_end_matches('/'));
        Ok(self.api.fetch(&url, &[]).download(max_bytes).await?.body)
    }
}
