//! Finding new messages. The server's webhooks are unsigned and tried once, so its database is read by row number.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::listener::accept;
use channels_adapter_kit::lookups::briefly;
use channels_adapter_kit::vault::store_error;
use channels_core::adapter::{AdapterCx, Failure, Listener, PlatformResult};
use channels_core::{Author, Event, EventKind, MessageId, Timestamp, Undelivered, async_trait};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{BlueBubbles, CATCH_UP, WATCH, decode};

const CURSOR: &str = "cursor";
const PAGE: u64 = 500;
/// A row shows only once it has its chat, so a later one can show first. The cursor stays this far behind.
const SETTLING: Duration = Duration::from_secs(10);
/// A reflection is dated as its original is, give or take this many milliseconds. No person answers so soon.
const REFLECTION_MS: u64 = 1000;
/// How many polls there are to one look for sends that failed.
const POLLS_PER_CHECK: usize = 10;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Cursor {
    /// All rows up to this one are done with.
    row: u64,
    /// The date of the latest message before the first start. iCloud can add older ones at any time.
    since: u64,
}

fn number(row: &Value) -> u64 {
    row["originalROWID"].as_u64().unwrap_or(0)
}

fn date(row: &Value) -> u64 {
    row["dateCreated"].as_u64().unwrap_or(0)
}

/// Whether this is a post of ours that came back as a new message, as one to another of the account's addresses does.
fn is_reflection(row: &Value, among: &[Value]) -> bool {
    let sizes =
        |row: &Value| row.list("attachments").iter().map(|file| file["totalBytes"].as_u64()).collect::<Vec<_>>();
    among.iter().filter(|ours| ours["isFromMe"] == true && number(ours) < number(row)).any(|ours| {
        date(ours).abs_diff(date(row)) <= REFLECTION_MS
            && ours["text"] == row["text"]
            && ours["chats"][0]["guid"] == row["chats"][0]["guid"]
            && sizes(ours) == sizes(row)
    })
}

/// Whether the row is new and still empty. Its files are listed a moment after it is written.
fn awaits_files(row: &Value) -> bool {
    let is_empty =
        row.string("text").is_empty() && row.list("attachments").is_empty() && row["balloonBundleId"].is_null();
    is_empty && decode::is_message(row) && date(row).abs_diff(Timestamp::now().0) < SETTLING.as_millis() as u64 / 2
}

impl BlueBubbles {
    async fn query(&self, conditions: Value, after: Option<u64>) -> PlatformResult<Vec<Value>> {
        let body = json!({ "where": conditions, "after": after, "with": ["chat", "attachment"], "sort": "DESC", "limit": PAGE });
        let mut page: Value = self.api.post(&["message", "query"]).json(&body).without_effect().read().await?;
        match page.get_mut("data").map(Value::take) {
            Some(Value::Array(rows)) => Ok(rows),
            _ => Err(Failure::Transient.because("the server's answer holds no messages")),
        }
    }

    /// The rows after this one in order, and the last number that they cover if there are more.
    async fn rows_after(&self, row: u64) -> PlatformResult<(Vec<Value>, Option<u64>)> {
        let after = json!({ "statement": "message.ROWID > :first", "args": { "first": row } });
        let (mut rows, mut end) = (self.query(json!([after]), None).await?, None);
        // A page is cut by date, so only a range of numbers is sure to be whole.
        if rows.len() as u64 >= PAGE {
            let upto = json!({ "statement": "message.ROWID <= :last", "args": { "last": row + PAGE } });
            (rows, end) = (self.query(json!([after, upto]), None).await?, Some(row + PAGE));
        }
        rows.retain(|row| end.is_some() || !awaits_files(row));
        rows.sort_by_key(number);
        Ok((rows, end))
    }

