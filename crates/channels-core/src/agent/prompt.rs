use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Answer, Interrupt, RunInfo};
use crate::File;

/// All that one step sees.
#[derive(Clone, Debug, Default)]
pub struct Prompt {
    /// The instructions, then the note on where the agent is. The same from turn to turn. May be empty.
    pub system: String,
    /// The conversation, oldest first. Each call is followed by its result. Several user messages may be adjacent,
    /// and the first may be the agent's. The last never is, unless there are `answers`.
    pub messages: Vec<PromptMessage>,
    /// The tools that this sender may use.
    pub tools: Vec<Arc<ToolSpec>>,
    /// Who asks, and where.
    pub run: Arc<RunInfo>,
    /// For a responder with [tools of its own](super::Responder::has_tools), a number for each message that is the same
    /// in every later prompt. The agent's notes have 0.
    pub numbers: Vec<u64>,
    /// Every interrupt of the last step, with how it ended.
    pub answers: Vec<(Interrupt, Answer)>,
}

impl Prompt {
    /// The text of the newest user message.
    pub fn last_user_text(&self) -> String {
        let newest = self.messages.iter().rfind(|message| matches!(message, PromptMessage::User(_)));
        newest.map(PromptMessage::text).unwrap_or_default()
    }
}

/// One message of a prompt.
#[derive(Clone, Debug, PartialEq)]
pub enum PromptMessage {
    /// From a person.
    User(Vec<Part>),
    /// From an earlier step.
    Assistant {
        /// What it wrote. May be empty if it made calls.
        text: String,
        /// The calls that it made.
        calls: Vec<ToolCall>,
        /// Its [`super::AgentEvent::Opaque`] values. Another provider may have written them.
        opaque: Vec<Value>,
    },
    /// The result of a call.
    ToolResult {
        /// The call's id.
        call: String,
        /// The tool's name.
        name: String,
        /// The result.
        parts: Vec<Part>,
        /// Whether it is an error.
        is_error: bool,
    },
}

impl PromptMessage {
    /// All of its text.
    pub fn text(&self) -> String {
        match self {
            Self::Assistant { text, .. } => text.clone(),
            Self::User(parts) | Self::ToolResult { parts, .. } => {
                parts.iter().filter_map(Part::as_text).collect::<Vec<_>>().join("\n")
            }
        }
    }
}

/// A piece of a message.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// Text.
    Text(String),
    /// A file's bytes.
    File(File),
    /// A file that the provider fetches.
    Url {
        /// A public URL.
        url: String,
        /// Its MIME type, which may be a glob such as `video/*`.
        mime_type: String,
    },
}

impl Part {
    /// Its text, if it is text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::File(_) | Self::Url { .. } => None,
        }
    }
}

/// A call of a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    /// Ties it to its result.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments. If the model wrote something that is not JSON, that text as a string.
    pub arguments: Value,
}

/// A tool as the model sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    /// Its name.
    pub name: String,
    /// When and how to use it.
    pub description: String,
    /// A JSON Schema for its arguments.
    pub parameters: Value,
}
