use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ConversationId;
use crate::agent::Usage;
use crate::{InstallId, MessageId, Timestamp, UserId};

/// Which fates to list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FateQuery {
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those of channels with this name.
    pub channel: Option<String>,
    /// Only those of this thread, in `install`. It needs `agent` and `channel`.
    pub thread: Option<String>,
    /// The install of `thread`.
    pub install: InstallId,
    /// Only those of messages with this id on their platform. It does not go with `thread` or `unanswered`.
    pub message: Option<String>,
    /// Only those that ended without their answer. It does not go with `thread`.
    pub unanswered: bool,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// How many at most: 50 by default, and up to 200.
    pub limit: Option<usize>,
}

/// What became of one event. It holds none of the event's text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fate {
    /// Its conversation.
    pub conversation: ConversationId,
    /// Its number in the conversation. `None` if it was dropped before it was stored.
    pub number: Option<u64>,
    /// What it is.
    pub kind: FateKind,
    /// The platform's id of the message.
    pub message: Option<MessageId>,
    /// Who it is from. `None` for the application.
    pub user: Option<UserId>,
    /// The name that they gave themselves.
    pub user_name: Option<String>,
    /// How it ended, or how far it is.
    pub outcome: Outcome,
    /// More on why, such as an error.
    pub detail: Option<String>,
    /// The number of the event whose turn it joined.
    pub joined: Option<u64>,
    /// When it reached the runtime.
    pub received: Timestamp,
    /// When the store wrote it.
    pub stored: Option<Timestamp>,
    /// When its turn began.
    pub started: Option<Timestamp>,
    /// When the first words of its answer were shown.
    pub first_text: Option<Timestamp>,
    /// When its turn ended.
    pub ended: Option<Timestamp>,
    /// When the last of what its turn wrote was delivered.
    pub sent: Option<Timestamp>,
    /// The tokens of its turn.
    pub tokens: Usage,
    /// How often the model was called, retries included.
    pub model_calls: u32,
    /// How many tools were run.
    pub tool_calls: u32,
    /// How often the platform was called to deliver, retries included and previews left out.
    pub send_attempts: u32,
    /// How often the process died during its turn.
    pub crashes: u32,
    /// Whether it had to wait because its sender was over their rate.
    pub was_limited: bool,
}

/// What kind of event it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FateKind {
    /// A message.
    #[default]
    Message,
    /// A command, or the platform's stop button.
    Command,
    /// A press of a button, a choice, or a decision on an approval.
    Action,
    /// A post by an operator or the application.
    Post,
    /// A prompt from the application.
    Wake,
    /// An operator took the conversation over.
    Pause,
    /// An operator handed it back.
    Resume,
    /// A parked send was tried again.
    Retry,
    /// Anything else, such as an edit, a deletion or a reaction.
    Other,
}

/// How an event ended, or how far it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It is stored, and waits for its turn.
    #[default]
    Queued,
    /// It waits because its sender is over their rate.
    RateLimited,
    /// Its turn is running.
    Running,
    /// Its reply is on its way.
    Sending,
    /// It was answered.
    Answered,
    /// It was dealt with, and called for no answer.
    Handled,
    /// It was taken in one turn with another message, whose fate tells the rest.
    Joined,
    /// Its turn ended by asking for an approval or an answer.
    Asked,
    /// It was not addressed to the bot.
    NotAddressed,
    /// Its sender is not on the `allow` list.
    NotAllowed,
    /// It is from a bot, and bots are not answered or have had their most turns.
    FromBot,
    /// No handler takes such events.
    NoHandler,
    /// It had been delivered before.
    Duplicate,
    /// Its thread had too many events waiting, or the store was down. The platform was told to send it again,
    /// unless it came to a full thread by socket or poll.
    Refused,
    /// The agent was told to leave the thread.
    Muted,
    /// An operator had taken the conversation over.
    Paused,
    /// The day's tokens were used up.
    OverBudget,
    /// A handler neither ran the agent nor posted.
    Declined,
    /// A handler failed.
    HandlerFailed,
    /// The model chose to say nothing.
    Silent,
    /// The model failed.
    ModelFailed,
    /// Someone stopped it.
    Stopped,
    /// It or its reply was given up on, and can be tried again.
    Parked,
}

impl Outcome {
    /// Every way in which an event can end.
    pub const ENDINGS: [Self; 19] = [
        Self::Answered,
        Self::Handled,
        Self::Joined,
        Self::Asked,
        Self::NotAddressed,
        Self::NotAllowed,
        Self::FromBot,
        Self::NoHandler,
        Self::Duplicate,
        Self::Refused,
        Self::Muted,
        Self::Paused,
        Self::OverBudget,
        Self::Declined,
        Self::HandlerFailed,
        Self::Silent,
        Self::ModelFailed,
        Self::Stopped,
        Self::Parked,
    ];

    /// Whether it is still on its way.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Queued | Self::RateLimited | Self::Running | Self::Sending)
    }

    /// Whether it ended without its answer, on purpose or not.
    pub fn is_unanswered(self) -> bool {
        !self.is_open() && !matches!(self, Self::Answered | Self::Handled | Self::Joined | Self::Asked)
    }

    /// Whether something went wrong.
    pub fn is_error(self) -> bool {
        matches!(self, Self::HandlerFailed | Self::ModelFailed | Self::Parked | Self::Refused)
    }
}
