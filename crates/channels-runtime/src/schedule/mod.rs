//! Turns that the clock starts.

mod firing;
mod timetable;

use std::sync::Arc;

use channels_core::{Author, ConfigError, Destination};
use schemars::JsonSchema;
use serde::Deserialize;

pub use firing::{LiveSchedule, fire_due, keep_time};

use self::timetable::Timetable;
use crate::agent::{NAME_RULE, is_name};
use crate::{AgentDefinition, rooms};

/// A prompt that the agent answers at set times.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Schedule {
    /// When: minute, hour, day, month and weekday, as in "0 9 * * MON-FRI". A sixth field in front is the second.
    pub cron: String,
    /// The IANA time zone that `cron` is read in, such as "Europe/Berlin".
    #[serde(default = "utc")]
    pub time_zone: String,
    /// What the agent is asked. Only its answer is posted.
    pub prompt: String,
    /// Where it answers.
    pub to: Destination,
    /// The service identity that it runs under. The schedule's name by default.
    #[serde(default)]
    pub run_as: Option<String>,
    /// Whether the agent follows the thread under its answer, so that replies there need no mention.
    #[serde(default)]
    pub open_thread: bool,
}

fn utc() -> String {
    "UTC".to_owned()
}

impl Schedule {
    /// A schedule in UTC.
    pub fn new(cron: impl Into<String>, prompt: impl Into<String>, to: Destination) -> Self {
        Self { cron: cron.into(), time_zone: utc(), prompt: prompt.into(), to, run_as: None, open_thread: false }
    }

    /// Sets [`Schedule::time_zone`](#structfield.time_zone).
    pub fn time_zone(self, name: impl Into<String>) -> Self {
        Self { time_zone: name.into(), ..self }
    }

    /// Sets [`Schedule::run_as`](#structfield.run_as).
    pub fn run_as(self, service: impl Into<String>) -> Self {
        Self { run_as: Some(service.into()), ..self }
    }

    /// Sets [`Schedule::open_thread`](#structfield.open_thread).
    pub fn open_thread(self, open_thread: bool) -> Self {
        Self { open_thread, ..self }
    }

    fn identity(&self, name: &str) -> Author {
        Author::service(self.run_as.as_deref().unwrap_or(name))
    }
}

pub fn check(agent: &AgentDefinition) -> Result<(), ConfigError> {
    for (name, schedule) in &agent.settings.schedules {
        let key = format!("schedules.{name}");
        if let Some(name) = [name].into_iter().chain(&schedule.run_as).find(|name| !is_name(name)) {
            return Err(ConfigError::at(key, format!("the name {name:?} {NAME_RULE}")));
        }
        if schedule.prompt.trim().is_empty() {
            return Err(ConfigError::at(key + ".prompt", "must not be empty"));
        }
        Timetable::read(name, schedule)?;
        rooms::check_destination(agent, &(key + ".to"), &schedule.to, schedule.open_thread)?;
    }
    Ok(())
}

/// The schedules of all agents.
pub fn of_all(agents: &[Arc<AgentDefinition>]) -> Result<Vec<LiveSchedule>, ConfigError> {
    let all = agents.iter().flat_map(|agent| agent.settings.schedules.iter().map(move |named| (agent, named)));
    all.map(|(agent, (name, schedule))| LiveSchedule::new(&agent.id, name, schedule)).collect()
}
