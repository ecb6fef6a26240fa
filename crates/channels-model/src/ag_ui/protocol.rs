//! The parts of AG-UI 1.0 that a chat needs.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const VERSION: &str = "1.0";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Message {
    pub id: String,
    pub role: String,
    /// A string, or a list of parts.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub content: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_calls: Option<Vec<Call>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encrypted_value: Option<String>,
}

impl Message {
    pub fn new(id: String, role: &str, content: impl Into<Value>) -> Self {
        Self { id, role: role.to_owned(), content: content.into(), ..Self::default() }
    }

    pub fn result(id: String, call: String, content: impl Into<Value>) -> Self {
        Self { tool_call_id: Some(call), ..Self::new(id, "tool", content) }
    }

    pub fn calls(&self) -> &[Call] {
        self.tool_calls.as_deref().unwrap_or_default()
    }
}

/// The text of a message's content.
pub(super) fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        text => text.as_str().unwrap_or_default().to_owned(),
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", tag = "type", rename = "function")]
pub(super) struct Call {
    pub id: String,
    pub function: Function,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encrypted_value: Option<String>,
}

impl Call {
    pub fn new(id: String, name: String, arguments: String) -> Self {
        Self { id, function: Function { name, arguments }, encrypted_value: None }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Function {
    pub name: String,
    pub arguments: String,
}

/// A chunk stands for a start, content and an end, and leaves out what the one before it has said.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
pub(super) enum Event {
    TextMessageStart {
        message_id: String,
        role: Option<String>,
        subagent_run_id: Option<String>,
    },
    TextMessageContent {
        message_id: String,
        delta: String,
    },
    TextMessageChunk {
        message_id: Option<String>,
        role: Option<String>,
        delta: Option<String>,
        subagent_run_id: Option<String>,
    },
    ToolCallStart {
        tool_call_id: String,
        tool_call_name: String,
        parent_message_id: Option<String>,
        subagent_run_id: Option<String>,
    },
    ToolCallArgs {
        tool_call_id: String,
        delta: String,
    },
    ToolCallEnd {
        tool_call_id: String,
    },
    ToolCallChunk {
        tool_call_id: Option<String>,
        tool_call_name: Option<String>,
        parent_message_id: Option<String>,
        delta: Option<String>,
        subagent_run_id: Option<String>,
    },
    ToolCallResult {
        message_id: String,
        tool_call_id: String,
        content: Value,
    },
    #[serde(alias = "REASONING_MESSAGE_START", alias = "REASONING_MESSAGE_CHUNK")]
    ReasoningMessageContent {
        message_id: Option<String>,
        delta: Option<String>,
    },
    ReasoningEncryptedValue {
        subtype: String,
        entity_id: String,
        encrypted_value: String,
    },
    StateSnapshot {
        snapshot: Value,
    },
    StateDelta {
        delta: json_patch::Patch,
    },
    MessagesSnapshot {
        messages: Vec<Message>,
    },
    Custom {
        name: String,
        #[serde(default)]
        value: Value,
        #[serde(default)]
        raw_event: Value,
    },
    RunFinished {
        outcome: Option<Outcome>,
        usage: Option<Vec<Tokens>>,
    },
    RunError {
        message: String,
    },
    /// The protocol has a consumer pass over what it does not know.
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Outcome {
    Interrupt {
        interrupts: Vec<Interrupt>,
    },
    Cancelled,
    #[serde(other)]
    Success,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Interrupt {
    pub id: String,
    pub reason: String,
    pub message: Option<String>,
    pub tool_call_id: Option<String>,
    #[serde(default)]
    pub response_schema: Value,
    pub expires_at: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tokens {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}
