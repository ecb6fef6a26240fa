//! One call of the model, with its retries and its time limit.

use std::collections::HashSet;
use std::pin::pin;
use std::time::Duration;

use channels_core::agent::{AgentEvent, FinishReason, ModelError, ModelErrorKind as Kind, Prompt, ToolCall, Usage};
use channels_core::display::Activity;
use channels_core::settings::TextDisplay;
use futures_util::StreamExt;
use serde_json::Value;
use tokio::time::Instant;
use tracing::{Instrument, field};

use super::Runner;
use crate::apart::apart;
use crate::conversation::Ledger;
use crate::limiter::backoff;
use crate::observe::SPANS;
use crate::present::Scene;
use crate::stored;

/// What the model answers to stay silent in a shared room.
pub const SILENCE: &str = "NO_REPLY";
/// A step that writes more is cut short.
const LONGEST_TEXT: usize = 4 << 20;
/// The most calls in one step.
const MOST_CALLS: usize = 128;
/// Deeper arguments could not be read back from the store.
const DEEPEST_JSON: usize = 64;
/// A person waits no longer than this for a provider's rate limit.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct Step {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub opaque: Vec<Value>,
    pub reason: FinishReason,
    /// As the provider reports it.
    usage: Usage,
    /// What counts against a budget.
    pub tokens: u64,
}

impl Runner<'_> {
    pub(super) async fn step(&self) -> Result<Step, ModelError> {
        let (conversation, agent) = (&self.scene.conversation, self.scene.conversation.agent());
        let repeatable = agent.responder.repeatable();
        if !repeatable {
            let begin = |ledger: &mut Ledger| {
                ledger.saved.run.as_mut().is_some_and(|run| std::mem::replace(&mut run.stepping, true))
            };
            if conversation.update(begin) || conversation.commit().await.is_err() {
                return Err(Kind::Interrupted.because("a step was cut off, and the responder may not repeat one"));
            }
        }
        let mut failures = 0;
        loop {
            let (prompt, has_files) = self.prompt().await;
            let (scene, mut has_begun) = (self.scene.clone(), false);
            let (outcome, has_begun) =
                apart(async move { (counted_attempt(&scene, prompt, &mut has_begun).await, has_begun) }).await;
            let error = match outcome {
                Ok(step) => return Ok(step),
                Err(error) => error,
            };
            let had_no_effect = !has_begun && matches!(error.kind, Kind::RateLimited(_) | Kind::PromptTooLong);
            let wait = match error.kind {
                _ if !repeatable && !had_no_effect => None,
                Kind::PromptTooLong if conversation.update(|ledger| ledger.fit_window(ledger.before_run() * 3 / 4)) => {
                    Some(Duration::ZERO)
                }
                // The model may take no files, or not this one. From now on they are described.
                Kind::PromptTooLong | Kind::Rejected if has_files => {
                    conversation.update(|ledger| ledger.saved.files_after = ledger.saved.last_memory);
                    Some(Duration::ZERO)
                }
                Kind::RateLimited(_) | Kind::Unavailable | Kind::Stalled if failures < agent.settings.model_retries => {
                    failures += 1;
                    let asked = if let Kind::RateLimited(wait) = error.kind { wait } else { None };
                    Some(asked.unwrap_or_else(|| backoff(failures))).filter(|wait| *wait <= LONGEST_WAIT)
                }
                _ => None,
            };
            let Some(wait) = wait else { return Err(error) };
            tracing::warn!(
                agent = agent.id,
                "the model is asked again in {wait:.1?} ({:?}): {}",
                error.kind,
                error.detail
            );
            conversation.channel.meter.model_retries.increment(1);
            self.scene.present(|presenter| presenter.rewind()).await;
            tokio::time::sleep(wait).await;
        }
    }
}

async fn counted_attempt(scene: &Scene, prompt: Prompt, has_begun: &mut bool) -> Result<Step, ModelError> {
    let span = tracing::debug_span!(target: SPANS, "model", input_tokens = field::Empty, output_tokens = field::Empty);
    let start = Instant::now();
    scene.tell(|story| story.model_calls += 1);
    let outcome = attempt(scene, prompt, has_begun).instrument(span.clone()).await;
    let usage = outcome.as_ref().ok().map(|step| step.usage);
    scene.conversation.channel.meter.model_call(start.elapsed(), usage);
    if let Some(Usage { input, output }) = usage {
        span.record("input_tokens", input).record("output_tokens", output);
        scene
            .tell(|story| story.tokens = (story.tokens.0.saturating_add(input), story.tokens.1.saturating_add(output)));
    }
    outcome
}

