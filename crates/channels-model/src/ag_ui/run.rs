//! One run's events, gathered into messages and turned into ours.

use std::sync::Arc;

use channels_core::AgentEvent;
use channels_core::agent::{ModelError, ModelErrorKind as Kind, ToolCall, ToolSpec, Usage};
use json_patch::PatchOperation;
use serde_json::{Map, Value};

use super::interrupts;
use super::protocol::{Call, Event, Interrupt, Message, Outcome, text_of};

/// The most messages, and the most calls, in one run.
const MAX_ITEMS: usize = 1024;
/// The most text, arguments and results in one run.
const MAX_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Run {
    /// The messages that were sent.
    pub input: Vec<Message>,
    /// The tools that it was offered, which are ours to run.
    pub offered: Vec<Arc<ToolSpec>>,
    pub state: Value,
    /// Whether text has been passed on since the last call was shown.
    pub is_mid_text: bool,
    /// What has not been passed on.
    pub news: Vec<AgentEvent>,
    pub usage: Usage,
    pub is_finished: bool,
    messages: Vec<Written>,
    calls: Vec<Made>,
    snapshot: Option<Vec<Message>>,
    interrupts: Vec<Interrupt>,
    /// The message whose text was last passed on.
    speaking: Option<usize>,
    bytes: usize,
}

struct Written {
    message: Message,
    /// False for a subagent's work, which is no part of the conversation.
    is_kept: bool,
}

struct Made {
    call: Call,
    parent: usize,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Open,
    Whole,
    Shown,
    Answered,
}

fn malformed(what: &str) -> ModelError {
    Kind::Unavailable.because(format!("a malformed event: {what}"))
}

fn tool_call(call: &Call) -> ToolCall {
    let arguments = match call.function.arguments.trim() {
        "" => Map::new().into(),
        text => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    };
    ToolCall { id: call.id.clone(), name: call.function.name.clone(), arguments }
}

impl Run {
    pub fn read(&mut self, event: Event) -> Result<(), ModelError> {
        match event {
            Event::TextMessageStart { message_id, role, subagent_run_id } => {
                self.text(Some(message_id), role, subagent_run_id.is_some(), "")?;
            }
            Event::TextMessageContent { message_id, delta } => self.text(Some(message_id), None, false, &delta)?,
            Event::TextMessageChunk { message_id, role, delta, subagent_run_id } => {
                self.text(message_id, role, subagent_run_id.is_some(), &delta.unwrap_or_default())?;
            }
            Event::ToolCallStart { tool_call_id, tool_call_name, parent_message_id, subagent_run_id } => {
                self.open_call(tool_call_id, tool_call_name, parent_message_id, subagent_run_id.is_some());
            }
            Event::ToolCallArgs { tool_call_id, delta } => self.arguments(Some(&tool_call_id), &delta, Stage::Open)?,
            Event::ToolCallEnd { tool_call_id } => self.arguments(Some(&tool_call_id), "", Stage::Whole)?,
            Event::ToolCallChunk { tool_call_id, tool_call_name, parent_message_id, delta, subagent_run_id } => {
                if let Some((id, name)) = tool_call_id.clone().zip(tool_call_name) {
                    self.open_call(id, name, parent_message_id, subagent_run_id.is_some());
                }
                // No event ends a chunked call, so it counts as whole once its chunks stop.
                self.arguments(tool_call_id.as_deref(), &delta.unwrap_or_default(), Stage::Whole)?;
            }
            Event::ToolCallResult { message_id, tool_call_id, content } => {
                self.result(message_id, tool_call_id, &content)
            }
            Event::ReasoningMessageContent { message_id, delta } => {
                let at = self.message(message_id, "reasoning", false);
                self.append(at.ok_or_else(|| malformed("reasoning with no message"))?, &delta.unwrap_or_default());
            }
            Event::ReasoningEncryptedValue { subtype, entity_id, encrypted_value } => {
                self.bytes += encrypted_value.len();
                let place = if subtype == "tool-call" {
                    self.calls.iter_mut().rfind(|it| it.call.id == entity_id).map(|it| &mut it.call.encrypted_value)
                } else {
                    let written = self.messages.iter_mut().rfind(|it| it.message.id == entity_id);
                    written.map(|it| &mut it.message.encrypted_value)
                };
                if let Some(place) = place {
                    *place = Some(encrypted_value);
                }
            }
            Event::StateSnapshot { snapshot } => self.state = snapshot,
            Event::StateDelta { delta } => {
                if self.change_state(&delta).is_none() {
                    tracing::warn!("a remote agent's change of state does not apply, and is left out");
                }
            }
            Event::MessagesSnapshot { messages } => self.snapshot = Some(messages),
            Event::Custom { name, value, raw_event } if name == interrupts::LANGGRAPH_EVENT => {
                self.interrupts.push(interrupts::of_langgraph(value, &raw_event));
            }
            Event::RunFinished { outcome, usage } => {
                match outcome {
                    Some(Outcome::Interrupt { interrupts }) => self.interrupts = interrupts,
                    Some(Outcome::Cancelled) => return Err(Kind::Interrupted.because("the run was cancelled there")),
                    Some(Outcome::Success) | None => {}
                }
                for tokens in usage.unwrap_or_default() {
                    self.usage.input = self.usage.input.saturating_add(tokens.input_tokens.unwrap_or(0));
                    self.usage.output = self.usage.output.saturating_add(tokens.output_tokens.unwrap_or(0));
                }
                self.is_finished = true;
            }
            Event::RunError { message } => return Err(Kind::Unavailable.because(format!("the run failed: {message}"))),
            Event::Custom { .. } | Event::Other => {}
        }
        if self.bytes > MAX_BYTES || self.messages.len().max(self.calls.len()).max(self.interrupts.len()) > MAX_ITEMS {
            return Err(Kind::Rejected.because("the run wrote more than 16 MiB, or over 1,024 messages or calls"));
        }
        Ok(())
    }

