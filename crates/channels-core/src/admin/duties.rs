use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Address, Author, Destination, Timestamp};

/// A schedule, and how it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScheduleInfo {
    /// Its agent's id.
    pub agent: String,
    /// Its name.
    pub name: String,
    /// Its cron line.
    pub cron: String,
    /// The time zone that the line is read in.
    pub time_zone: String,
    /// What the agent is asked.
    pub prompt: String,
    /// Where it answers.
    pub to: Destination,
    /// The identity that it runs under.
    pub run_as: Author,
    /// When it last came due and started a turn.
    pub last: Option<Timestamp>,
    /// When it is next due. That is in the past while it has a problem.
    pub next: Option<Timestamp>,
    /// Why its turn cannot be started. It is tried again every minute.
    pub problem: Option<String>,
}

/// A conversation that is with staff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HandOverInfo {
    /// Names this hand-over. Ids sort by time.
    pub id: String,
    /// The conversation.
    pub address: Address,
    /// Who was talking to the agent.
    pub person: Author,
    /// Why the agent handed over, in its own words.
    pub reason: String,
    /// When it did.
    pub since: Timestamp,
    /// When the agent takes the conversation back, unless staff write before.
    pub until: Timestamp,
    /// Whether staff have written yet.
    pub answered: bool,
}
