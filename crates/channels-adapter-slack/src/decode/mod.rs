//! Slack's payloads as events.
//!
//! A payload is parsed once, into a JSON tree, and read field by field. slack-morphism's event types would refuse a
//! whole message over one field of a new shape.

mod interaction;
mod message;

pub(crate) use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, PlatformError, Refusal};
use channels_core::{Author, Event, EventKind, InstallId, Reaction, ThreadRef};
pub(crate) use message::{attachment, author, is_visible, message};
use quick_cache::sync::Cache;
use serde_json::Value;

use crate::adapter::Running;
use crate::installs::Install;
use crate::text::Me;
use crate::{Slack, thread};

/// The threads of recent replies, by the reply's key. A reaction names its message but not that message's thread.
pub(crate) struct Roots(Cache<String, String>);

impl Default for Roots {
    fn default() -> Self {
        Self(Cache::new(4096))
    }
}

/// Reads one payload for the install that it was sent to.
struct Decoder<'a> {
    slack: &'a Slack,
    live: &'a Running,
    id: &'a InstallId,
    install: &'a Install,
    payload: &'a Value,
}

/// The workspace or organisation that a payload is for. In a shared channel the sender's team is another one, and
/// so may be the `team_id` beside `authorizations`.
fn install_id(payload: &Value) -> &str {
    let source = payload.list("authorizations").first().unwrap_or(payload);
    let team = source.given("team_id").or(source["team"].given("id"));
    let enterprise = source.given("enterprise_id").or(source["enterprise"].given("id"));
    let org_wide = source["is_enterprise_install"] == true || source["is_enterprise_install"] == "true";
    if org_wide { enterprise.or(team) } else { team.or(enterprise) }.unwrap_or_default()
}

fn unavailable(error: PlatformError) -> Refusal {
    if error.failure != Failure::Transient {
        tracing::error!(%error, "cannot read a Slack install");
    }
    Refusal::unavailable("the install cannot be read")
}

impl Slack {
    /// The event in a verified payload, if it holds one. It makes no call to Slack.
    pub(crate) async fn decode(&self, live: &Running, payload: &Value) -> Result<Option<Event>, Refusal> {
        let (id, event) = (install_id(payload), &payload["event"]);
        let revoked = event.string("type") == "tokens_revoked" && !event["tokens"].list("bot").is_empty();
        if revoked || event.string("type") == "app_uninstalled" {
            return live.installs.remove(id, payload["event_time"].as_u64()).await.map(|()| None).map_err(unavailable);
        }
        let Some((id, install)) = live.installs.receiving(id).await.map_err(unavailable)? else {
            tracing::warn!(
                install = id,
                "an event came from a workspace with no stored install: open the install link"
            );
            return Ok(None);
        };
        let decoder = Decoder { slack: self, live, id: &id, install: &install, payload };
        Ok(match payload.string("type") {
            "event_callback" => decoder.event(event),
            "block_actions" => decoder.action(),
            "app_rate_limited" => {
                tracing::warn!("Slack is dropping events: the workspace sends more than it delivers to one app");
                None
            }
            _ => decoder.command(),
        })
    }
}

impl Decoder<'_> {
    fn event(&self, event: &Value) -> Option<Event> {
        match (event.string("type"), event.string("subtype")) {
            ("message", "message_changed") => self.changed(event),
            ("message", "message_deleted") => self.deleted(event, event.given("deleted_ts")?),
            ("message" | "app_mention", _) => self.posted(event),
            ("reaction_added", _) => self.reaction(event, true),
            ("reaction_removed", _) => self.reaction(event, false),
            ("agent_session_stopped", _) => {
                let channel = event.given("channel")?;
                let key = format!("stop:{channel}:{}", event.given("event_ts").or(self.payload.given("event_id"))?);
                let author = author(event, self.install);
                let thread = self.answering(self.thread(channel, event.given("thread_ts")), event, &author);
                Some(Event::new(key, thread, author, EventKind::Stop))
            }
            _ => None,
        }
    }

    fn reaction(&self, event: &Value, added: bool) -> Option<Event> {
        let (channel, ts) = (event["item"].given("channel")?, event["item"].given("ts")?);
        let known = self.slack.roots.0.get(&message::key(channel, ts));
        let root = known.as_deref().or(self.own_thread(channel, ts));
        let (author, emoji) = (author(event, self.install), event.string("reaction"));
        let key = format!("reaction:{channel}:{}:{}:{emoji}:{added}", event.string("event_ts"), author.id);
        let thread = self.answering(self.thread(channel, root), event, &author);
        let reaction = Reaction { message: ts.into(), emoji: emoji.to_owned(), added };
        Some(Event::new(key, thread, author, EventKind::Reaction(reaction)))
    }

    /// The thread that a top-level message starts, if it starts one.
    fn own_thread<'t>(&self, channel: &str, ts: &'t str) -> Option<&'t str> {
        (self.slack.agent_view || !channel.starts_with('D')).then_some(ts)
    }

    fn thread(&self, channel: &str, root: Option<&str>) -> ThreadRef {
        thread::at(self.id, channel, root, self.slack.agent_view)
    }

    /// Makes the sender the recipient of streams. Only a person can be one.
    fn answering(&self, thread: ThreadRef, event: &Value, author: &Author) -> ThreadRef {
        let team = event.given("user_team").or(event.given("team")).or(self.payload.given("team_id"));
        thread::answering(thread, event.given("user").filter(|_| !author.is_bot), team)
    }

    fn me(&self) -> Me<'_> {
        Me { id: &self.install.user_id, handle: &self.live.handle }
    }
}
