//! A store in memory that can be made to fail.

mod moving;
mod tables;
mod traces;

use std::sync::Arc;
use std::time::Duration;

use channels_core::state::{
    Accepted, Changes, Claimed, Committed, ConversationKey, Entry, Expect, Export, Holdings, Incoming, Item, Lease,
    LocalBus, Log, Record, RecordKey, Span, StateError, StateResult, Trace, Traces,
};
use channels_core::{BoxStream, Bytes, StateAdapter, Timestamp, async_trait};
use parking_lot::{Mutex, MutexGuard};

use crate::clock::now;
pub(crate) use tables::Tables;

/// A store in memory, on tokio's clock. Give clones to several runtimes and they are several instances.
///
/// It panics at a commit that breaks the contract, such as an append to the inbox.
#[derive(Clone, Debug, Default)]
pub struct MemoryState {
    inner: Arc<Mutex<Inner>>,
    bus: LocalBus,
}

/// What [`StateAdapter::renew`] does on a [`MemoryState`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Renewals {
    /// It works.
    #[default]
    Work,
    /// It answers [`StateError::Unavailable`].
    Fail,
    /// It never answers.
    Hang,
}

#[derive(Debug, Default)]
struct Inner {
    tables: Tables,
    down: bool,
    full: bool,
    bus_down: bool,
    claim_delay: Duration,
    latency: Duration,
    renewals: Renewals,
    fail_before: usize,
    fail_after: usize,
    writes: usize,
    calls: usize,
}

fn unavailable() -> StateError {
    StateError::Unavailable("the test made it fail".into())
}

fn take_one(count: &mut usize) -> bool {
    count.checked_sub(1).map(|left| *count = left).is_some()
}

impl MemoryState {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// While it is down every call fails, and what is published is lost.
    pub fn set_down(&self, down: bool) {
        self.inner.lock().down = down;
    }

    /// While it is full, as a disk can be, reads work and `accept`, `commit` and `put` fail.
    pub fn set_full(&self, full: bool) {
        self.inner.lock().full = full;
    }

    /// While its bus is down, what is published is lost and all else works.
    pub fn set_bus_down(&self, down: bool) {
        self.inner.lock().bus_down = down;
    }

    /// Makes a claim that finds work answer this long after it has taken effect.
    pub fn delay_claims(&self, delay: Duration) {
        self.inner.lock().claim_delay = delay;
    }

    /// Makes every call wait this long before it takes effect.
    pub fn set_latency(&self, latency: Duration) {
        self.inner.lock().latency = latency;
    }

    /// Chooses what `renew` does.
    pub fn set_renewals(&self, renewals: Renewals) {
        self.inner.lock().renewals = renewals;
    }

    /// Does what reopening a store after a crash does: every lease is void, and its conversation is due at once and
    /// interrupted.
    pub fn restart(&self) {
        self.inner.lock().tables.restart();
    }

    /// The next `count` commits fail and change nothing.
    pub fn fail_commits(&self, count: usize) {
        self.inner.lock().fail_before = count;
    }

    /// The next `count` commits take effect and then report a failure.
    pub fn fail_commits_after_effect(&self, count: usize) {
        self.inner.lock().fail_after = count;
    }

    /// How many calls needed a durable write. Renewals and pruning do not count.
    pub fn writes(&self) -> usize {
        self.inner.lock().writes
    }

    /// How many calls it has had, of any kind but `now` and `publish`.
    pub fn calls(&self) -> usize {
        self.inner.lock().calls
    }

    /// Whether no conversation is leased or due now.
    pub fn is_idle(&self) -> bool {
        self.inner.lock().tables.is_idle(now())
    }

    /// Every conversation that it holds.
    pub fn conversations(&self) -> Vec<ConversationKey> {
        self.inner.lock().tables.keys()
    }

    /// One log of every conversation, end to end.
    pub fn entries(&self, log: Log) -> Vec<Entry> {
        let tables = &self.inner.lock().tables;
        let all = Span::After { number: 0, limit: usize::MAX };
        tables.keys().iter().flat_map(|key| tables.read(key, log, all)).collect()
    }

    /// The key of every record that has not been deleted or pruned.
    pub fn record_keys(&self) -> Vec<RecordKey> {
        self.inner.lock().tables.record_keys()
    }

    /// Suspends once, as a real store does, so that other tasks can get in between two calls.
    async fn reach(&self) -> StateResult<MutexGuard<'_, Inner>> {
        let latency = self.inner.lock().latency;
        match latency {
            Duration::ZERO => tokio::task::yield_now().await,
            _ => tokio::time::sleep(latency).await,
        }
        let mut inner = self.inner.lock();
        inner.calls += 1;
        if inner.down { Err(unavailable()) } else { Ok(inner) }
    }

    async fn reach_to_write(&self) -> StateResult<MutexGuard<'_, Inner>> {
        Some(self.reach().await?).filter(|inner| !inner.full).ok_or_else(unavailable)
    }
}

