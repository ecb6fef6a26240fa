//! The long poll. Its cursor moves only past what has been stored.

use std::collections::HashMap;
use std::time::Duration;

use channels_adapter_kit::http::CALL_TIMEOUT;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::listener::accept;
use channels_adapter_kit::vault::store_error;
use channels_core::adapter::{AdapterCx, Failure, Listener, PlatformResult};
use channels_core::{Event, async_trait};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::adapter::Account;
use crate::api::read;
use crate::errands::{Errand, Task, next_due};
use crate::intake::Room;
use crate::{Matrix, decode};

const POLL: Duration = Duration::from_secs(30);
/// A homeserver can take minutes over a sync that covers much, and a new attempt would start it again.
const SLOW_SYNC: Duration = Duration::from_secs(300);
const ENCRYPTED: &str = "m.room.encrypted";

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    since: Option<String>,
    errands: Vec<Errand>,
}

struct Poller<'a> {
    matrix: &'a Matrix,
    account: &'a Account,
    cursor: Cursor,
    /// The rooms that this connection has read, with how many are in each, where that is known.
    rooms: HashMap<String, Option<u64>>,
}

/// Leaves out the bot's own events, so that a reply wakes no poll. The first sync asks only for the invites.
fn filter(me: &str, is_first: bool) -> String {
    let kinds = [&decode::MESSAGES[..], &[ENCRYPTED, "m.room.member", "m.reaction", "m.room.redaction"]].concat();
    let none = json!({ "not_types": ["*"] });
    let timeline = json!({ "types": kinds, "not_senders": [me], "limit": if is_first { 1 } else { 100 } });
    let state = json!({ "types": ["m.room.member"], "lazy_load_members": true });
    let room = json!({ "timeline": timeline, "state": state, "ephemeral": none, "account_data": none });
    json!({ "room": room, "presence": none, "account_data": none }).to_string()
}

fn rooms<'a>(sync: &'a Value, section: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    sync["rooms"][section].as_object().into_iter().flatten()
}

#[async_trait]
impl Listener for Matrix {
    async fn listen(&self, cx: &AdapterCx) -> PlatformResult<()> {
        let account = self.live.get()?;
        // A cursor means nothing to another account.
        let key = format!("sync:{}", account.me);
        let stored = cx.get(&key).await.map_err(store_error)?;
        let cursor = stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let mut poller = Poller { matrix: self, account: &account, cursor, rooms: HashMap::new() };
        let filters = [false, true].map(|is_first| filter(account.me.as_str(), is_first));
        let mut wait = Duration::ZERO;
        loop {
            let sync = poller.poll(&filters[usize::from(poller.cursor.since.is_none())], wait).await?;
            let has_news = poller.take(cx, &sync).await?;
            if self.run_errands(&account, &mut poller.cursor.errands).await || has_news {
                cx.set(&key, Some(json!(poller.cursor).to_string().into()), None).await.map_err(store_error)?;
            }
            cx.connected();
            wait = next_due(&poller.cursor.errands).map_or(POLL, |due| due.min(POLL));
        }
    }
}

impl Poller<'_> {
    async fn poll(&self, filter: &str, wait: Duration) -> PlatformResult<Value> {
        let millis = wait.as_millis().to_string();
        let mut query = vec![("filter", filter), ("timeout", &millis)];
        query.extend(self.cursor.since.as_deref().map(|since| ("since", since)));
        let patience = if wait.is_zero() { SLOW_SYNC } else { wait + CALL_TIMEOUT };
        Ok(read(self.matrix.server.get(&["sync"]).query(&query).timeout(patience)).await?)
    }

    /// Stores what a sync holds and moves the cursor. Says whether the cursor is worth storing.
    async fn take(&mut self, cx: &AdapterCx, sync: &Value) -> PlatformResult<bool> {
        let now = sync.given("next_batch").ok_or_else(|| Failure::Transient.because("the sync gave no position"))?;
        // A bot that is removed and invited again between two syncs is told only of the invite.
        for (room, _) in rooms(sync, "leave").chain(rooms(sync, "invite")) {
            self.rooms.remove(room);
            self.cursor.errands.retain(|errand| errand.room != *room);
        }
        for (room, invite) in rooms(sync, "invite").filter(|_| self.matrix.config.join_invites) {
            self.cursor.errands.extend(self.account.answer_to(room, invite).map(|task| Errand::new(room, task)));
        }
        // What a first sync holds was said before the bot ever ran.
        let Some(since) = self.cursor.since.replace(now.to_owned()) else { return Ok(true) };
        let mut events = Vec::new();
        for (room, news) in rooms(sync, "join") {
            // Where the bot may just have joined, the timeline can hold old messages, and does not show the join.
            if news["timeline"]["limited"] == true || !self.rooms.contains_key(room) {
                match self.matrix.between(room, &since, now, &self.account.me).await {
                    Ok(timeline) => self.read_room(room, news, &timeline, &mut events).await?,
                    // One room must not stop the others, as when the bot has been removed since.
                    Err(error) if error.failure == Failure::Rejected => tracing::warn!(room, "it is not read: {error}"),
                    Err(error) => return Err(error),
                }
            } else {
                self.read_room(room, news, news["timeline"].list("events"), &mut events).await?;
            }
        }
        accept(cx, events).await?;
        Ok(["join", "invite", "leave"].into_iter().any(|section| rooms(sync, section).next().is_some()))
    }

    async fn read_room(
        &mut self,
        id: &str,
        news: &Value,
        timeline: &[Value],
        out: &mut Vec<Event>,
    ) -> PlatformResult<()> {
        let (matrix, account) = (self.matrix, self.account);
        let size = self.rooms.entry(id.to_owned()).or_default();
        for member in timeline.iter().filter(|event| event["type"] == "m.room.member") {
            matrix.names.forget(&(id.to_owned(), member.string("state_key").to_owned()));
            *size = None;
        }
        // Each count is given when it has changed, as it does when the bot itself invites someone.
        match ["m.joined_member_count", "m.invited_member_count"].map(|name| news["summary"][name].as_u64()) {
            [Some(joined), Some(invited)] => *size = Some(joined.saturating_add(invited)),
            [None, None] => {}
            _ => *size = None,
        }
        for event in timeline.iter().filter(|event| event["state_key"].is_null()) {
            if event["type"] == ENCRYPTED {
                let sender = decode::author(event, &account.me);
                let errands = &mut self.cursor.errands;
                if sender.is_some_and(|sender| !sender.is_self && account.allows(&sender, id))
                    && !errands.iter().any(|errand| errand.room == id && errand.task == Task::SayUnreadable)
                {
                    errands.push(Errand::new(id, Task::SayUnreadable));
                }
                continue;
            }
            if size.is_none() {
                *size = Some(matrix.members(id).await?.map_or(u64::MAX, |members| members.len() as u64));
            }
            let room = Room { id, is_direct: size.is_some_and(|size| size <= 2) };
            out.extend(matrix.translate(room, event, &account.me).await);
        }
        Ok(())
    }
}
