//! What a model, or your own agent, implements: a prompt in, a stream of events out.
//!
//! The runtime owns memory, the step loop, tools and approvals. One call of [`Responder::step`] is one step.

mod context;
mod error;
mod interrupt;
mod prompt;
mod transcriber;

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use context::{RequestContext, RunInfo};
pub use error::{ModelError, ModelErrorKind};
pub use interrupt::{Answer, Interrupt};
pub use prompt::{Part, Prompt, PromptMessage, ToolCall, ToolSpec};
pub use transcriber::Transcriber;

use crate::ConfigError;

/// The events of one step.
pub type AgentStream = BoxStream<'static, Result<AgentEvent, ModelError>>;

/// A model, or your own agent.
#[async_trait]
pub trait Responder: Send + Sync + 'static {
    /// Makes one attempt at one step. A stream that ends without [`AgentEvent::Finish`] has failed, and one that
    /// is dropped is cancelled. The runtime retries and times out.
    fn step(&self, prompt: Prompt) -> AgentStream;

    /// Whether it keeps its own memory. If so, a prompt holds only the current turn.
    fn keeps_memory(&self) -> bool {
        false
    }

    /// Whether a step that failed or was cut off may be run again. Say no if steps have side effects.
    fn repeatable(&self) -> bool {
        true
    }

    /// Whether it runs tools of its own, and may ask for approvals. The rules for an agent with tools then apply, and
    /// after a step that was cut off, it and the chat are told that some work may have been done.
    fn has_tools(&self) -> bool {
        false
    }

    /// Gets ready, once, before the server starts to listen.
    async fn prepare(&self) -> Result<(), ConfigError> {
        Ok(())
    }
}

/// A piece of a step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AgentEvent {
    /// More of the reply, in Markdown.
    Text(String),
    /// More reasoning. It is never posted or stored, and shows that the step is alive.
    Reasoning(String),
    /// A whole call, for the runtime to run after the step.
    ToolCall(ToolCall),
    /// A call that the responder runs itself. It is only shown.
    OwnCall(ToolCall),
    /// The result of an [`AgentEvent::OwnCall`], or of the call of an interrupt that was approved.
    OwnResult {
        /// The call's id.
        call: String,
        /// The result.
        text: String,
    },
    /// The next step waits until this has ended, and gets the outcome in [`Prompt::answers`].
    Interrupt(Box<Interrupt>),
    /// Takes back all of this step so far, in the chat too. What follows replaces it.
    Restart,
    /// Data that must come back with this step's message, such as signed reasoning.
    Opaque(Value),
    /// The step is complete.
    Finish {
        /// Why.
        reason: FinishReason,
        /// What it cost.
        usage: Usage,
    },
}

impl AgentEvent {
    /// An ordinary end, with no usage to report.
    pub const DONE: Self = Self::Finish { reason: FinishReason::Stop, usage: Usage { input: 0, output: 0 } };
}

/// Why a step or a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FinishReason {
    /// It was done.
    Stop,
    /// It wants tools run, or a turn waits for a decision.
    ToolCalls,
    /// It hit the limit on output.
    Length,
    /// The provider blocked it.
    Blocked,
    /// A person stopped the turn.
    Cancelled,
    /// The turn failed.
    Error,
}

/// Tokens used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// In the prompt.
    pub input: u64,
    /// In the answer.
    pub output: u64,
}
