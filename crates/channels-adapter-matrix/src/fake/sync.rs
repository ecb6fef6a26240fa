//! The fake's sync and its pages of events.

use std::collections::BTreeMap;
use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_fake::{Answer, Call, Reply};
use serde_json::{Value, json};

use super::api::refuse;
use super::{BOT, World};

fn position(call: &Call, name: &str) -> Result<Option<usize>, Reply> {
    let parse = |token: &str| token.strip_prefix('s').and_then(|number| number.parse().ok());
    call.query.given(name).map(|token| parse(token).ok_or_else(|| refuse(400, "M_INVALID_PARAM"))).transpose()
}

fn limit(call: &Call) -> usize {
    call.query.string("limit").parse().unwrap_or(10)
}

impl World {
    /// These events as a JSON array. It is put together as text, since one may be too deep to parse.
    fn array(&self, events: &[usize]) -> String {
        let text = |at: &usize| self.stream[*at].forced.clone().unwrap_or_else(|| self.bundled(*at).to_string());
        format!("[{}]", events.iter().map(text).collect::<Vec<_>>().join(","))
    }

    pub(super) fn sync(&self, call: &Call) -> Answer {
        let filter: Value = serde_json::from_str(call.query.string("filter")).map_err(|_| refuse(400, "M_NOT_JSON"))?;
        let (filter, since) = (&filter["room"]["timeline"], position(call, "since")?);
        let passes = |at: &usize| {
            let entry = &self.stream[*at];
            entry.forced.is_some()
                || (filter.list("types").contains(&entry.event["type"])
                    && !filter.list("not_senders").contains(&entry.event["sender"]))
        };
        let mut news: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for at in since.unwrap_or(0)..self.stream.len() {
            news.entry(&self.stream[at].room).or_default().push(at);
        }
        let (mut joined, mut invited, mut left) = (Vec::new(), json!({}), json!({}));
        for (id, events) in news {
            let (room, is_new) = (&self.rooms[id], events.iter().any(|at| self.stream[*at].event["state_key"] == BOT));
            match self.membership(id) {
                "invite" if is_new => invited[id] = json!({ "invite_state": { "events": [room.member(BOT)] } }),
                "leave" if is_new => left[id] = json!({}),
                "join" => {
                    // A room that was just joined comes with its latest events, however old.
                    let events: Vec<_> =
                        if is_new { &room.events } else { &events }.iter().copied().filter(passes).collect();
                    let cut = events.len().saturating_sub(filter["limit"].as_u64().unwrap_or(10) as usize);
                    if is_new || !events.is_empty() {
                        let (events, limited) = (self.array(&events[cut..]), cut > 0);
                        joined
                            .push(format!(r#"{}:{{"timeline":{{"events":{events},"limited":{limited}}}}}"#, json!(id)));
                    }
                }
                _ => {}
            }
        }
        let wait = Duration::from_millis(call.query.string("timeout").parse().unwrap_or(0));
        let is_quiet = joined.is_empty() && invited == json!({}) && left == json!({});
        let (next, joined) = (self.stream.len(), joined.join(","));
        let body =
            format!(r#"{{"next_batch":"s{next}","rooms":{{"join":{{{joined}}},"invite":{invited},"leave":{left}}}}}"#);
        let reply = Reply::bytes("application/json", body);
        Ok(if is_quiet && since.is_some() { reply.after(wait) } else { reply })
    }

    /// A page of these events, backwards. `next` names the field that leads on.
    pub(super) fn page(&self, call: &Call, events: &[usize], next: &str) -> Answer {
        if call.query["dir"] != "b" {
            return Err(refuse(400, "M_INVALID_PARAM"));
        }
        let index = |position: usize| events.partition_point(|at| *at < position);
        let (to, from) =
            (index(position(call, "to")?.unwrap_or(0)), index(position(call, "from")?.unwrap_or(usize::MAX)));
        let page: Vec<_> = events[to.min(from)..from].iter().rev().take(limit(call)).copied().collect();
        let more = page.last().filter(|_| from - to > page.len()).map(|at| format!(r#","{next}":"s{at}""#));
        Ok(Reply::bytes(
            "application/json",
            format!(r#"{{"chunk":{}{}}}"#, self.array(&page), more.unwrap_or_default()),
        ))
    }
}
