use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::ToolCall;
use crate::{Author, InstallId, Postable, Result, StateAdapter, ThreadRef, Timestamp, UserId};

/// Names a thread across the whole server. It can be stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Address {
    /// The agent's id.
    pub agent: String,
    /// The channel's name.
    pub channel: String,
    /// The thread.
    pub thread: ThreadRef,
}

impl Address {
    /// An address from its parts.
    pub fn new(agent: impl Into<String>, channel: impl Into<String>, thread: ThreadRef) -> Self {
        Self { agent: agent.into(), channel: channel.into(), thread }
    }
}

/// What an application can do with a running server. Each change returns once it is stored, and takes effect in
/// order with the thread's messages. A `key` makes a call safe to repeat: the same key in the same thread does
/// nothing for as long as the channel's `dedupe_ttl`.
#[async_trait]
pub trait Control: Send + Sync {
    /// Posts in a thread. The post becomes part of that conversation's memory.
    async fn post(&self, to: &Address, content: Postable, key: &str) -> Result<()>;

    /// Has the agent answer `prompt` in a thread, with the rights of `sender`. Only the answer is posted.
    async fn wake(&self, to: &Address, sender: Author, prompt: &str, key: &str) -> Result<()>;

    /// The direct thread with a person, created if need be.
    async fn open_direct(&self, agent: &str, channel: &str, install: &InstallId, user: &UserId) -> Result<Address>;

    /// Stops the run, if any, and has the agent keep quiet. It still remembers what people and the application write.
    async fn pause(&self, at: &Address) -> Result<()>;

    /// Hands a paused conversation back to the agent.
    async fn resume(&self, at: &Address) -> Result<()>;

    /// Approvals that wait, in the order of their codes, starting after the code `after`.
    async fn approvals(&self, after: Option<&str>, limit: usize) -> Result<Vec<PendingApproval>>;

    /// Approves or denies a call in the name of `by`, who need not be one of its approvers. A call whose tool
    /// cannot be reached can only be denied: after an approval it goes on waiting, and the thread is told.
    async fn decide(&self, code: &str, approved: bool, by: Author) -> Result<()>;

    /// How the approval with this code ended, if it has.
    async fn decision(&self, code: &str) -> Result<Option<Decision>>;

    /// Work that was given up on, oldest first, starting after the id `after`.
    async fn parked(&self, after: Option<&str>, limit: usize) -> Result<Vec<Parked>>;

    /// Tries parked work again.
    async fn retry(&self, id: &str) -> Result<()>;

    /// The store.
    fn state(&self) -> Arc<dyn StateAdapter>;
}

/// A call that waits for a decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PendingApproval {
    /// Its code.
    pub code: String,
    /// Where it was asked for.
    pub address: Address,
    /// Who asked.
    pub requester: Author,
    /// What would run.
    pub call: ToolCall,
    /// When it counts as denied.
    pub expires: Timestamp,
}

/// How an approval ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    /// What was asked for.
    pub approval: PendingApproval,
    /// Whether it was approved.
    pub approved: bool,
    /// Who decided. `None` if it expired or could not be shown.
    pub by: Option<Author>,
    /// When.
    pub at: Timestamp,
}

/// Work that was given up on, with its payload kept for a retry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Parked {
    /// For [`Control::retry`].
    pub id: String,
    /// Its thread.
    pub address: Address,
    /// What it is.
    pub kind: ParkedKind,
    /// Why it was parked.
    pub reason: String,
    /// When.
    pub at: Timestamp,
}

/// What was parked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ParkedKind {
    /// An event that could not be handled.
    Event,
    /// A send, with the rest of its reply.
    Send,
}
