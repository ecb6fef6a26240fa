//! The shared store as one instance reaches it.

use std::sync::Arc;
use std::time::Duration;

use channels_agent::{BoxStream, Bytes, StateAdapter, Timestamp, async_trait};
use channels_core::state::*;
use channels_testkit::MemoryState;

use super::fate::{Life, Plant};

#[derive(Clone)]
pub struct Store {
    pub state: MemoryState,
    pub life: Arc<Life>,
}

impl Store {
    async fn call<T>(&self, name: &'static str, call: impl Future<Output = StateResult<T>>) -> StateResult<T> {
        self.life.through(name, call).await.unwrap_or_else(|| Err(StateError::Unavailable("lost".to_owned())))
    }
}

#[async_trait]
impl StateAdapter for Store {
    fn now(&self) -> Timestamp {
        self.state.now()
    }

    async fn accept(&self, events: Vec<Incoming>) -> StateResult<Vec<Accepted>> {
        if self.life.has(Plant::AcknowledgeBeforeStoring) {
            let (own, answers) = (self.clone(), vec![Accepted::Stored; events.len()]);
            let events = events.into_iter().map(|event| Incoming { lease_for: None, ..event }).collect();
            tokio::spawn(async move { own.call("accept", own.state.accept(events)).await });
            return Ok(answers);
        }
        self.call("accept", self.state.accept(events)).await
    }

    async fn claim(&self, channels: &[String], limit: usize, ttl: Duration) -> StateResult<Claimed> {
        self.call("claim", self.state.claim(channels, limit, ttl)).await
    }

    async fn renew(&self, leases: &[Lease], ttl: Duration) -> StateResult<Vec<bool>> {
        let held = self.call("renew", self.state.renew(leases, ttl)).await?;
        Ok(held.into_iter().map(|is_held| is_held || self.life.has(Plant::AcceptStaleCommits)).collect())
    }

    async fn commit(&self, lease: &Lease, mut changes: Changes) -> StateResult<Committed> {
        if self.life.has(Plant::ForgetStartedCalls) {
            let forget = |state: Bytes| str::from_utf8(&state).unwrap().replace("started\":true", "started\":false");
            changes.state = changes.state.map(forget).map(Bytes::from);
        }
        let as_if = Committed { released: changes.release.is_some(), last_event: changes.seen };
        match self.call("commit", self.state.commit(lease, changes)).await {
            Err(StateError::LeaseLost) if self.life.has(Plant::AcceptStaleCommits) => Ok(as_if),
            result => result,
        }
    }

    async fn read(&self, key: &ConversationKey, log: Log, span: Span) -> StateResult<Vec<Entry>> {
        self.call("read", self.state.read(key, log, span)).await
    }

    async fn state(&self, key: &ConversationKey) -> StateResult<Option<Bytes>> {
        self.call("state", self.state.state(key)).await
    }

    async fn get(&self, key: &RecordKey) -> StateResult<Option<Record>> {
        self.call("get", self.state.get(key)).await
    }

    async fn put(&self, key: &RecordKey, record: Option<Record>, expect: Expect) -> StateResult<bool> {
        self.call("put", self.state.put(key, record, expect)).await
    }

    async fn list(&self, space: &str, after: Option<&str>, limit: usize) -> StateResult<Vec<(String, Record)>> {
        self.call("list", self.state.list(space, after, limit)).await
    }

    async fn traces(&self, which: Traces, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, Trace)>> {
        self.call("traces", self.state.traces(which, before, limit)).await
    }

    async fn active(&self, channel: &str, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, u64)>> {
        self.call("active", self.state.active(channel, before, limit)).await
    }

    async fn holdings(&self, person: &str) -> StateResult<Holdings> {
        self.call("holdings", self.state.holdings(person)).await
    }

    async fn prune_traces(&self, channel: &str, before: u64) -> StateResult<()> {
        self.call("prune_traces", self.state.prune_traces(channel, before)).await
    }

    async fn prune(&self) -> StateResult<()> {
        self.call("prune", self.state.prune()).await
    }

    async fn export(&self) -> StateResult<Export> {
        self.state.export().await
    }

    async fn import(&self, items: Vec<Item>) -> StateResult<()> {
        self.state.import(items).await
    }

    fn publish(&self, topic: &str, message: Bytes) {
        if !self.life.is_over() {
            self.state.publish(topic, message);
        }
    }

    async fn subscribe(&self, topic: &str) -> StateResult<BoxStream<'static, Bytes>> {
        self.call("subscribe", self.state.subscribe(topic)).await
    }
}
