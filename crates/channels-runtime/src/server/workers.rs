//! The conversations that this instance holds, and the room for more.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use channels_core::Timestamp;
use channels_core::state::ConversationKey;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

use super::LiveChannel;
use super::dispatch::Wake;
use super::shares::Agenda;
use crate::LockScope;
use crate::conversation::{Conversation, Phase};

pub struct Workers {
    held: Mutex<Held>,
    room: Arc<Semaphore>,
    capacity: u32,
    /// Whether the store may hold due work that there was no room for.
    has_backlog: AtomicBool,
    pub(super) claim_now: Notify,
    pub(super) agenda: Agenda,
}

struct Held {
    /// Ordered, so that a seeded simulation wakes them in the same order each time.
    conversations: BTreeMap<ConversationKey, Arc<Conversation>>,
    phase: Phase,
    /// When a wake-up last found no worker. It may have been for a lease that was on its way here.
    missed_at: Timestamp,
    /// When all leases were last renewed.
    renewed_at: Timestamp,
}

impl Workers {
    pub(super) fn new(capacity: usize) -> Self {
        let capacity = capacity.min(1 << 24);
        Self {
            held: Mutex::new(Held {
                conversations: BTreeMap::new(),
                phase: Phase::Working,
                missed_at: Timestamp::default(),
                renewed_at: Timestamp::default(),
            }),
            room: Arc::new(Semaphore::new(capacity)),
            capacity: capacity as u32,
            has_backlog: AtomicBool::new(false),
            claim_now: Notify::new(),
            agenda: Agenda::default(),
        }
    }

    pub(super) fn phase(&self) -> Phase {
        self.held.lock().phase
    }

    /// Room for a conversation whose event has just come, unless others have waited longer.
    pub(super) fn room_for_new(&self) -> Option<OwnedSemaphorePermit> {
        self.room_for_claims(1).filter(|_| !self.has_backlog.load(Relaxed))
    }

    /// Room for up to `most` conversations.
    pub(super) fn room_for_claims(&self, most: usize) -> Option<OwnedSemaphorePermit> {
        let count = self.room.available_permits().min(most) as u32;
        self.room.clone().try_acquire_many_owned(count).ok().filter(|_| count > 0 && self.phase() == Phase::Working)
    }

    pub(super) fn free(&self) -> usize {
        self.room.available_permits()
    }

    pub(super) fn set_backlog(&self, has_backlog: bool) {
        self.has_backlog.store(has_backlog, Relaxed);
    }

    /// Room has been given back.
    pub(super) fn room_returned(&self) {
        self.agenda.room_returned();
        self.room_left_over();
    }

    /// The same, by the installs' own claims.
    pub(super) fn room_left_over(&self) {
        if self.has_backlog.load(Relaxed) {
            self.look_for_work();
        }
    }

    pub(super) fn look_for_work(&self) {
        self.claim_now.notify_one();
    }

    /// The channel has work in the store from this time on.
    pub(super) fn look_for_work_in(&self, channel: &LiveChannel, from: Timestamp) {
        if channel.install.is_some() { self.agenda.note(&channel.id, from) } else { self.look_for_work() }
    }

    pub fn add(&self, conversation: &Arc<Conversation>, leased_at: Timestamp) {
        let mut held = self.held.lock();
        let mut woken = held.missed_at >= leased_at;
        // Its lease has been released or has run out, or we would not have this one.
        if let Some(earlier) = held.conversations.insert(conversation.key().clone(), conversation.clone()) {
            earlier.update(|ledger| (ledger.phase, woken) = (Phase::Ended, woken || ledger.woken));
        }
        let is_retired = conversation.channel.install.as_ref().is_some_and(|install| install.retired.is_cancelled());
        let phase = if is_retired { held.phase.max(Phase::Draining) } else { held.phase };
        conversation.update(|ledger| (ledger.phase, ledger.woken) = (phase, ledger.woken || woken));
    }

    pub fn remove(&self, conversation: &Arc<Conversation>, due: Option<Timestamp>) {
        let mut held = self.held.lock();
        if held.conversations.get(conversation.key()).is_some_and(|known| Arc::ptr_eq(known, conversation)) {
            held.conversations.remove(conversation.key());
        }
        let was_woken_too_late = conversation.read(|ledger| ledger.woken);
        if was_woken_too_late {
            held.missed_at = conversation.now();
        }
        drop(held);
        let frees_lock = conversation.agent().settings.lock_scope == LockScope::Channel;
        if let Some(due) = (frees_lock || was_woken_too_late).then(|| conversation.now()).or(due) {
            self.look_for_work_in(&conversation.channel, due);
        }
        self.room_returned();
    }

    /// Tells the conversation's worker, and says whether there is one here.
    pub(super) fn wake(&self, key: &ConversationKey, why: Wake, now: Timestamp) -> bool {
        let held = &mut *self.held.lock();
        let conversation = held.conversations.get(key);
        match (conversation, why) {
            (Some(conversation), Wake::Inbox) => conversation.update(|ledger| ledger.woken = true),
            (Some(conversation), Wake::Replay) => conversation.update(|ledger| ledger.replays += 1),
            (None, Wake::Inbox) => held.missed_at = now,
            (None, Wake::Replay) => {}
        }
        conversation.is_some()
    }

    pub(super) fn renewed_at(&self) -> Timestamp {
        self.held.lock().renewed_at
    }

    pub(super) fn set_renewed_at(&self, at: Timestamp) {
        self.held.lock().renewed_at = at;
    }

    pub(super) fn get(&self, key: &ConversationKey) -> Option<Arc<Conversation>> {
        self.held.lock().conversations.get(key).cloned()
    }

    /// How many of a channel's turns are running.
    pub(super) fn running(&self, channel: &str) -> u64 {
        let is_running =
            |held: &&Arc<Conversation>| held.channel.id == channel && held.read(|ledger| ledger.active.is_some());
        self.all().iter().filter(is_running).count() as u64
    }

    pub(super) fn all(&self) -> Vec<Arc<Conversation>> {
        self.held.lock().conversations.values().cloned().collect()
    }

    pub(super) fn enter(&self, phase: Phase) {
        self.held.lock().phase = phase;
        self.all().iter().for_each(|conversation| conversation.update(|ledger| ledger.phase = ledger.phase.max(phase)));
    }

    /// Conversations refer back to the server, so one whose task never runs again would keep the store open.
    pub(super) fn forget_all(&self) {
        let conversations = std::mem::take(&mut self.held.lock().conversations);
        drop(conversations);
    }

    pub(super) async fn until_none(&self) {
        let _ = self.room.acquire_many(self.capacity).await;
    }
}
