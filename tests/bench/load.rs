//! Puts load on a stage, and accounts for it.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};

use crate::options::{scaled, seconds};
use crate::setup::Setup;
use crate::stage::{Asked, Stage};
use crate::usage::Usage;
use crate::watch::Calls;

pub const AT_ONCE: usize = 32;

/// A new turn starts whenever one ends, until either the count or the time is reached.
#[derive(Clone, Copy)]
pub struct Load {
    pub at_once: usize,
    pub turns: usize,
    pub time: Duration,
}

impl Load {
    /// The count is what ends it for Channels, and the time for a peer.
    pub fn of(turns: usize) -> Self {
        Self { at_once: AT_ONCE, turns: scaled(turns), time: seconds(10) }
    }

    pub fn exactly(turns: usize) -> Self {
        Self { at_once: AT_ONCE, turns, time: Duration::MAX }
    }

    pub async fn run<T>(self, turn: impl AsyncFn() -> T) -> Vec<T> {
        let began = Instant::now();
        let turns = (0..self.turns).take_while(|_| began.elapsed() < self.time);
        stream::iter(turns).map(|_| turn()).buffer_unordered(self.at_once).collect().await
    }
}

/// What some turns cost together.
pub struct Cost {
    pub turns: usize,
    ms: f64,
    pub calls: Calls,
}

impl Cost {
    pub fn ms_per_turn(&self) -> f64 {
        self.ms / self.turns as f64
    }

    pub fn calls_per_turn(&self) -> f64 {
        self.calls.values().sum::<usize>() as f64 / self.turns as f64
    }
}

/// The milliseconds of CPU that a process spends from quiet to quiet.
pub async fn metered<T>(usage: Usage, work: impl Future<Output = T>) -> (T, f64) {
    usage.settle().await;
    let before = usage.cpu();
    let outcome = work.await;
    usage.settle().await;
    (outcome, usage.ms_since(&before))
}

impl Stage {
    /// Whole turns, each in a conversation of its own.
    pub async fn turns(&self, load: Load) -> Vec<Asked> {
        load.run(async || self.turn(None).await).await
    }

    pub async fn cost<T>(&self, work: impl Future<Output = Vec<T>>) -> (Vec<T>, Cost) {
        let counted = async {
            self.watch.take_calls();
            work.await
        };
        let (turns, ms) = metered(self.server.usage, counted).await;
        let cost = Cost { turns: turns.len(), ms, calls: self.watch.take_calls() };
        (turns, cost)
    }

    /// The cost of the turns that follow those of `asked`. All are checked.
    pub async fn checked_cost(&self, mut asked: Vec<Asked>, load: Load) -> Cost {
        let (measured, cost) = self.cost(self.turns(load)).await;
        asked.extend(measured);
        self.check(&asked).await;
        cost
    }

    /// Asks a wave at a time, and waits until each wave has reached the model.
    pub async fn open_streams(&self, count: usize, wave: usize) -> Vec<Asked> {
        let mut asked = Vec::new();
        while asked.len() < count {
            asked.extend(Load::exactly(wave.min(count - asked.len())).run(async || self.ask(None).await).await);
            self.server.until("a wave reaches the model", || self.model.log().calls >= asked.len()).await;
        }
        asked
    }

    /// Starts the server again on the same store, `count` times in all. Gives the turn that each start had, and the
    /// median time from launch to the end of its answer.
    pub async fn cold_starts(mut self, count: usize) -> (Self, Vec<Asked>, f64) {
        let (mut asked, mut times) = (Vec::new(), Vec::new());
        loop {
            let one = self.ask(None).await;
            times.push(self.answered(&one).await - self.server.launched);
            asked.push(one);
            if asked.len() >= count {
                return (self, asked, median_ms(times));
            }
            self = self.stop().await.launch().await;
        }
    }
}

/// The cost of turns on a fresh stage, after a warm-up.
pub async fn per_turn(setup: Setup, warm_up: Load, load: Load) -> Cost {
    let stage = Stage::start(setup).await;
    stage.checked_cost(stage.turns(warm_up).await, load).await
}

pub fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[(times.len() - 1) / 2].as_secs_f64() * 1000.0
}
