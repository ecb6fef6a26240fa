//! A thread's or a room's earlier messages.

use channels_adapter_kit::content::history_page;
use channels_core::adapter::{History, HistoryMessage, HistoryPage, PlatformResult};
use channels_core::{MessageId, ThreadRef, async_trait};

use crate::{Matrix, decode};

/// A person is waiting, so a long thread is read only this far back.
const MOST_PAGES: usize = 10;

#[async_trait]
impl History for Matrix {
    async fn read(&self, thread: &ThreadRef, before: Option<&MessageId>, limit: usize) -> PlatformResult<HistoryPage> {
        let (account, room, root) = (self.live.get()?, &*thread.id.room, thread.id.topic.as_deref());
        let before = before.map(|id| &**id);
        if before.is_some() && before == root {
            return Ok(HistoryPage::default());
        }
        let mut pages = root.map_or_else(|| self.messages(room), |root| self.relations(room, root, "m.thread"));
        let (mut events, mut partial, mut is_earlier) = (Vec::new(), true, before.is_none());
        for number in 0..MOST_PAGES {
            let page = match pages.next().await {
                Ok(page) => page.unwrap_or_default(),
                Err(error) if number == 0 => return Err(error),
                Err(_) => break,
            };
            for event in page {
                if before.is_some_and(|id| event["event_id"] == id) {
                    events.clear();
                    is_earlier = true;
                } else if decode::is_message(&event)
                    && (root.is_some() || decode::related(&event, "m.thread").is_none())
                {
                    events.push(event);
                }
            }
            // A room has no first message worth reading back to.
            if pages.is_done || (root.is_none() && is_earlier && events.len() >= limit) {
                partial = false;
                break;
            }
        }
        if partial && !is_earlier {
            // All that was read came after the message.
            events.clear();
        }
        match root {
            Some(root) => match self.fetch(room, root).await {
                Ok(first) => events.extend(Some(first).filter(decode::is_message)),
                Err(_) => partial = true,
            },
            None => events.truncate(limit),
        }
        let read = |event| {
            Some(HistoryMessage {
                author: decode::author(event, &account.me)?,
                message: decode::current(event, &account.me),
            })
        };
        let mut page = history_page(events.iter().rev().filter_map(read).collect(), limit);
        for earlier in &mut page.messages {
            self.name(room, &mut earlier.author).await;
        }
        Ok(HistoryPage { partial, ..page })
    }
}
