//! Reading a room's events backwards, page by page.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use ruma::UserId;
use serde_json::Value;

use crate::Matrix;
use crate::api::{Homeserver, read};

const PAGE: &str = "100";
/// With [`PAGE`], how far back anything is read.
const MOST_PAGES: usize = 100;
/// How far before its join the bot looks for its invite.
const MOST_WHILE_INVITED: usize = 500;

/// Events, newest first.
pub(crate) struct Pages<'a> {
    server: &'a Homeserver,
    path: Vec<&'a str>,
    /// The name of the field that says where the next page starts.
    next: &'static str,
    query: Vec<(&'static str, &'a str)>,
    from: Option<String>,
    read: usize,
    /// Whether nothing older is left.
    pub is_done: bool,
}

impl Pages<'_> {
    pub async fn next(&mut self) -> PlatformResult<Option<Vec<Value>>> {
        if self.is_done || self.read == MOST_PAGES {
            return Ok(None);
        }
        let call = if self.path.contains(&"relations") { Homeserver::get_v1 } else { Homeserver::get };
        let mut query = [&[("dir", "b"), ("limit", PAGE)], &self.query[..]].concat();
        query.extend(self.from.as_deref().map(|from| ("from", from)));
        let mut page = read(call(self.server, &self.path).query(&query)).await?;
        // An empty page need not be the last.
        let next = page.given(self.next).map(str::to_owned);
        (self.is_done, self.read) = (next.is_none() || next == self.from, self.read + 1);
        self.from = next;
        Ok(Some(page.get_mut("chunk").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()))
    }
}

/// The bot's membership after and before this event, if that is what it changes.
fn own_membership<'a>(event: &'a Value, me: &UserId) -> Option<(&'a str, &'a str)> {
    let change = (event["content"].string("membership"), event["unsigned"]["prev_content"].string("membership"));
    (event["type"] == "m.room.member" && event["state_key"] == me.as_str() && change.0 != change.1).then_some(change)
}

impl Matrix {
    fn pages<'a>(&'a self, path: Vec<&'a str>, next: &'static str) -> Pages<'a> {
        Pages { server: &self.server, path, next, query: Vec::new(), from: None, read: 0, is_done: false }
    }

    pub(crate) fn messages<'a>(&'a self, room: &'a str) -> Pages<'a> {
        self.pages(vec!["rooms", room, "messages"], "end")
    }

    pub(crate) fn relations<'a>(&'a self, room: &'a str, event: &'a str, kind: &'a str) -> Pages<'a> {
        self.pages(vec!["rooms", room, "relations", event, kind], "next_batch")
    }

    /// A room's events between two syncs, oldest first. If the bot joined in between, they start at its invite, or
    /// else at its join: what was said before is not said to it.
    pub(crate) async fn between(&self, room: &str, since: &str, now: &str, me: &UserId) -> PlatformResult<Vec<Value>> {
        let mut pages = Pages { query: vec![("to", since)], from: Some(now.to_owned()), ..self.messages(room) };
        let mut events = Vec::new();
        'reading: while let Some(page) = pages.next().await? {
            for event in page {
                if let Some(("join", before)) = own_membership(&event, me) {
                    if before == "invite" {
                        events.extend(self.while_invited(room, event.string("event_id"), now, me).await?);
                    }
                    pages.is_done = true;
                    break 'reading;
                }
                events.push(event);
            }
        }
        if !pages.is_done {
            tracing::warn!(room, "more was said during the outage than is read back, so the oldest is left out");
        }
        events.reverse();
        Ok(events)
    }

    /// What came between the bot's invite and its join, newest first. People write as soon as they have invited it.
    /// This does not use `/context`, where Synapse leaves out what was sent at the same moment as the join.
    async fn while_invited(&self, room: &str, join: &str, now: &str, me: &UserId) -> PlatformResult<Vec<Value>> {
        let mut pages = Pages { from: Some(now.to_owned()), ..self.messages(room) };
        let (mut events, mut is_before_join) = (Vec::new(), false);
        while events.len() < MOST_WHILE_INVITED
            && let Some(page) = pages.next().await?
        {
            for event in page {
                if !is_before_join {
                    is_before_join = event["event_id"] == join;
                } else if matches!(own_membership(&event, me), Some(("invite", _))) {
                    return Ok(events);
                } else {
                    events.push(event);
                }
            }
        }
        // With no invite in sight, nothing tells the new from the old.
        Ok(Vec::new())
    }
}