    async fn cursor(&self, cx: &AdapterCx) -> PlatformResult<Cursor> {
        let latest = self.query(json!([]), None).await?;
        let [row, since] = [number, date].map(|of| latest.iter().map(of).max().unwrap_or(0));
        let stored = cx.get(CURSOR).await.map_err(store_error)?;
        Ok(match stored.and_then(|bytes| serde_json::from_slice::<Cursor>(&bytes).ok()) {
            // Another Mac, or a new database, counts from one again.
            Some(stored) => Cursor { row: stored.row.min(row), ..stored },
            None => save(cx, Cursor { row, since }).await?,
        })
    }

    /// Whether a reply is to the bot decides whether it is stored, so this cannot wait.
    async fn quote(&self, row: &Value, event: &mut Event) {
        let (Some(id), EventKind::Message(message)) = (row.given("threadOriginatorGuid"), &mut event.kind) else {
            return;
        };
        if let Ok(found) = briefly(async { Ok(self.api.get(&["message", id]).read::<Value>().await?) }).await {
            message.is_mention |= found["data"]["isFromMe"] == true;
            (message.addresses_others, message.quote) =
                (!message.is_mention, found["data"].given("text").map(Into::into));
        }
    }

    async fn report_failures(&self, cx: &AdapterCx, reported: &mut HashSet<String>) -> PlatformResult<()> {
        let failed = json!([{ "statement": "message.error != :none", "args": { "none": 0 } }]);
        let rows = self.query(failed, Some((Timestamp::now() - WATCH).0)).await?;
        let new = rows.iter().filter(|row| row["isFromMe"] == true && !reported.contains(row.string("guid")));
        let event = |row: &Value| {
            let error = Failure::Rejected.because(format!("Messages reported error {}", row["error"]));
            let (id, thread) = (row.given("guid")?, decode::thread(row)?);
            let kind = EventKind::Undelivered(Undelivered::new(MessageId::from(id), error));
            Some(Event::new(format!("failed:{id}"), thread, Author::default(), kind))
        };
        store(cx, new.filter_map(event).collect()).await?;
        *reported = rows.iter().map(|row| row.string("guid").to_owned()).collect();
        Ok(())
    }
}

async fn store(cx: &AdapterCx, events: Vec<Event>) -> PlatformResult<()> {
    if events.is_empty() { Ok(()) } else { accept(cx, events).await }
}

async fn save(cx: &AdapterCx, cursor: Cursor) -> PlatformResult<Cursor> {
    cx.set(CURSOR, Some(json!(cursor).to_string().into()), None).await.map_err(store_error)?;
    Ok(cursor)
}

#[async_trait]
impl Listener for BlueBubbles {
    async fn listen(&self, cx: &AdapterCx) -> PlatformResult<()> {
        let (mac, mut cursor) = (self.live.get()?, self.cursor(cx).await?);
        cx.connected();
        // The rows past the cursor that have been stored, and when each first showed.
        let (mut stored, mut reported) = (BTreeMap::<u64, Instant>::new(), HashSet::new());
        for poll in (0..POLLS_PER_CHECK).cycle() {
            let (rows, end) = self.rows_after(cursor.row).await?;
            let (now, oldest) = (Instant::now(), cursor.since.max((Timestamp::now() - CATCH_UP).0));
            let mut events = Vec::new();
            for row in rows.iter().filter(|row| !stored.contains_key(&number(row)) && date(row) >= oldest) {
                if let Some(mut event) = mac.event(row).filter(|_| !is_reflection(row, &rows)) {
                    self.quote(row, &mut event).await;
                    events.push(event);
                }
            }
            store(cx, events).await?;
            for row in &rows {
                stored.entry(number(row)).or_insert(now);
            }
            let settled = stored.iter().take_while(|(_, shown)| now - **shown >= SETTLING).last().map(|(row, _)| *row);
            if let Some(row) = end.or(settled) {
                cursor = save(cx, Cursor { row, ..cursor }).await?;
                stored = stored.split_off(&(row + 1));
            }
            if poll == 0 {
                self.report_failures(cx, &mut reported).await?;
            }
            if end.is_none() {
                sleep(self.interval).await;
            }
        }
        Ok(())
    }
}
