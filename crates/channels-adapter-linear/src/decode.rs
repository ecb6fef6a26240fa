//! From webhooks to events.

use std::time::Duration;

use channels_adapter_kit::content::label;
use channels_adapter_kit::emoji::Emoji;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::lookups::briefly;
use channels_adapter_kit::webhook;
use channels_core::adapter::{PlatformError, Received, Refusal, Request};
use channels_core::{
    Author, Command, Deletion, Event, EventKind, InstallId, Message, Reaction, ThreadKind, ThreadRef, Timestamp,
};
use serde_json::{Value, json};

use crate::comments::{ISSUE, PARENTS, SUBJECT};
use crate::sessions::SESSION;
use crate::workspaces::Me;
use crate::{Linear, Mode, choices, graphql};

const TOLERANCE: Duration = Duration::from_secs(60);
/// How the comment starts that Linear itself writes for a delegation.
const PLACEHOLDER: &str = "This thread is for an agent session with";

fn later(error: PlatformError) -> Refusal {
    tracing::warn!(%error, "a webhook could not be handled");
    Refusal::unavailable("try again later")
}

/// Without an id it is an integration, an automation or someone outside the workspace.
fn author(id: Option<&str>, user: &Value, me: &Me) -> Author {
    let mut author = Author::new(id.unwrap_or("integration"), user.string("name"));
    author.is_bot = id.is_none() || user.string("email").ends_with("@oauthapp.linear.app");
    author.is_self = id == Some(&me.id);
    author
}

/// The thread under `root`, on whatever the comment is on.
fn thread_of(comment: &Value, root: &str) -> Option<ThreadRef> {
    let (field, id) = PARENTS.iter().find_map(|field| Some((*field, comment.given(field)?)))?;
    let thread = ThreadRef::new(ThreadKind::Thread, id).with_topic(root);
    Some(if field == ISSUE { thread } else { thread.with_route(SUBJECT, field) })
}

/// Linear wants a stop confirmed, as the command is. The signal follows it, and halts the run even where the
/// application has taken commands over.
fn stop_command(event: &Event) -> Option<Event> {
    (event.kind == EventKind::Stop).then(|| {
        let kind = EventKind::Command(Command { name: "stop".into(), ..Command::default() });
        Event { key: format!("command:{}", event.key), kind, ..event.clone() }
    })
}

impl Linear {
    pub(crate) async fn webhook(&self, request: &Request) -> Result<Received, Refusal> {
        webhook::posted(request)?;
        let signature = request.header("linear-signature").unwrap_or_default();
        webhook::signed(self.signatures.verify_hex(&[&request.body], signature))?;
        let payload = webhook::json(&request.body)?;
        webhook::fresh(payload["webhookTimestamp"].as_f64().map(|time| Timestamp(time as u64)), TOLERANCE)?;
        let Some((install, me)) = self.install_of(payload.string("organizationId")).await.map_err(later)? else {
            tracing::info!(
                workspace = payload.string("organizationId"),
                "a workspace that is not served sent an event"
            );
            return Ok(Received::events(None));
        };
        let event = match (payload.string("type"), self.mode) {
            ("Comment", Mode::Comments) => self.comment(&payload, &me),
            ("Reaction", Mode::Comments) => Box::pin(self.reaction(&payload, &install, &me)).await,
            ("AgentSessionEvent", Mode::AgentSessions) => self.session(&payload, &me),
            ("OAuthApp", _) if payload["action"] == "revoked" => {
                Box::pin(self.uninstall(&install)).await.map_err(later)?;
                None
            }
            _ => None,
        };
        let event = event.map(|event| Event { thread: event.thread.with_install(install), ..event });
        Ok(Received::events(event.as_ref().and_then(stop_command).into_iter().chain(event)))
    }

