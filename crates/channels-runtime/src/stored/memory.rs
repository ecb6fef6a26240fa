use channels_core::agent::ToolCall;
use channels_core::{Author, MessageId, Timestamp, UserId};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::is_default;

/// An entry of memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remembered {
    pub said: Said,
    /// The text as the model reads it.
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Kept>,
    /// When it was first remembered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Timestamp,
    /// In a shared thread, whose turn made it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owner: Option<UserId>,
    /// Whether the application wrote it, and not the model.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_post: bool,
}

/// Who it is from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Said {
    User {
        /// `None` for a remark of the runtime's.
        #[serde(default, skip_serializing_if = "is_default")]
        author: Option<Author>,
        #[serde(default, skip_serializing_if = "is_default")]
        id: Option<MessageId>,
        #[serde(default, skip_serializing_if = "is_default")]
        source: Option<String>,
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        metadata: Map<String, Value>,
    },
    Assistant {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        calls: Vec<ToolCall>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        opaque: Vec<Value>,
    },
    Tool {
        call: String,
        name: String,
        is_error: bool,
    },
    /// Keeps the place of an erased entry in the window. It is never stored.
    Erased,
}

/// A file for the model. Its bytes are a record of their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub name: String,
    pub mime_type: String,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// `record` is its whole name, so that a conversation that continues this one finds it too.
    Stored {
        record: String,
        size: u64,
    },
    Url(String),
}

impl Remembered {
    pub fn new(said: Said, text: impl Into<String>) -> Self {
        Self { said, text: text.into(), files: Vec::new(), at: Timestamp::default(), owner: None, is_post: false }
    }

    /// Something that the runtime tells the model.
    pub fn remark(text: impl Into<String>) -> Self {
        Self::new(Said::User { author: None, id: None, source: None, metadata: Map::new() }, text)
    }

    pub fn answer(text: impl Into<String>) -> Self {
        Self::step(text, Vec::new(), Vec::new())
    }

    pub fn step(text: impl Into<String>, calls: Vec<ToolCall>, opaque: Vec<Value>) -> Self {
        Self::new(Said::Assistant { calls, opaque }, text)
    }

    pub fn result(call: &ToolCall, text: impl Into<String>, is_error: bool) -> Self {
        Self::new(Said::Tool { call: call.id.clone(), name: call.name.clone(), is_error }, text)
    }

    /// Whose data it is.
    pub fn whose(&self) -> Option<&UserId> {
        match &self.said {
            Said::User { author: Some(author), .. } => Some(&author.id),
            _ => self.owner.as_ref(),
        }
    }

    pub fn starts_turn(&self) -> bool {
        matches!(self.said, Said::User { .. })
    }

    pub fn is_result(&self) -> bool {
        matches!(self.said, Said::Tool { .. })
    }

    /// The platform's id, if it is a person's message.
    pub fn message(&self) -> Option<&MessageId> {
        match &self.said {
            Said::User { id, .. } => id.as_ref(),
            _ => None,
        }
    }
}
