//! Reading a thread: for context, and to settle sends whose outcome is unknown.

use std::collections::BTreeMap;
use std::time::Duration;

use channels_adapter_kit::http::without_effect;
use channels_adapter_kit::vault::store_error;
use channels_core::adapter::{Content, Failure, History, HistoryMessage, HistoryPage, PlatformResult, Post, ReadBack};
use channels_core::{MessageId, ThreadRef, Timestamp, async_trait};
use serde_json::Value;

use crate::Slack;
use crate::decode::{self, Fields};
use crate::files::upload_key;
use crate::send::key_of;
use crate::text::Me;
use crate::thread::{micros, root};

const PAGE: usize = 200;
/// Slack allows 50 such calls a minute for the whole workspace.
const MAX_PAGES: usize = 25;
/// How far our clock may be ahead of Slack's. With more, no webhook would pass either.
const SKEW: Duration = Duration::from_secs(300);

impl Slack {
    /// Hands each message within `bounds` to `visit`, until that returns false. A thread's first message comes on
    /// every page, whatever the bounds. The top level of a channel comes newest first.
    async fn walk(
        &self,
        thread: &ThreadRef,
        bounds: &[(&str, &str)],
        mut visit: impl FnMut(Value) -> bool + Send,
    ) -> PlatformResult<()> {
        let method = if root(thread).is_some() { "conversations.replies" } else { "conversations.history" };
        let (mut cursor, limit) = (String::new(), PAGE.to_string());
        for _ in 0..MAX_PAGES {
            let place = [("channel", &*thread.id.room), ("ts", root(thread).unwrap_or_default())];
            let arguments = [&place, bounds, &[("limit", &limit), ("cursor", &cursor)]].concat();
            let page = self.query(&thread.id.install, method, &arguments).await;
            let mut page = page.map_err(|failed| without_effect(failed.error))?;
            page["response_metadata"].string("next_cursor").clone_into(&mut cursor);
            let Value::Array(messages) = page["messages"].take() else { return Ok(()) };
            if !messages.into_iter().all(&mut visit) || cursor.is_empty() {
                return Ok(());
            }
        }
        Err(Failure::Rejected.because(format!("{method}: the thread has more than {MAX_PAGES} pages")))
    }

    /// The bot's own messages since then, with their keys.
    async fn own_since(
        &self,
        thread: &ThreadRef,
        since: Timestamp,
        mut visit: impl FnMut(&Value) -> bool + Send,
    ) -> PlatformResult<()> {
        let install = self.install(&thread.id.install).await?;
        let oldest = format!("{}.000000", (since - SKEW).0 / 1000);
        let bounds = [("oldest", oldest.as_str()), ("include_all_metadata", "true")];
        self.walk(thread, &bounds, |message| !install.wrote(&message) || visit(&message)).await
    }
}

#[async_trait]
impl History for Slack {
    async fn read(&self, thread: &ThreadRef, before: Option<&MessageId>, limit: usize) -> PlatformResult<HistoryPage> {
        let (before, first) = (before.map(|id| &**id), root(thread).and_then(micros));
        if limit == 0 || (before.is_some() && before == root(thread)) {
            return Ok(HistoryPage::default());
        }
        let end = before.and_then(micros).unwrap_or(u64::MAX);
        let (mut kept, mut page) = (BTreeMap::new(), HistoryPage::default());
        let bounds = [("latest", before.unwrap_or_default())];
        let walked = self.walk(thread, &bounds, |message| {
            if let Some(at) = micros(message.string("ts")).filter(|&at| at < end && decode::is_visible(&message)) {
                kept.insert(at, message);
            }
            if kept.len() > limit
                && let Some(oldest) = kept.keys().copied().find(|&at| Some(at) != first)
            {
                kept.remove(&oldest);
                page.omitted += 1;
            }
            // A channel's top level has no first message to go back to.
            first.is_some() || kept.len() < limit
        });
        match walked.await {
            Err(error) if kept.is_empty() => return Err(error),
            walked => page.partial = walked.is_err(),
        }
        let (live, id) = (self.live.get()?, &thread.id.install);
        let install = self.install(id).await?;
        for raw in kept.values() {
            let mut message = decode::message(raw, Me { id: &install.user_id, handle: &live.handle });
            self.complete_files(id, &mut message).await;
            page.messages.push(HistoryMessage { author: decode::author(raw, &install), message });
        }
        self.name(id, page.messages.iter_mut().map(|one| (&mut one.author, &mut one.message.text)).collect()).await;
        Ok(page)
    }
}

#[async_trait]
impl ReadBack for Slack {
    async fn find(&self, thread: &ThreadRef, post: Post<'_>, since: Timestamp) -> PlatformResult<Option<MessageId>> {
        let file = match post.content {
            Content::File(_) => match self.live.get()?.cx.get(&upload_key(post.key)).await.map_err(store_error)? {
                None => return Ok(None),
                uploaded => uploaded,
            },
            _ => None,
        };
        let mut found = None;
        self.own_since(thread, since, |message| {
            let is_it = match &file {
                Some(id) => message.list("files").iter().any(|file| id == file.string("id")),
                None => key_of(message) == Some(&post.key.0),
            };
            found = is_it.then(|| message.string("ts").into());
            !is_it
        })
        .await?;
        Ok(found)
    }

    async fn stray_streams(&self, thread: &ThreadRef, since: Timestamp) -> PlatformResult<Vec<MessageId>> {
        let Some(root) = root(thread) else { return Ok(Vec::new()) };
        let mut strays = Vec::new();
        self.own_since(thread, since, |message| {
            let (ts, state) = (message.string("ts"), message.given("streaming_state"));
            // A stream that has ended may be an earlier reply that its reader stopped, so it gets no margin for skew.
            let is_ours = state == Some("in_progress") || (state.is_some() && micros(ts) >= since.0.checked_mul(1000));
            strays.extend((is_ours && ts != root && key_of(message).is_none()).then(|| ts.into()));
            true
        })
        .await?;
        Ok(strays)
    }
}
