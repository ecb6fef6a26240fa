//! Models that stand in for each other.

use std::sync::Arc;
use std::time::Duration;

use async_stream::try_stream;
use channels_core::agent::{AgentStream, ModelError, ModelErrorKind as Kind, PromptMessage};
use channels_core::{AgentEvent, ConfigError, Prompt, Responder, async_trait};
use futures_util::StreamExt;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

/// How long a model is passed over after its first failure. Each further one doubles it.
const FIRST_REST: Duration = Duration::from_secs(30);
const LONGEST_REST: Duration = Duration::from_secs(600);
/// The key of the opaque value that says which model of the list wrote a step.
const WRITER: &str = "fallback";

/// Responders that are tried in order: when one is down, the next takes the step from its start.
///
/// One that failed is passed over for a while, and then tried by one step at a time until it answers.
pub struct Fallback(Arc<[Member]>);

struct Member {
    responder: Arc<dyn Responder>,
    outage: Mutex<Option<Outage>>,
}

struct Outage {
    until: Instant,
    rest: Duration,
}

impl Fallback {
    /// The list may not be empty, nor hold a responder with its own memory or with steps that cannot be repeated.
    pub fn new(responders: impl IntoIterator<Item = Arc<dyn Responder>>) -> Result<Self, ConfigError> {
        let member = |responder| Member { responder, outage: Mutex::default() };
        let members: Arc<[_]> = responders.into_iter().map(member).collect();
        let is_agent = |it: &dyn Responder| it.keeps_memory() || it.has_tools() || !it.repeatable();
        if members.is_empty() {
            return Err(ConfigError::new("the list of models is empty"));
        }
        if members.iter().any(|member| is_agent(&*member.responder)) {
            return Err(ConfigError::new("an agent with its own memory or side effects cannot be in a list of models"));
        }
        Ok(Self(members))
    }
}

impl Member {
    /// Whether to ask it now. After its rest one caller gets a yes, and the others wait for that caller's outcome.
    fn is_due(&self, patience: Duration) -> bool {
        let (mut outage, now) = (self.outage.lock(), Instant::now());
        let Some(outage) = &mut *outage else { return true };
        let is_due = outage.until <= now;
        if is_due {
            outage.until = now + patience.min(LONGEST_REST);
        }
        is_due
    }

    /// `was_down` keeps the steps that were under way when an outage began from each doubling the rest.
    fn failed(&self, kind: Kind, was_down: bool) {
        let mut outage = self.outage.lock();
        let rest = match (kind, &*outage) {
            (Kind::RateLimited(Some(wait)), _) => wait,
            (_, Some(outage)) if was_down => (outage.rest * 2).max(FIRST_REST),
            (_, Some(_)) => return,
            (_, None) => FIRST_REST,
        };
        let rest = rest.min(LONGEST_REST);
        *outage = Some(Outage { until: Instant::now() + rest, rest });
    }
}

/// Which model of the list wrote a step. The first leaves no mark.
fn writer(opaque: &[Value]) -> usize {
    opaque.iter().find_map(|value| usize::try_from(value[WRITER].as_u64()?).ok()).unwrap_or(0)
}

/// The model whose calls the prompt ends with the results of. It goes on, so that a turn keeps one voice.
fn in_the_middle(prompt: &Prompt) -> Option<usize> {
    match prompt.messages.iter().rfind(|message| !matches!(message, PromptMessage::ToolResult { .. }))? {
        PromptMessage::Assistant { opaque, .. } => Some(writer(opaque)),
        _ => None,
    }
}

/// The prompt without the other models' reasoning.
fn prompt_for(at: usize, prompt: &Prompt) -> Prompt {
    let mut prompt = prompt.clone();
    for message in &mut prompt.messages {
        if let PromptMessage::Assistant { opaque, .. } = message
            && writer(opaque) != at
        {
            opaque.clear();
        }
    }
    prompt
}

#[async_trait]
impl Responder for Fallback {
    fn step(&self, prompt: Prompt) -> AgentStream {
        let members = self.0.clone();
        // A little less than the runtime's, which would end the whole step.
        let patience = prompt.run.patience - prompt.run.patience / 16;
        Box::pin(try_stream! {
            let mut left = Vec::from_iter(0..members.len());
            if let Some(at) = in_the_middle(&prompt).filter(|at| *at < left.len()) {
                left[..=at].rotate_right(1);
            }
            let mut failure: Option<ModelError> = None;
            while !left.is_empty() {
                // Those that rest come last: they may be back, and nothing else is left.
                let at = left.remove(left.iter().position(|at| members[*at].is_due(patience)).unwrap_or(0));
                let (member, mut is_marked) = (&members[at], at == 0);
                let was_down = member.outage.lock().is_some();
                let mut events = member.responder.step(prompt_for(at, &prompt));
                let error = loop {
                    let event = match timeout(patience, events.next()).await {
                        Ok(Some(Ok(event))) => event,
                        Ok(Some(Err(error))) => break error,
                        Ok(None) => break crate::failure::cut(),
                        Err(_) => break Kind::Stalled.because(format!("nothing came for {patience:?}")),
                    };
                    let is_kept = matches!(event, AgentEvent::ToolCall(_) | AgentEvent::Opaque(_));
                    if is_kept && !std::mem::replace(&mut is_marked, true) {
                        yield AgentEvent::Opaque(json!({ WRITER: at }));
                    }
                    if matches!(event, AgentEvent::Finish { .. }) {
                        *member.outage.lock() = None;
                        yield event;
                        return;
                    }
                    yield event;
                };
                // Any other failure is the request's, which the runtime may be able to mend.
                if !matches!(error.kind, Kind::RateLimited(_) | Kind::Unavailable | Kind::Stalled | Kind::Credentials) {
                    failure = Some(error);
                    break;
                }
                member.failed(error.kind, was_down);
                tracing::warn!("model {} of {} is down ({:?}): {}", at + 1, members.len(), error.kind, error.detail);
                // The runtime tries again after any of these but a bad key.
                failure = failure.filter(|first| first.kind != Kind::Credentials).or(Some(error));
                if !left.is_empty() {
                    yield AgentEvent::Restart;
                }
            }
            failure.map_or(Ok(()), Err)?;
        })
    }

    async fn prepare(&self) -> Result<(), ConfigError> {
        for member in &*self.0 {
            member.responder.prepare().await?;
        }
        Ok(())
    }
}
