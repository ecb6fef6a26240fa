//! One attempt at a step: its events, its time limit, and what it leaves.

use std::collections::HashSet;
use std::pin::pin;

use channels_core::agent::{
    AgentEvent, FinishReason, Interrupt, ModelError, ModelErrorKind as Kind, Prompt, ToolCall, Usage,
};
use channels_core::display::Activity;
use channels_core::settings::TextDisplay;
use futures_util::StreamExt;
use serde_json::Value;
use tokio::time::Instant;
use tracing::{Instrument, field};

use super::approvals::Ticket;
use super::calls::LONGEST_RESULT;
use super::{own_calls, toolset};
use crate::observe::SPANS;
use crate::present::{Presenter, Scene};
use crate::stored;

/// What the model answers to stay silent in a shared room.
pub const SILENCE: &str = "NO_REPLY";
/// A step that writes more is cut short.
const LONGEST_TEXT: usize = 4 << 20;
/// The most calls in one step.
const MOST_CALLS: usize = 128;
/// Deeper arguments could not be read back from the store.
const DEEPEST_JSON: usize = 64;

pub struct Step {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub opaque: Vec<Value>,
    /// Each with its ticket, once an approval has been given one.
    pub interrupts: Vec<(Interrupt, Option<Ticket>)>,
    pub reason: FinishReason,
    /// As the provider reports it.
    usage: Usage,
    /// What counts against a budget.
    pub tokens: u64,
}

pub async fn counted_attempt(scene: &Scene, prompt: Prompt, has_begun: &mut bool) -> Result<Step, ModelError> {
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
    let (mut step, mut writing) = (Step::new(), Writing::default());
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
                writing.pass_on(scene, &step.text, false);
            }
            AgentEvent::ToolCall(_) | AgentEvent::Interrupt(_)
                if step.calls.len() + step.interrupts.len() >= MOST_CALLS =>
            {
                return Err(Kind::Rejected.because("a step made too many calls"));
            }
            AgentEvent::ToolCall(call) => step.calls.push(call),
            AgentEvent::Opaque(value) if is_shallow(&value, DEEPEST_JSON) => step.opaque.push(value),
            AgentEvent::Finish { reason, usage } => {
                (step.reason, step.usage, step.tokens) = (reason, usage, usage.input.saturating_add(usage.output));
                break;
            }
            AgentEvent::Reasoning(_) => {}
            rare => Box::pin(step.take(scene, &mut writing, rare)).await,
        }
    }
    writing.pass_on(scene, &step.text, true);
    // A budget must hold with a provider that reports no usage, too.
    if let (0, Some(bytes)) = (step.tokens, prompt_bytes) {
        step.tokens = ((bytes + step.text.len()) / 4) as u64;
    }
    step.tidy_calls();
    Ok(step)
}

/// How far a step's text has got to the reply.
#[derive(Default)]
struct Writing {
    /// Where the text since the responder's last own call starts.
    start: usize,
    passed: usize,
}

impl Writing {
    /// Holds back what is the silence marker, or may still become it.
    fn pass_on(&mut self, scene: &Scene, text: &str, is_whole: bool) {
        let is_marker = |words| if is_whole { words == SILENCE } else { SILENCE.starts_with(words) };
        if (!scene.thread.is_direct() || scene.author.is_service()) && is_marker(bare(&text[self.start..])) {
            return;
        }
        if scene.conversation.channel.settings.text_display == TextDisplay::Shown {
            scene.stage.reply.push(&text[self.passed..]);
        }
        self.passed = text.len();
    }
}

impl Step {
    fn new() -> Self {
        let (text, calls, opaque, interrupts, usage) = Default::default();
        Self { text, calls, opaque, interrupts, reason: FinishReason::Length, usage, tokens: 0 }
    }

    /// Takes an event that a single model never sends.
    async fn take(&mut self, scene: &Scene, writing: &mut Writing, event: AgentEvent) {
        match event {
            AgentEvent::Restart => {
                (*self, *writing) = (Self::new(), Writing::default());
                scene.present(|presenter| presenter.rewind()).await;
            }
            AgentEvent::Interrupt(mut interrupt) => {
                tidy_own(&mut interrupt.call);
                self.interrupts.push((*interrupt, None));
            }
            AgentEvent::OwnCall(mut call) => {
                tidy_own(&mut call);
                // What a step says is final, and can go out ahead of the call, only if it is never run again.
                let is_final = !scene.conversation.agent().responder.repeatable();
                writing.pass_on(scene, &self.text, true);
                self.text.truncate(writing.passed);
                if self.text.len() > writing.start {
                    self.text += "\n\n";
                    if !is_final {
                        writing.pass_on(scene, &self.text, true);
                    }
                    (writing.start, writing.passed) = (self.text.len(), self.text.len());
                }
                scene.report(Activity::Tool(&call));
                scene.tell(|story| story.tool_calls += 1);
                let show = |presenter: &mut Presenter<'_>| {
                    if is_final {
                        presenter.end_step();
                    }
                    own_calls::begin(presenter, call);
                };
                scene.present(show).await;
                scene.show_tasks().await;
            }
            AgentEvent::OwnResult { call, text } => {
                scene.report(Activity::Thinking);
                let text = &text[..text.floor_char_boundary(LONGEST_RESULT)];
                scene.present(|presenter| own_calls::finish(presenter, &call, text)).await;
            }
            _ => {}
        }
    }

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
            flatten(call);
        }
    }
}

fn flatten(call: &mut ToolCall) {
    if !is_shallow(&call.arguments, DEEPEST_JSON) {
        call.arguments = format!("(nested more than {DEEPEST_JSON} deep)").into();
    }
}

/// Makes a call of the responder's own fit to be shown and stored.
fn tidy_own(call: &mut ToolCall) {
    call.name = toolset::safe_name(&call.name);
    flatten(call);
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
