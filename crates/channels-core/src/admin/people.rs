use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ConversationId, Fate, Line, Queued};
use crate::{Decision, InstallId, Parked, PendingApproval, UserId};

/// Someone on one channel of one agent. It fits in a URL's query.
///
/// A direct conversation is theirs as a whole. In a shared thread, theirs are their own messages and files, and the
/// answers, tool calls and results of the turns that they started.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Person {
    /// The agent's id.
    pub agent: String,
    /// The channel's name.
    pub channel: String,
    /// The install. Empty for an adapter with one set of credentials.
    #[serde(default)]
    pub install: InstallId,
    /// The platform's id for them.
    pub user: UserId,
}

/// A stored credential for a tool source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SignIn {
    /// For revoking it.
    pub id: String,
    /// The tool source's name.
    pub source: String,
    /// Who signed in.
    pub person: Person,
    /// Whether everybody's calls use it.
    pub is_shared: bool,
}

/// All that the store holds of a person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PersonData {
    /// Who.
    pub person: Person,
    /// Their share of each conversation.
    pub conversations: Vec<PersonConversation>,
    /// The agent's notes on them.
    pub notes: Vec<String>,
    /// Files that they sent or were sent.
    pub files: Vec<PersonFile>,
    /// Their calls that wait for a decision.
    pub approvals: Vec<PendingApproval>,
    /// How their other approvals ended.
    pub decisions: Vec<Decision>,
    /// Their messages, and replies to them, that were given up on.
    pub parked: Vec<ParkedDetail>,
    /// What else is kept for them, such as by the adapter, by name.
    pub other: BTreeMap<String, String>,
}

/// A person's share of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PersonConversation {
    /// Which.
    pub id: ConversationId,
    /// What the agent remembers.
    pub lines: Vec<Line>,
    /// What a page shows, on a channel that keeps a transcript.
    pub shown: Vec<Value>,
    /// Events that are not handled yet.
    pub queued: Vec<Queued>,
    /// The text of replies that are not delivered yet.
    pub unsent: Vec<String>,
    /// What became of their events.
    pub fates: Vec<Fate>,
}

/// A file with its bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PersonFile {
    /// Its name, or its id if no message names it any more.
    pub name: String,
    /// Its MIME type.
    pub mime_type: String,
    /// Its bytes, in Base64.
    pub base64: String,
}

/// Parked work with its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ParkedDetail {
    /// What it is and why it was parked.
    pub parked: Parked,
    /// The text of each message or reply in it.
    pub texts: Vec<String>,
}

/// What an erasure did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Erased {
    /// From how many conversations the person is gone.
    pub conversations: u64,
    /// How many were still busy after half a minute, as with someone else's long turn. The order is stored there and
    /// will be carried out; call again to confirm it.
    pub unfinished: u64,
    /// How many notes, files, decisions and pieces of parked work were deleted besides.
    pub records: u64,
}
