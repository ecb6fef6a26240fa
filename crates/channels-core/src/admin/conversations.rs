use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FateKind;
use crate::agent::ToolCall;
use crate::{Address, Author, InstallId, MessageId, PendingApproval, ThreadKind, Timestamp};

/// Names a conversation. It fits in a URL's query.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ConversationId {
    /// The agent's id.
    pub agent: String,
    /// The channel's name.
    pub channel: String,
    /// The install. Empty for an adapter with one set of credentials.
    #[serde(default)]
    pub install: InstallId,
    /// The room's id, then `#` and the topic's if there is one.
    pub thread: String,
}

impl From<&Address> for ConversationId {
    fn from(Address { agent, channel, thread }: &Address) -> Self {
        let (agent, channel) = (agent.clone(), channel.clone());
        Self { agent, channel, install: thread.id.install.clone(), thread: thread.id.name() }
    }
}

/// Which conversations to list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConversationQuery {
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those of channels with this name.
    pub channel: Option<String>,
    /// Only those that are paused. They come in the order of their ids.
    pub paused: bool,
    /// Only those with exactly this thread id, in `install`.
    pub thread: Option<String>,
    /// The install of `thread`.
    pub install: InstallId,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// How many at most: 50 by default, and up to 200.
    pub limit: Option<usize>,
}

/// A conversation in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConversationSummary {
    /// Its id.
    pub id: ConversationId,
    /// Who can read it, if that is known.
    pub kind: Option<ThreadKind>,
    /// When its latest event came.
    pub active: Timestamp,
    /// Who last wrote to the agent.
    pub author: Option<Author>,
    /// The start of its latest text.
    pub excerpt: Option<String>,
    /// What it is doing.
    pub activity: Activity,
    /// Whether an operator has taken it over.
    pub paused: bool,
    /// Whether the agent was told to leave it.
    pub muted: bool,
    /// The number of its newest line, or 0.
    pub last_line: u64,
}

/// What a conversation is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// Nothing.
    Idle,
    /// Events wait for their turn.
    Queued,
    /// A turn is running.
    Running,
    /// A reply is on its way.
    Sending,
    /// A call waits for a decision or an answer.
    Waiting,
}

/// How a conversation stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConversationDetail {
    /// What a list shows of it.
    pub summary: ConversationSummary,
    /// The thread id that tools and agents see.
    pub thread_id: Option<String>,
    /// Who owns its memory.
    pub resource_id: Option<String>,
    /// The calls that wait for a decision.
    pub approvals: Vec<PendingApproval>,
    /// The oldest events that are stored and are no line of the transcript yet. Show them after its end.
    pub queued: Vec<Queued>,
}

/// An event that is stored and not yet handled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Queued {
    /// Its number in the conversation, as in its fate.
    pub number: u64,
    /// When it came.
    pub at: Timestamp,
    /// What it is.
    pub kind: FateKind,
    /// Who it is from. `None` for the application.
    pub author: Option<Author>,
    /// Its text, if it has any.
    pub text: String,
}

/// Part of what the agent remembers of a conversation. With `memory = false` that is only the running turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Transcript {
    /// The lines, oldest first.
    pub lines: Vec<Line>,
    /// The `before` of the page that comes before this one, if there is one.
    pub earlier: Option<u64>,
}

/// One line of a transcript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Line {
    /// Its number, from 1. Erased lines leave gaps.
    pub number: u64,
    /// When it was remembered.
    pub at: Timestamp,
    /// Who it is from.
    pub from: Speech,
    /// Its text. It is anyone's, so show it as text.
    pub text: String,
    /// The files that the model was given with it.
    pub files: Vec<FileInfo>,
}

/// Who a line is from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Speech {
    /// A person.
    Person {
        /// Who.
        author: Author,
        /// The platform's id of the message, to find its fate by.
        message: Option<MessageId>,
    },
    /// The model. Its text may be empty if it made calls.
    Agent {
        /// The tools that it called. Their results follow.
        calls: Vec<ToolCall>,
    },
    /// An operator, the application or a handler, in the bot's name.
    Post,
    /// A tool.
    Tool {
        /// The id of the call.
        call: String,
        /// The tool's name.
        name: String,
        /// Whether it failed.
        is_error: bool,
    },
    /// The runtime, which tells the model of something such as a decision.
    Remark,
}

/// A file without its bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileInfo {
    /// Its name.
    pub name: String,
    /// Its MIME type.
    pub mime_type: String,
}

/// News of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
pub enum Live {
    /// A new line.
    Line(Line),
    /// How it stands now.
    State(Box<ConversationDetail>),
    /// It was erased or has expired. Its lines are gone, and new ones are numbered from 1.
    Cleared,
}
