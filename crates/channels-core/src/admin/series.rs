use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::agent::Usage;

/// Which figures to give.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SeriesQuery {
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those of channels with this name.
    pub channel: Option<String>,
    /// How far back.
    pub period: Period,
}

/// A stretch of time that ends now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    /// 60 points of a minute.
    #[default]
    Hour,
    /// 24 points of an hour.
    Day,
    /// 168 points of an hour.
    Week,
}

/// Figures over time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Series {
    /// How long each point is.
    pub step_seconds: u64,
    /// Every point, oldest first. The last is not over yet.
    pub points: Vec<Point>,
    /// All of them together.
    pub total: Point,
}

/// What ended in one stretch of time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    /// Its start.
    pub at: Timestamp,
    /// Turns that called the model or that a handler answered.
    pub turns: u64,
    /// Events whose model or handler failed, or that were parked.
    pub errors: u64,
    /// Tokens used.
    pub tokens: Usage,
    /// From a message to the first words of its answer. `None` if no turn showed any.
    pub first_text: Option<Delay>,
    /// From a message to the end of its turn and the delivery of its reply.
    pub done: Option<Delay>,
}

/// How long something took.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Delay {
    /// The mean, in milliseconds.
    pub mean_ms: u64,
    /// The longest, in milliseconds.
    pub max_ms: u64,
}
