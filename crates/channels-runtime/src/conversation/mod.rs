//! A leased conversation: its working copy, and the task that drives it.

mod erasure;
mod events;
mod inbox;
mod ledger;
mod memory;
mod stories;
mod worker;

use std::sync::Arc;

use channels_core::state::{ConversationKey, Lease, Record, RecordKey, StateResult};
use channels_core::{Address, ThreadRef, Timestamp};
use parking_lot::Mutex;
use tokio::sync::Notify;

pub use erasure::{Share, traces_before};
pub use ledger::{Ledger, Phase, owner, person, person_in};
pub use worker::start;

use crate::AgentDefinition;
use crate::server::{LiveChannel, Shared};

/// The lease has ended, so nothing more can be stored.
#[derive(Debug, thiserror::Error)]
#[error("this turn is over: the conversation has moved on")]
pub struct Ended;

pub struct Conversation {
    pub shared: Arc<Shared>,
    pub channel: Arc<LiveChannel>,
    pub lease: Lease,
    /// Held by the request that keeps a serverless host awake for it.
    pub watcher: tokio::sync::Mutex<()>,
    ledger: Mutex<Ledger>,
    changed: Notify,
}

impl Conversation {
    pub fn key(&self) -> &ConversationKey {
        &self.lease.key
    }

    pub fn agent(&self) -> &AgentDefinition {
        &self.channel.agent
    }

    pub fn now(&self) -> Timestamp {
        self.shared.state.now()
    }

    pub fn address(&self, thread: &ThreadRef) -> Address {
        Address::new(&self.agent().id, &self.channel.name, thread.clone())
    }

    pub fn read<T>(&self, look: impl FnOnce(&Ledger) -> T) -> T {
        look(&self.ledger.lock())
    }

    /// Changes the working copy. Any commit may fall between two updates, so each must leave a state that a
    /// successor can go on from.
    pub fn update<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        let output = change(&mut self.ledger.lock());
        self.changed.notify_waiters();
        output
    }

    pub async fn wait_until(&self, holds: impl Fn(&Ledger) -> bool) -> Result<(), Ended> {
        loop {
            let changed = self.changed.notified();
            match self.read(|ledger| (holds(ledger), ledger.phase)) {
                (_, Phase::Ended) => return Err(Ended),
                (true, _) => return Ok(()),
                (false, _) => changed.await,
            }
        }
    }

    /// Returns once every update so far is durable, which also proves that the lease was still held.
    pub async fn commit(&self) -> Result<(), Ended> {
        loop {
            let (asked_at, ticket) = (self.now(), self.update(Ledger::want_commit));
            self.wait_until(|ledger| ledger.committed >= ticket).await?;
            // An answer that lay unread while the process was frozen proves nothing about now.
            if self.is_held() || self.now() < asked_at + self.shared.settings.lease_ttl / 2 {
                return Ok(());
            }
        }
    }

    /// Whether the lease has surely not run out. Calls that no commit precedes check this.
    pub fn is_held(&self) -> bool {
        let now = self.now();
        self.read(|ledger| now < ledger.held_until && ledger.phase != Phase::Ended)
    }

    /// A record as it is with the updates so far.
    pub async fn record(&self, key: &RecordKey) -> Option<Record> {
        match self.read(|ledger| ledger.uncommitted_record(key)) {
            Some(record) => record,
            None => self.patiently(|| self.shared.state.get(key)).await,
        }
    }

    /// Calls the store until it answers. The worker ends the wait if the lease is lost meanwhile.
    pub async fn patiently<T, F: Future<Output = StateResult<T>>>(&self, call: impl Fn() -> F) -> T {
        let mut failures = 0;
        loop {
            match call().await {
                Ok(output) => return output,
                Err(error) => self.wait_for_store(&error, &mut failures).await,
            }
        }
    }

    async fn wait_for_store(&self, error: &(dyn std::error::Error + Sync), failures: &mut u32) {
        *failures += 1;
        if *failures == 1 {
            tracing::warn!(channel = %self.channel.id, "a conversation waits: {error}");
        }
        tokio::time::sleep(crate::limiter::backoff((*failures).min(4))).await;
    }
}
