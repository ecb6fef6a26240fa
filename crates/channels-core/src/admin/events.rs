use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::Usage;
use crate::{Address, Author, Decision, InstallId, Parked, PendingApproval, Timestamp};

/// Something that the application is told of. A webhook's body is one of these, with a `timestamp` beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", content = "data")]
#[non_exhaustive]
pub enum AppEvent {
    /// People have taken a conversation over from the agent.
    #[serde(rename = "handover.started")]
    HandOverStarted(HandOver),
    /// The agent has it back.
    #[serde(rename = "handover.ended")]
    HandOverEnded(HandOver),
    /// A call waits for a decision.
    #[serde(rename = "approval.requested")]
    ApprovalRequested(PendingApproval),
    /// It was approved, denied or withdrawn, or has expired.
    #[serde(rename = "approval.decided")]
    ApprovalDecided(Box<Decision>),
    /// An event or a send was given up on.
    #[serde(rename = "work.parked")]
    WorkParked(Parked),
    /// An install is new.
    #[serde(rename = "install.added")]
    InstallAdded(InstallChange),
    /// Its settings were replaced.
    #[serde(rename = "install.changed")]
    InstallChanged(InstallChange),
    /// It does not work, and will not until something is changed.
    #[serde(rename = "install.failed")]
    InstallFailed(InstallChange),
    /// It has stopped, and its credentials are deleted.
    #[serde(rename = "install.removed")]
    InstallRemoved(InstallChange),
    /// A turn that called the model has ended.
    #[serde(rename = "usage.recorded")]
    UsageRecorded(TurnUsage),
}

/// A group of [`AppEvent`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// `handover.*`
    Handover,
    /// `approval.*`
    Approval,
    /// `work.parked`
    Work,
    /// `install.*`
    Install,
    /// `usage.recorded`
    Usage,
}

impl AppEvent {
    /// Its group.
    pub fn topic(&self) -> Topic {
        match self {
            Self::HandOverStarted(_) | Self::HandOverEnded(_) => Topic::Handover,
            Self::ApprovalRequested(_) | Self::ApprovalDecided(_) => Topic::Approval,
            Self::WorkParked(_) => Topic::Work,
            Self::InstallAdded(_) | Self::InstallChanged(_) | Self::InstallFailed(_) | Self::InstallRemoved(_) => {
                Topic::Install
            }
            Self::UsageRecorded(_) => Topic::Usage,
        }
    }
}

/// A conversation that changes hands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HandOver {
    /// The conversation.
    pub address: Address,
    /// Where staff answer it. `None` if the application or the console paused it.
    pub staff: Option<Address>,
    /// Why it changes hands, if that was said.
    pub reason: Option<String>,
    /// The person who brought it about, if one did.
    pub by: Option<Author>,
}

impl HandOver {
    /// With nothing known but the conversation.
    pub fn of(address: Address) -> Self {
        Self { address, staff: None, reason: None, by: None }
    }
}

/// The install that something happened to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InstallChange {
    /// The agent's id.
    pub agent: String,
    /// The install's id.
    pub id: String,
    /// The adapter that it uses.
    pub adapter: String,
    /// Why it failed.
    pub problem: Option<String>,
}

/// What one turn used. It names no person, so erasing one leaves the bill whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurnUsage {
    /// The agent's id.
    pub agent: String,
    /// The channel's name, or the id of an install that was added at run time.
    pub channel: String,
    /// The workspace or account, on a channel that serves several.
    pub install: InstallId,
    /// As the model's provider reported them.
    pub tokens: Usage,
    /// Calls of the model, with those that failed.
    pub model_calls: u64,
    /// Tools that were run.
    pub tool_calls: u64,
}

/// An event that the application has not taken yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnsentEvent {
    /// For retrying or discarding it. It changes with each attempt.
    pub id: String,
    /// Its `webhook-id`, which never changes.
    pub webhook_id: String,
    /// The webhook's body.
    pub body: serde_json::Value,
    /// How many attempts have failed.
    pub failures: usize,
    /// Why the last one did.
    pub problem: Option<String>,
    /// When it is sent next. `None` if it has been given up on.
    pub next_try: Option<Timestamp>,
}
