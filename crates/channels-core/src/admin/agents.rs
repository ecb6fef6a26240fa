use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Destination, Room};

/// An agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentInfo {
    /// Its id.
    pub id: String,
    /// Its name.
    pub name: String,
    /// The names of its own tools.
    pub tools: Vec<String>,
    /// The names of the sources of its other tools.
    pub tool_sources: Vec<String>,
    /// After how many seconds of silence a conversation is deleted.
    pub retention_seconds: Option<u64>,
    /// The staff room that it hands conversations to.
    pub hand_over_to: Option<Destination>,
    /// Where its approval cards go, if not to the conversation that asks.
    pub approvals_to: Option<Destination>,
    /// Where it can be reached.
    pub channels: Vec<ChannelInfo>,
    /// What its installs may choose from, if it takes any.
    pub installs: Option<super::InstallOffer>,
}

/// One of an agent's channels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChannelInfo {
    /// Its name.
    pub name: String,
    /// The adapter's kind, in lower case.
    pub kind: String,
    /// The platform's name, as people write it.
    pub platform: String,
    /// The path that its routes are under.
    pub prefix: String,
    /// Who the bot is and how events arrive, once it has started.
    pub summary: Option<String>,
    /// The name that people mention the bot by.
    pub handle: Option<String>,
    /// Pages to open. A link may sign its reader in.
    pub links: Vec<Link>,
    /// The rules of its rooms, by id.
    pub rooms: BTreeMap<String, Room>,
    /// Whether it can reach its platform.
    pub health: Health,
    /// Why it cannot.
    pub problem: Option<String>,
    /// How many turns are running on this instance.
    pub running: u64,
}

/// A page that a channel serves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    /// What it is.
    pub label: String,
    /// Its path from the server's root, with any query or fragment.
    pub path: String,
}

/// Whether a channel can reach its platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// It is starting, or opening its socket.
    Connecting,
    /// It works.
    Up,
    /// It can send, and another instance holds its socket or poller.
    Standby,
    /// It does not work, and is being tried again.
    Down,
    /// It has stopped for good.
    Failed,
}