async fn attempt(scene: &Scene, prompt: Prompt, has_begun: &mut bool) -> Result<Step, ModelError> {
    let channel = &scene.conversation.channel;
    let patience = channel.agent.settings.model_timeout;
    let prompt_bytes = super::budget::is_on(scene)
        .then(|| prompt.system.len() + prompt.messages.iter().map(|message| message.text().len()).sum::<usize>());
    let mut events = channel.agent.responder.step(prompt);
    let mut step = Step {
        text: String::new(),
        calls: Vec::new(),
        opaque: Vec::new(),
        reason: FinishReason::Length,
        usage: Usage::default(),
        tokens: 0,
    };
    // How much of the text has been let through to the reply.
    let mut passed = 0;
    let may_be_silent = !scene.thread.is_direct();
    let mut pass = |text: &str| {
        if channel.settings.text_display == TextDisplay::Shown {
            scene.stage.reply.push(&text[passed..]);
        }
        passed = text.len();
    };
    // One timer serves all events: it is only set again when it fires.
    let (mut last_heard, mut timer) = (Instant::now(), pin!(tokio::time::sleep(patience)));
    while step.text.len() <= LONGEST_TEXT {
        let event = tokio::select! {
            biased;
            event = events.next() => event.ok_or_else(|| Kind::Unavailable.because("the stream ended before the step did"))??,
            () = &mut timer => {
                let left = patience.saturating_sub(last_heard.elapsed());
                if left.is_zero() {
                    return Err(Kind::Stalled.because(format!("nothing came for {patience:?}")));
                }
                timer.set(tokio::time::sleep(left));
                continue;
            }
        };
        (last_heard, *has_begun) = (Instant::now(), true);
        match event {
            AgentEvent::Text(delta) => {
                if channel.status.is_some() {
                    scene.report(Activity::Text(&delta));
                }
                step.text += &delta;
                if !(may_be_silent && SILENCE.starts_with(bare(&step.text))) {
                    pass(&step.text);
                }
            }
            AgentEvent::ToolCall(_) if step.calls.len() >= MOST_CALLS => {
                return Err(Kind::Rejected.because("a step made too many calls"));
            }
            AgentEvent::ToolCall(call) => step.calls.push(call),
            AgentEvent::Opaque(value) if is_shallow(&value, DEEPEST_JSON) => step.opaque.push(value),
            AgentEvent::Finish { reason, usage } => {
                (step.reason, step.usage, step.tokens) = (reason, usage, usage.input.saturating_add(usage.output));
                break;
            }
            _ => {}
        }
    }
    if !(may_be_silent && bare(&step.text) == SILENCE) {
        pass(&step.text);
    }
    // A budget must hold with a provider that reports no usage, too.
    if let (0, Some(bytes)) = (step.tokens, prompt_bytes) {
        step.tokens = ((bytes + step.text.len()) / 4) as u64;
    }
    step.tidy_calls();
    Ok(step)
}

impl Step {
    /// Leaves only calls that can be run, stored and told apart.
    fn tidy_calls(&mut self) {
        if matches!(self.reason, FinishReason::Length | FinishReason::Blocked) {
            self.calls.clear();
        }
        let mut ids = HashSet::new();
        for call in &mut self.calls {
            if call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = format!("call_{}", stored::unique());
            }
            if !is_shallow(&call.arguments, DEEPEST_JSON) {
                call.arguments = format!("(nested more than {DEEPEST_JSON} deep)").into();
            }
        }
    }
}

/// A short text without the spacing and emphasis that models put around the silence marker.
fn bare(text: &str) -> &str {
    if text.len() > 64 { text } else { text.trim_matches(|c: char| c.is_whitespace() || "*`\".".contains(c)) }
}

fn is_shallow(value: &Value, depth: usize) -> bool {
    let within = |inner| depth > 0 && is_shallow(inner, depth - 1);
    match value {
        Value::Array(items) => items.iter().all(within),
        Value::Object(fields) => fields.values().all(within),
        _ => true,
    }
}