    fn comment(&self, payload: &Value, me: &Me) -> Option<Event> {
        let data = &payload["data"];
        let (id, parent) = (data.given("id")?, data.given("parentId"));
        let user = if data["user"].is_object() { &data["user"] } else { &payload["actor"] };
        let mut author = author(data.given("userId"), user, me);
        author.is_bot |= !data["botActor"].is_null();
        let message = || {
            let mut message = self.message(id, data.string("body"), me);
            message.starts_thread = parent.is_none();
            message.is_mention |= data["parent"]["userId"] == *me.id && !message.addresses_others;
            message.quote = data.given("quotedText").map(str::to_owned);
            message
        };
        let (key, kind) = match payload.string("action") {
            "create" => (id.to_owned(), EventKind::Message(message())),
            "update" if payload["updatedFrom"].get("body").is_some() => {
                (format!("edit:{id}:{}", data.string("updatedAt")), EventKind::Edit(message()))
            }
            "remove" => (format!("remove:{id}"), EventKind::Delete(Deletion { message: id.into() })),
            _ => return None,
        };
        Some(Event::new(key, thread_of(data, parent.unwrap_or(id))?, author, kind))
    }

    async fn reaction(&self, payload: &Value, install: &InstallId, me: &Me) -> Option<Event> {
        let (data, action) = (&payload["data"], payload.string("action"));
        let (comment, name) = (data.given("commentId")?, data.given("emoji")?);
        let author = author(data.given("userId"), &data["user"], me);
        if author.is_self || !matches!(action, "create" | "remove") {
            return None;
        }
        // The payload does not say which thread the comment is in.
        let found = briefly(self.query(install, graphql::PARENT, json!({ "id": comment }))).await.ok()?;
        let thread = thread_of(&data["comment"], found["comment"].given("parentId").unwrap_or(comment))?;
        let emoji = Emoji::find(name).map_or(name, |emoji| emoji.text).to_owned();
        let reaction = Reaction { message: comment.into(), emoji, added: action == "create" };
        Some(Event::new(format!("{action}:{}", data.given("id")?), thread, author, EventKind::Reaction(reaction)))
    }

    fn session(&self, payload: &Value, me: &Me) -> Option<Event> {
        let (session, activity) = (&payload["agentSession"], &payload["agentActivity"]);
        let id = session.given("id").filter(|_| session.given("appUserId").is_none_or(|user| user == me.id))?;
        let room = session.given("issueId").unwrap_or(id);
        let thread = ThreadRef::new(ThreadKind::Thread, room).with_topic(format!("{SESSION}{id}"));
        let (key, author, kind) = match payload.string("action") {
            "created" => {
                let author = author(session.given("creatorId"), &session["creator"], me);
                (id, author, EventKind::Message(self.opening(payload, me)))
            }
            "prompted" => {
                let author = author(activity.given("userId"), &activity["user"], me);
                (activity.given("id")?, author, self.prompt(activity, me))
            }
            _ => return None,
        };
        Some(Event::new(key, thread, author, kind))
    }

    /// The mention or the delegation that opened a session, under the issue, thread and guidance that Linear gives.
    fn opening(&self, payload: &Value, me: &Me) -> Message {
        let session = &payload["agentSession"];
        let (comment, issue) = (&session["comment"], &session["issue"]);
        let id = session.given("sourceCommentId").or(comment.given("id")).unwrap_or(session.string("id"));
        let delegation = || label("Delegated to you", &[issue.string("identifier"), issue.string("title")]);
        let said = comment.given("body").filter(|body| !body.starts_with(PLACEHOLDER));
        let mut message = said.map_or_else(|| Message::new(id, delegation()), |body| self.message(id, body, me));
        if let Some(description) = issue.given("description") {
            message.attachments.extend(self.message(id, description, me).attachments);
        }
        message.quote = payload.given("promptContext").or(issue.given("description")).map(str::to_owned);
        (message.is_mention, message.addresses_others, message.starts_thread) = (true, false, true);
        message
    }

    fn prompt(&self, activity: &Value, me: &Me) -> EventKind {
        let body = activity["content"].string("body");
        if activity["signal"] == "stop" {
            return EventKind::Stop;
        }
        choices::chosen(body).map(EventKind::Action).unwrap_or_else(|| {
            let mut message =
                self.message(activity.given("sourceCommentId").unwrap_or(activity.string("id")), body, me);
            // Linear shows the session as waiting until each prompt is answered.
            (message.is_mention, message.addresses_others) = (true, false);
            EventKind::Message(message)
        })
    }
}
