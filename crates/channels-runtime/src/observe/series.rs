//! Figures for charts. An instance adds them up in memory, and now and then to one record for each channel.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use channels_core::admin::{Delay, Period, Point, Series};
use channels_core::agent::Usage;
use channels_core::state::{Record, RecordKey, StateResult};
use channels_core::{StateAdapter, Timestamp};
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::stored::{Story, decode, encode, space};

const MINUTE: u64 = 60_000;
const HOUR: u64 = 60 * MINUTE;
const WEEK: u64 = 168 * HOUR;
/// How many batches a record knows by their ids.
const KNOWN_BATCHES: usize = 64;

/// How many, their sum and the longest, in milliseconds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Delays(u64, u64, u64);

impl Delays {
    fn one(delay: Option<u64>) -> Self {
        delay.map_or_else(Self::default, |delay| Self(1, delay, delay))
    }

    fn add(&mut self, other: Self) {
        *self = Self(self.0.saturating_add(other.0), self.1.saturating_add(other.1), self.2.max(other.2));
    }

    fn summary(self) -> Option<Delay> {
        Some(Delay { mean_ms: self.1.checked_div(self.0)?, max_ms: self.2 })
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
struct Tally {
    errors: u64,
    tokens: (u64, u64),
    first_text: Delays,
    /// One for each turn.
    done: Delays,
}

impl Tally {
    fn add(&mut self, other: &Self) {
        self.errors = self.errors.saturating_add(other.errors);
        self.tokens = (self.tokens.0.saturating_add(other.tokens.0), self.tokens.1.saturating_add(other.tokens.1));
        self.first_text.add(other.first_text);
        self.done.add(other.done);
    }

    fn point(&self, at: u64) -> Point {
        let (tokens, errors) = (Usage { input: self.tokens.0, output: self.tokens.1 }, self.errors);
        let (first_text, done) = (self.first_text.summary(), self.done.summary());
        Point { at: Timestamp(at), turns: self.done.0, errors, tokens, first_text, done }
    }
}

/// Tallies by the time at which their minute or hour starts.
type Buckets = BTreeMap<u64, Tally>;

/// Minutes that are to be added to the record exactly once, which their id sees to.
#[derive(Clone)]
struct Batch {
    id: u64,
    minutes: Buckets,
}

/// A channel's record.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct History {
    minutes: Buckets,
    hours: Buckets,
    batches: VecDeque<u64>,
}

impl History {
    fn key(channel: &str) -> RecordKey {
        RecordKey::new(space::SERIES, channel)
    }

    fn of(record: Option<&Record>) -> Self {
        record.and_then(|record| decode(&record.value).ok()).unwrap_or_default()
    }

    /// Says whether the batch was new.
    fn add(&mut self, batch: &Batch) -> bool {
        if self.batches.contains(&batch.id) {
            return false;
        }
        self.batches.push_front(batch.id);
        self.batches.truncate(KNOWN_BATCHES);
        for (at, tally) in &batch.minutes {
            self.minutes.entry(*at).or_default().add(tally);
            self.hours.entry(at - at % HOUR).or_default().add(tally);
        }
        true
    }
}

/// What this instance has counted of a channel and not yet saved.
#[derive(Default)]
pub struct Tallies(Mutex<Unsaved>);

#[derive(Clone, Default)]
struct Unsaved {
    /// It is being saved, or may have been, so it takes no more.
    sealed: Option<Batch>,
    open: Option<Batch>,
}

impl Tallies {
    pub(super) fn add(&self, story: &Story, now: Timestamp) {
        let (is_turn, is_error) = (story.is_turn(), story.outcome().is_error());
        if is_turn || is_error {
            let [first_text, done] =
                [story.first_text, story.offset(now)].map(|delay| Delays::one(delay.filter(|_| is_turn)));
            let tally = Tally { errors: is_error.into(), tokens: story.tokens, first_text, done };
            let open = &mut self.0.lock().open;
            let batch = open.get_or_insert_with(|| Batch { id: fastrand::u64(..), minutes: Buckets::new() });
            batch.minutes.entry(now.0 - now.0 % MINUTE).or_default().add(&tally);
        }
    }

    /// Adds what is new to the channel's record. With nothing new it does not call the store.
    pub async fn save(&self, state: &dyn StateAdapter, channel: &str) -> StateResult<()> {
        let earlier = self.0.lock().sealed.clone();
        self.save_sealed(earlier, state, channel).await?;
        let batch = {
            let Unsaved { sealed, open } = &mut *self.0.lock();
            *sealed = sealed.take().or_else(|| open.take());
            sealed.clone()
        };
        self.save_sealed(batch, state, channel).await
    }

    async fn save_sealed(&self, batch: Option<Batch>, state: &dyn StateAdapter, channel: &str) -> StateResult<()> {
        let (Some(batch), key) = (batch, History::key(channel)) else { return Ok(()) };
        loop {
            let (old, now) = (state.get(&key).await?, state.now());
            let mut history = History::of(old.as_ref());
            if !history.add(&batch) {
                break;
            }
            history.minutes.retain(|at, _| at + HOUR > now.0);
            history.hours.retain(|at, _| at + WEEK > now.0);
            let new = Record { expires: Some(now + Duration::from_millis(WEEK)), ..Record::new(encode(&history)) };
            if state.put(&key, Some(new), old.map(|old| old.value).into()).await? {
                break;
            }
        }
        self.0.lock().sealed.take_if(|sealed| sealed.id == batch.id);
        Ok(())
    }

    async fn history(&self, state: &dyn StateAdapter, channel: &str) -> StateResult<History> {
        // In this order, a batch that is saved meanwhile is counted once.
        let Unsaved { sealed, open } = self.0.lock().clone();
        let mut history = History::of(state.get(&History::key(channel)).await?.as_ref());
        for batch in sealed.iter().chain(&open) {
            history.add(batch);
        }
        Ok(history)
    }
}

/// The figures of these channels together.
pub async fn series(state: &dyn StateAdapter, channels: Vec<(&str, &Tallies)>, period: Period) -> StateResult<Series> {
    let histories =
        try_join_all(channels.into_iter().map(|(id, tallies)| tallies.history(state, id)).collect::<Vec<_>>()).await?;
    let (step, count) = match period {
        Period::Hour => (MINUTE, 60),
        Period::Day => (HOUR, 24),
        Period::Week => (HOUR, WEEK / HOUR),
    };
    let (first, mut total) = ((state.now().0 / step + 1).saturating_sub(count) * step, Tally::default());
    let point = |at: u64| {
        let mut tally = Tally::default();
        let buckets = histories.iter().map(|history| if step == MINUTE { &history.minutes } else { &history.hours });
        buckets.filter_map(|buckets| buckets.get(&at)).for_each(|part| tally.add(part));
        total.add(&tally);
        tally.point(at)
    };
    let points = (0..count).map(|index| first + index * step).map(point).collect();
    Ok(Series { step_seconds: step / 1000, points, total: total.point(first) })
}
