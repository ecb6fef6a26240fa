//! Starts a schedule's turn once, however many instances try.
//!
//! A record says up to when the schedule is served. Whoever finds a time due after that stores an event that is named
//! after that time, and only then moves the record to the present. So rivals and successors store duplicates, and
//! all that was missed becomes one turn.

use std::sync::Arc;
use std::time::Duration;

use channels_core::admin::{AdminResult, ScheduleInfo};
use channels_core::state::{Record, RecordKey};
use channels_core::{Address, Bytes, ConfigError, Result, Timestamp};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use super::{Schedule, Timetable};
use crate::rooms;
use crate::server::Shared;
use crate::stored::{Input, decode, digest, encode, space};

/// The longest sleep, since the wall clock may jump and a machine may be suspended.
const LOOK_AGAIN: Duration = Duration::from_secs(60);
/// The wait for a store that is down, or a channel that has not started.
const RETRY: Duration = Duration::from_secs(2);

pub struct LiveSchedule {
    pub agent: String,
    pub name: String,
    schedule: Schedule,
    timetable: Timetable,
    /// It differs for another line or zone, whose past times were never missed.
    record: RecordKey,
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    upto: Timestamp,
    last: Option<Timestamp>,
    problem: Option<String>,
}

impl LiveSchedule {
    pub(super) fn new(agent: &str, name: &str, schedule: &Schedule) -> Result<Self, ConfigError> {
        let record = format!("{agent}/{name}/{}", digest(&[&schedule.cron, &schedule.time_zone]));
        Ok(Self {
            agent: agent.to_owned(),
            name: name.to_owned(),
            schedule: schedule.clone(),
            timetable: Timetable::read(name, schedule)?,
            record: RecordKey::new(space::SCHEDULE, record),
        })
    }

    /// The stored value, if there is one, and what it says.
    async fn progress(&self, shared: &Shared) -> AdminResult<(Option<Bytes>, Progress)> {
        let stored = shared.state.get(&self.record).await?.map(|record| record.value);
        let fresh = || Progress { upto: shared.state.now(), ..Progress::default() };
        let progress = stored.as_deref().map(decode).transpose()?.unwrap_or_else(fresh);
        Ok((stored, progress))
    }

    /// Stores the event of one turn. The same `key` does nothing again.
    pub async fn start_turn(&self, shared: &Arc<Shared>, key: &str) -> Result<Address> {
        let Schedule { prompt, to, open_thread, .. } = &self.schedule;
        let to = rooms::address(shared, &self.agent, to).await?;
        let input = Input::Scheduled { name: self.name.clone(), prompt: prompt.clone(), opens_thread: *open_thread };
        shared
            .enqueue(&to, self.schedule.identity(&self.name), input, &format!("schedule:{}:{key}", self.name))
            .await?;
        Ok(to)
    }

    /// Starts the turn if it is due, and says how long to wait before the next look.
    async fn tick(&self, shared: &Arc<Shared>) -> AdminResult<Duration> {
        let (stored, mut progress) = self.progress(shared).await?;
        let now = shared.state.now();
        if let Some(due) = self.timetable.next(progress.upto).filter(|due| *due <= now) {
            if !shared.channel_of(&self.agent, &self.schedule.to.adapter)?.is_ready() {
                return Ok(RETRY);
            }
            match self.start_turn(shared, &due.0.to_string()).await {
                Ok(_) => progress = Progress { upto: now, last: Some(now), problem: None },
                Err(error) => {
                    tracing::error!(agent = self.agent, schedule = self.name, "a schedule's turn waits: {error}");
                    progress.problem = Some(error.to_string());
                }
            }
        }
        let value = encode(&progress);
        let is_current = stored.as_ref() == Some(&value)
            || shared.state.put(&self.record, Some(Record::new(value)), stored.into()).await?;
        Ok(match self.timetable.next(progress.upto) {
            _ if !is_current => Duration::ZERO,
            Some(next) if progress.problem.is_none() => next.since(shared.state.now()).min(LOOK_AGAIN),
            _ => LOOK_AGAIN,
        })
    }

    async fn look(&self, shared: &Arc<Shared>) -> Duration {
        self.tick(shared).await.unwrap_or_else(|error| {
            tracing::debug!(agent = self.agent, schedule = self.name, "a schedule waits for the store: {error}");
            RETRY
        })
    }

    pub async fn describe(&self, shared: &Shared) -> AdminResult<ScheduleInfo> {
        let (_, Progress { upto, last, problem }) = self.progress(shared).await?;
        let Schedule { cron, time_zone, prompt, to, .. } = self.schedule.clone();
        let (agent, name, run_as) = (self.agent.clone(), self.name.clone(), self.schedule.identity(&self.name));
        let next = self.timetable.next(upto);
        Ok(ScheduleInfo { agent, name, cron, time_zone, prompt, to, run_as, last, next, problem })
    }
}

/// Serves all schedules. It returns only if there are none.
pub async fn keep_time(shared: Arc<Shared>) {
    let serve = async |schedule: &LiveSchedule| {
        loop {
            tokio::time::sleep(schedule.look(&shared).await).await;
        }
    };
    join_all(shared.schedules.iter().map(serve)).await;
}

/// One look at each, for a host that freezes the process between requests.
pub async fn fire_due(shared: &Arc<Shared>) {
    join_all(shared.schedules.iter().map(|schedule| schedule.look(shared))).await;
}