#[async_trait]
impl StateAdapter for MemoryState {
    fn now(&self) -> Timestamp {
        now()
    }

    async fn accept(&self, events: Vec<Incoming>) -> StateResult<Vec<Accepted>> {
        let mut inner = self.reach_to_write().await?;
        let answers: Vec<_> = events.into_iter().map(|event| inner.tables.accept(event, now())).collect();
        let stored = answers.iter().any(|answer| matches!(answer, Accepted::Stored | Accepted::Leased(_)));
        inner.writes += usize::from(stored);
        Ok(answers)
    }

    async fn claim(&self, channels: &[String], limit: usize, ttl: Duration) -> StateResult<Claimed> {
        let (claimed, delay) = {
            let mut inner = self.reach().await?;
            let claimed = inner.tables.claim(channels, limit, ttl, now());
            inner.writes += usize::from(!claimed.work.is_empty());
            (claimed, inner.claim_delay)
        };
        if !claimed.work.is_empty() && !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        Ok(claimed)
    }

    async fn renew(&self, leases: &[Lease], ttl: Duration) -> StateResult<Vec<bool>> {
        let renewals = self.inner.lock().renewals;
        match renewals {
            Renewals::Work => {}
            Renewals::Fail => return Err(unavailable()),
            Renewals::Hang => std::future::pending().await,
        }
        let mut inner = self.reach().await?;
        Ok(leases.iter().map(|lease| inner.tables.renew(lease, now() + ttl)).collect())
    }

    async fn commit(&self, lease: &Lease, changes: Changes) -> StateResult<Committed> {
        let mut inner = self.reach_to_write().await?;
        if take_one(&mut inner.fail_before) {
            return Err(unavailable());
        }
        let committed = inner.tables.commit(lease, changes, now())?;
        inner.writes += 1;
        if take_one(&mut inner.fail_after) { Err(unavailable()) } else { Ok(committed) }
    }

    async fn read(&self, key: &ConversationKey, log: Log, span: Span) -> StateResult<Vec<Entry>> {
        Ok(self.reach().await?.tables.read(key, log, span))
    }

    async fn state(&self, key: &ConversationKey) -> StateResult<Option<Bytes>> {
        Ok(self.reach().await?.tables.state(key))
    }

    async fn get(&self, key: &RecordKey) -> StateResult<Option<Record>> {
        Ok(self.reach().await?.tables.get(key, now()).cloned())
    }

    async fn put(&self, key: &RecordKey, record: Option<Record>, expect: Expect) -> StateResult<bool> {
        let mut inner = self.reach_to_write().await?;
        let matches = expect.matches(inner.tables.get(key, now()).map(|record| &record.value[..]));
        if matches {
            inner.tables.set(key.clone(), record);
            inner.writes += 1;
        }
        Ok(matches)
    }

    async fn list(&self, space: &str, after: Option<&str>, limit: usize) -> StateResult<Vec<(String, Record)>> {
        Ok(self.reach().await?.tables.list(space, after, limit, now()))
    }

    async fn traces(&self, which: Traces, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, Trace)>> {
        Ok(self.reach().await?.tables.traces(&which, before, limit))
    }

    async fn active(&self, channel: &str, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, u64)>> {
        Ok(self.reach().await?.tables.active(channel, before, limit))
    }

    async fn holdings(&self, person: &str) -> StateResult<Holdings> {
        Ok(self.reach().await?.tables.holdings(person, now()))
    }

    async fn prune_traces(&self, channel: &str, before: u64) -> StateResult<()> {
        self.reach().await?.tables.prune_traces(channel, before);
        Ok(())
    }

    async fn prune(&self) -> StateResult<()> {
        self.reach().await?.tables.prune(now());
        Ok(())
    }

    async fn export(&self) -> StateResult<Export> {
        let items = self.reach().await?.tables.export(now());
        Ok(Box::pin(futures_util::stream::iter(items.into_iter().map(Ok))))
    }

    async fn import(&self, items: Vec<Item>) -> StateResult<()> {
        self.reach_to_write().await?.tables.import(items, now())
    }

    fn publish(&self, topic: &str, message: Bytes) {
        let inner = self.inner.lock();
        if !inner.down && !inner.bus_down {
            self.bus.publish(topic, message);
        }
    }

    async fn subscribe(&self, topic: &str) -> StateResult<BoxStream<'static, Bytes>> {
        drop(self.reach().await?);
        Ok(self.bus.subscribe(topic))
    }
}
