use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ToolCall;
use crate::Timestamp;

/// Something that an agent needs from a person before it can go on. The wait survives restarts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interrupt {
    /// Tells it from the step's other interrupts.
    pub id: String,
    /// What the approval shows.
    pub call: ToolCall,
    /// A question for the requester, in Markdown. Without one it is an approval.
    pub question: Option<String>,
    /// When an answer is no longer of use.
    pub expires: Option<Timestamp>,
    /// Anything that should come back with the answer.
    pub data: Value,
}

/// How an [`Interrupt`] ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// An approver said yes.
    Approved,
    /// An approver said no.
    Denied,
    /// The requester wrote this.
    Text(String),
    /// It expired or was stopped, or the step that was given its answer was cut off.
    #[default]
    Withdrawn,
}