    /// Applies all of a patch or none. What it copies counts as written, since each copy can double the state.
    fn change_state(&mut self, patch: &[PatchOperation]) -> Option<()> {
        if !patch.iter().any(|operation| matches!(operation, PatchOperation::Copy(_))) {
            return json_patch::patch(&mut self.state, patch).ok();
        }
        let mut state = self.state.clone();
        for operation in patch {
            if let PatchOperation::Copy(copy) = operation {
                self.bytes += state.pointer(copy.from.as_str())?.to_string().len();
                if self.bytes > MAX_BYTES {
                    return None;
                }
            }
            json_patch::patch(&mut state, std::slice::from_ref(operation)).ok()?;
        }
        self.state = state;
        Some(())
    }

    /// The place of a message, which is made if it is new. With no id, the newest of this role.
    fn message(&mut self, id: Option<String>, role: &str, is_inner: bool) -> Option<usize> {
        let Some(id) = id else { return self.messages.iter().rposition(|it| it.message.role == role) };
        let is_it = |it: &Written| it.message.id == id && (it.message.role == "reasoning") == (role == "reasoning");
        self.messages.iter().rposition(is_it).or_else(|| {
            self.bytes += id.len();
            self.messages.push(Written { message: Message::new(id, role, ""), is_kept: !is_inner });
            Some(self.messages.len() - 1)
        })
    }

    fn append(&mut self, at: usize, delta: &str) {
        self.bytes += delta.len();
        if let Value::String(text) = &mut self.messages[at].message.content {
            text.push_str(delta);
        }
    }

    fn text(
        &mut self,
        id: Option<String>,
        role: Option<String>,
        is_inner: bool,
        delta: &str,
    ) -> Result<(), ModelError> {
        let at = self.message(id, role.as_deref().unwrap_or("assistant"), is_inner);
        let at = at.ok_or_else(|| malformed("text with no message"))?;
        self.append(at, delta);
        let Written { message, is_kept } = &self.messages[at];
        if *is_kept && message.role == "assistant" && !delta.is_empty() {
            self.show_calls();
            let is_another = self.speaking.replace(at) != Some(at);
            self.say(delta, is_another);
        }
        Ok(())
    }

    fn say(&mut self, text: &str, is_another_message: bool) {
        let gap = if std::mem::replace(&mut self.is_mid_text, true) && is_another_message { "\n\n" } else { "" };
        self.news.push(AgentEvent::Text([gap, text].concat()));
    }

    fn open_call(&mut self, id: String, name: String, parent: Option<String>, is_inner: bool) {
        if self.calls.iter().any(|made| made.call.id == id && made.stage != Stage::Answered) {
            return;
        }
        self.bytes += id.len() + name.len();
        if let Some(parent) = self.message(parent.or_else(|| Some(id.clone())), "assistant", is_inner) {
            self.calls.push(Made { call: Call::new(id, name, String::new()), parent, stage: Stage::Open });
        }
    }

