//! A session's activities. Linear takes the session's state from the latest, so their kind and order matter.

use std::sync::Arc;
use std::time::Duration;

use channels_adapter_kit::lookups::{Lookups, briefly};
use channels_core::adapter::{Content, Failure, PlatformResult, Post, Role, SendKey, Status};
use channels_core::{Card, CardItem, InstallId, MessageId, ThreadRef, async_trait};
use serde_json::{Value, json};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;

use crate::comments::fitted;
use crate::text::literal;
use crate::{Linear, choices, graphql};

/// How the topic of a session starts.
pub(crate) const SESSION: &str = "session:";
/// How long a sign of life makes another needless.
const LIVELY: Duration = Duration::from_secs(60);

pub(crate) fn session_of(thread: &ThreadRef) -> Option<&str> {
    thread.id.topic.as_deref()?.strip_prefix(SESSION)
}

/// What this process last showed in a session.
#[derive(Clone, Copy, Default)]
enum Shown {
    #[default]
    Nothing,
    Work(Instant),
    /// A response, a question or an error. A thought after it would show the agent at work for half an hour.
    End,
}

pub(crate) struct Sessions {
    thinking: Value,
    /// Each is locked during a call, so that activities arrive in order.
    shown: Lookups<String, Arc<Mutex<Shown>>>,
}

impl Sessions {
    pub fn new(thinking: Option<String>) -> Self {
        let body = literal(thinking.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or("Thinking…"));
        Self {
            thinking: json!({ "type": "thought", "body": body }),
            shown: Lookups::new(Duration::from_secs(6 * 3600)),
        }
    }

    async fn hold(&self, session: &str) -> PlatformResult<OwnedMutexGuard<Shown>> {
        Ok(self.shown.get(&session.to_owned(), async || Ok(Arc::default())).await?.lock_owned().await)
    }

    fn thought(&self, session: &str) -> Value {
        json!({ "agentSessionId": session, "content": self.thinking, "ephemeral": true })
    }
}

/// A stage of a tool call, which has a title and at most some code.
fn action(card: &Card) -> Option<Value> {
    let parameter = match &card.items[..] {
        [] => "",
        [CardItem::Code(text)] => text,
        _ => return None,
    };
    (!card.title.is_empty()).then(|| json!({ "type": "action", "action": card.title, "parameter": parameter }))
}

fn activity(role: Role, content: Content<'_>, body: String) -> PlatformResult<Value> {
    if let Content::Card(card) = content {
        let options = choices::options(card)?;
        if !options.is_empty() {
            let body = fitted(&card.markdown_of(|item| !matches!(item, CardItem::Button(_))))?;
            let content = json!({ "type": "elicitation", "body": if body.is_empty() { "…".into() } else { body } });
            return Ok(json!({ "content": content, "signal": "select", "signalMetadata": { "options": options } }));
        }
        if let Some(action) = action(card).filter(|_| role == Role::Progress) {
            return Ok(json!({ "content": action }));
        }
    }
    let kind = match role {
        Role::Progress => "thought",
        Role::Question => "elicitation",
        Role::Error => "error",
        _ => "response",
    };
    Ok(json!({ "content": { "type": kind, "body": body } }))
}

impl Linear {
    pub(crate) async fn post_activity(
        &self,
        install: &InstallId,
        session: &str,
        post: Post<'_>,
    ) -> PlatformResult<MessageId> {
        let mut input = activity(post.role, post.content, self.body(install, post.content).await?)?;
        input["agentSessionId"] = session.into();
        let mut shown = self.sessions.hold(session).await?;
        let is_work = matches!(input["content"]["type"].as_str(), Some("thought" | "action"));
        *shown = if is_work { Shown::Work(Instant::now()) } else { Shown::End };
        self.create(install, graphql::ACTIVITY_CREATE, post.key, input).await
    }

    /// A session with no activity in ten seconds shows as unresponsive. So the event that opened one, with this key,
    /// gets its thought before any handler or download, and whatever `typing_status` says.
    pub(crate) async fn begin_turn(&self, install: &InstallId, session: &str, opening: Option<&str>) {
        let Ok(mut shown) = self.sessions.hold(session).await else { return };
        *shown = Shown::Nothing;
        let Some(key) = opening.map(|key| SendKey(key.to_owned())) else { return };
        if briefly(self.create(install, graphql::ACTIVITY_CREATE, &key, self.sessions.thought(session))).await.is_ok() {
            *shown = Shown::Work(Instant::now());
        }
    }
}

#[async_trait]
impl Status for Linear {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        let Some(session) = session_of(thread).filter(|_| text.is_some()) else { return Ok(()) };
        let mut shown = self.sessions.hold(session).await?;
        if matches!(*shown, Shown::End) || matches!(*shown, Shown::Work(at) if at.elapsed() < LIVELY) {
            return Ok(());
        }
        let (api, stored) = (self.api.clone(), self.stored_token(&thread.id.install)?);
        let variables = json!({ "input": self.sessions.thought(session) });
        // The turn's end drops this call. The task keeps the lock, so that the response cannot overtake the thought.
        let call = tokio::spawn(briefly(async move {
            graphql::run(&api, stored.as_ref().map(|token| token as _), graphql::ACTIVITY_CREATE, &variables).await?;
            *shown = Shown::Work(Instant::now());
            Ok(())
        }));
        call.await.unwrap_or_else(|_| Err(Failure::Transient.because("the thought was cut off")))
    }
}
