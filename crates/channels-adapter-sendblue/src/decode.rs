//! From messages, as webhooks and lists give them, to events and history.

use channels_adapter_kit::content::{add_line, history_page, label};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::texting;
use channels_core::adapter::{Failure, History, HistoryMessage, HistoryPage, PlatformResult};
use channels_core::{Author, Event, EventKind, Message, MessageId, ThreadRef, Undelivered, async_trait};
use serde_json::Value;

use crate::Sendblue;

pub(crate) fn has_failed(data: &Value) -> bool {
    matches!(data.string("status"), "ERROR" | "DECLINED")
}

fn message(data: &Value, bot: &str) -> Message {
    let mut text = data.string("content").to_owned();
    if data["location"].is_object() {
        let [north, east] = ["latitude", "longitude"].map(|name| data["location"][name].to_string());
        add_line(&mut text, &label("Location", &[&north, &east]));
    }
    let files = data.given("media_url").and_then(texting::linked_file).into_iter().collect();
    texting::message(
        data.string("message_handle"),
        &text,
        files,
        if data["app_card"].is_object() { "app card" } else { "" },
        bot,
    )
}

impl Sendblue {
    /// A reply can come back as a new inbound message, from the number that sent it.
    fn author(&self, data: &Value) -> Author {
        let mut author = texting::author(data.string("from_number"));
        author.is_self = data["is_outbound"] == true || *author.id == *self.line;
        author
    }

    pub(crate) fn event(&self, data: &Value, bot: &str) -> Option<Event> {
        let (id, is_outbound) = (data.given("message_handle")?, data["is_outbound"] == true);
        let (ours, theirs) = if is_outbound { ("from_number", "to_number") } else { ("to_number", "from_number") };
        // An account's webhooks can carry all of its numbers.
        data.given("sendblue_number").or(data.given(ours)).filter(|line| *line == self.line)?;
        let thread = data.given("group_id").map(texting::group).or_else(|| data.given(theirs).map(texting::direct))?;
        if is_outbound && has_failed(data) {
            let reason = format!("Sendblue reported {}: {}", data["error_code"], data.string("error_message"));
            let report = Undelivered::new(MessageId::from(id), Failure::Rejected.because(reason));
            return Some(Event::new(format!("failed:{id}"), thread, Author::default(), EventKind::Undelivered(report)));
        }
        // Changes of a post's status have the same form and id.
        (!is_outbound && data["status"] == "RECEIVED")
            .then(|| Event::new(id, thread, self.author(data), EventKind::Message(message(data, bot))))
    }

    /// The thread's latest hundred messages, newest first, and whether there are more.
    pub(crate) async fn latest(&self, thread: &ThreadRef, since: Option<String>) -> PlatformResult<(Vec<Value>, bool)> {
        let of = if thread.is_direct() { "number" } else { "group_id" };
        let query = [(of, &*thread.id.room), ("sendblue_number", &self.line), ("limit", "100")];
        let call = self.api.get(&["api", "v2", "messages"]).query(&query).query(&[("created_at_gte", since)]);
        let page: Value = call.query(&[("order_by", "createdAt"), ("order_direction", "desc")]).read().await?;
        // A person's number also finds what they wrote in groups.
        let here = page.list("data").iter().filter(|data| data.given("group_id").is_none() == thread.is_direct());
        Ok((here.cloned().collect(), page["pagination"]["hasMore"] == true))
    }
}

#[async_trait]
impl History for Sendblue {
    async fn read(&self, thread: &ThreadRef, before: Option<&MessageId>, limit: usize) -> PlatformResult<HistoryPage> {
        let (latest, partial) = self.latest(thread, None).await?;
        let earlier = latest.iter().rev().take_while(|data| before.is_none_or(|id| data["message_handle"] != **id));
        let earlier = earlier.map(|data| HistoryMessage { author: self.author(data), message: message(data, "") });
        Ok(HistoryPage { partial, ..history_page(earlier.collect(), limit) })
    }
}
