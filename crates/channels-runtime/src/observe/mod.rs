//! What an instance counts as it works: metrics, figures for charts, and the events that it dropped.

mod dropped;
mod meter;
mod series;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use channels_core::Timestamp;

pub use meter::{Meter, Metrics};
pub use series::series;

/// The target of the spans round turns, model calls, tools and sends. They are at the debug level, where they cost
/// nothing until someone asks for them.
pub const SPANS: &str = "channels_spans";

/// A rank is a time, then this many bits that tell events of one millisecond apart.
const RANK_BITS: u32 = 20;

/// The lowest rank of an event that came at this time.
pub fn rank_at(time: Timestamp) -> u64 {
    time.0 << RANK_BITS
}

pub fn time_of(rank: u64) -> Timestamp {
    Timestamp(rank >> RANK_BITS)
}

/// Gives each event a higher rank than the last.
pub struct Ranks {
    last: AtomicU64,
    /// Keeps instances apart.
    offset: u64,
}

impl Ranks {
    pub fn new() -> Self {
        Self { last: AtomicU64::new(0), offset: fastrand::u64(..1 << (RANK_BITS - 1)) }
    }

    pub fn next(&self, now: Timestamp) -> u64 {
        self.last.fetch_max(rank_at(now) + self.offset, Relaxed);
        self.last.fetch_add(1, Relaxed) + 1
    }
}