    fn arguments(&mut self, id: Option<&str>, delta: &str, stage: Stage) -> Result<(), ModelError> {
        let made = self.calls.iter_mut().rfind(|made| id.is_none_or(|id| made.call.id == id));
        let made = made.ok_or_else(|| malformed("it goes on with a tool call that never started"))?;
        made.call.function.arguments.push_str(delta);
        self.bytes += delta.len();
        if made.stage == Stage::Open {
            made.stage = stage;
        }
        Ok(())
    }

    fn result(&mut self, id: String, call: String, content: &Value) {
        let (text, mut is_kept) = (text_of(content), true);
        self.bytes += text.len();
        if let Some(made) = self.calls.iter_mut().rfind(|made| made.call.id == call) {
            if matches!(std::mem::replace(&mut made.stage, Stage::Answered), Stage::Open | Stage::Whole) {
                self.news.push(AgentEvent::OwnCall(tool_call(&made.call)));
                self.is_mid_text = false;
            }
            is_kept = self.messages[made.parent].is_kept;
        }
        self.news.push(AgentEvent::OwnResult { call: call.clone(), text: text.clone() });
        self.messages.push(Written { message: Message::result(id, call, text), is_kept });
    }

    fn is_ours(&self, call: &Call) -> bool {
        self.offered.iter().any(|tool| tool.name == call.function.name)
    }

    fn is_unshown(&self, made: &Made) -> bool {
        made.stage == Stage::Whole && !self.is_ours(&made.call)
    }

    pub fn has_unshown_calls(&self) -> bool {
        self.calls.iter().any(|made| self.is_unshown(made))
    }

    /// Shows the agent's own calls as running.
    pub fn show_calls(&mut self) {
        for at in 0..self.calls.len() {
            if self.is_unshown(&self.calls[at]) {
                self.news.push(AgentEvent::OwnCall(tool_call(&self.calls[at].call)));
                (self.calls[at].stage, self.is_mid_text) = (Stage::Shown, false);
            }
        }
    }

    /// The messages that the run added. What it leaves to us, calls and interrupts, goes into `news`.
    pub fn finish(&mut self) -> Vec<Message> {
        for interrupt in std::mem::take(&mut self.interrupts) {
            let is_it = |call: &&Call| Some(&call.id) == interrupt.tool_call_id.as_ref();
            let earlier = self.input.iter().flat_map(Message::calls);
            let call = earlier.chain(self.calls.iter().map(|made| &made.call)).rfind(is_it).map(tool_call);
            let asked = self.calls.iter_mut().filter(|made| is_it(&&made.call));
            asked.for_each(|made| made.stage = Stage::Answered);
            self.news.push(AgentEvent::Interrupt(Box::new(interrupts::read(interrupt, call))));
        }
        for Made { call, parent, stage } in std::mem::take(&mut self.calls) {
            if stage == Stage::Whole && self.is_ours(&call) {
                self.news.push(AgentEvent::ToolCall(tool_call(&call)));
            }
            self.messages[parent].message.tool_calls.get_or_insert_default().push(call);
        }
        let streamed = std::mem::take(&mut self.messages).into_iter().filter(|it| it.is_kept).map(|it| it.message);
        let mut added = self.added_in_snapshot().unwrap_or_else(|| streamed.collect());
        // Reasoning is stored only if it is signed, which says that the model needs it back.
        added.retain(|message| match message.role.as_str() {
            "assistant" => !message.calls().is_empty() || !text_of(&message.content).is_empty(),
            "reasoning" => message.encrypted_value.is_some(),
            role => role == "tool",
        });
        // A graph's node that calls no model streams nothing, and its answer is only in the snapshot.
        if self.speaking.is_none() {
            let texts = added.iter().filter(|it| it.role == "assistant").map(|it| text_of(&it.content));
            texts.filter(|text| !text.is_empty()).for_each(|text| self.say(&text, true));
        }
        added
    }

    /// A snapshot has the ids under which the server stores its messages, which those of the stream may not be.
    fn added_in_snapshot(&mut self) -> Option<Vec<Message>> {
        let mut snapshot = self.snapshot.take()?;
        let last_sent = snapshot.iter().rposition(|message| self.input.iter().any(|sent| sent.id == message.id))?;
        Some(snapshot.split_off(last_sent + 1)).filter(|added| !added.is_empty())
    }
}
