//! Answers that are worth keeping for a while, such as people's names.

use std::hash::Hash;
use std::time::Duration;

use channels_core::adapter::{Failure, PlatformResult};
use quick_cache::sync::Cache;
use tokio::time::{Instant, timeout};

const MOST_KEPT: usize = 10_000;
/// A person is waiting, and an id will do.
const PATIENCE: Duration = Duration::from_secs(2);
/// How long a look-up that the turn can do without is not tried again.
const KEEP_FAILURE: Duration = Duration::from_secs(60);

/// A cache of at most 10,000 answers. Callers that want the same one at once share a call.
pub struct Lookups<K, V> {
    /// Each with when it goes stale.
    kept: Cache<K, (Instant, PlatformResult<V>)>,
    keep: Duration,
}

impl<K: Clone + Eq + Hash, V: Clone> Lookups<K, V> {
    /// A cache that keeps each answer for this long.
    pub fn new(keep: Duration) -> Self {
        Self { kept: Cache::new(MOST_KEPT), keep }
    }

    /// The kept answer, or else that of `ask`. A failure is not kept.
    pub async fn get<F>(&self, key: &K, ask: impl FnOnce() -> F) -> PlatformResult<V>
    where
        F: Future<Output = PlatformResult<V>>,
    {
        self.find(key, Duration::ZERO, ask).await
    }

    /// The same for what a turn can do without. It waits two seconds, and a failure is logged and kept for a minute.
    pub async fn briefly<F>(&self, key: &K, ask: impl FnOnce() -> F) -> Option<V>
    where
        F: Future<Output = PlatformResult<V>>,
    {
        self.find(key, KEEP_FAILURE, || briefly(ask())).await.ok()
    }

    /// Keeps what came unasked.
    pub fn insert(&self, key: K, value: V) {
        self.kept.insert(key, (Instant::now() + self.keep, Ok(value)));
    }

    /// Drops an answer that has changed.
    pub fn forget(&self, key: &K) {
        self.kept.remove(key);
    }

    async fn find<F>(&self, key: &K, keep_failure: Duration, ask: impl FnOnce() -> F) -> PlatformResult<V>
    where
        F: Future<Output = PlatformResult<V>>,
    {
        let now = Instant::now();
        match self.kept.get(key) {
            Some((stale_at, answer)) if now < stale_at => return answer,
            Some(_) => drop(self.kept.remove_if(key, |(stale_at, _)| *stale_at <= now)),
            None => {}
        }
        let guard = match self.kept.get_value_or_guard_async(key).await {
            Ok((_, answer)) => return answer,
            Err(guard) => guard,
        };
        // Boxed, so that the usual hit does not carry a whole call in its future.
        let answer = Box::pin(ask()).await;
        let keep = if answer.is_ok() { self.keep } else { keep_failure };
        let _ = guard.insert((Instant::now() + keep, answer.clone()));
        answer
    }
}

/// A look-up that a turn can do without: it is given two seconds, and a failure is logged.
pub async fn briefly<V>(ask: impl Future<Output = PlatformResult<V>>) -> PlatformResult<V> {
    let answer = timeout(PATIENCE, ask).await.unwrap_or_else(|_| Err(Failure::Transient.because("it took too long")));
    answer.inspect_err(|error| tracing::warn!(%error, "a look-up failed"))
}
