//! The task that holds a conversation's lease.
//!
//! It runs up to five things side by side, each at most once at a time: a turn, an urgent event, a send, a read of
//! the inbox and a commit. An erasure runs in place of the first three. When none has anything to do soon, it releases the lease and ends.

use std::sync::Arc;
use std::time::Duration;

use channels_core::state::{Changes, Lease, Log, Release, Span, StateError, Work};
use channels_core::{BoxFuture, Timestamp};
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{Conversation, Ledger, Phase, erasure};
use crate::server::{LiveChannel, Seat, Shared};
use crate::stored::{Op, Outgoing, Unreadable};
use crate::turn::{self, Plan};
use crate::{deliver, shield};

/// A longer wait is spent in the store, with no task and no lease.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// When to look again at a conversation that this version cannot read.
const UNREADABLE_WAIT: Duration = Duration::from_secs(600);

/// Starts work on a conversation that was leased no earlier than `leased_at`.
pub fn start(shared: &Arc<Shared>, channel: &Arc<LiveChannel>, work: Work, leased_at: Timestamp, seat: Seat) {
    let lease = work.lease.clone();
    let mut ledger = match Ledger::open(
        work,
        leased_at + shared.settings.lease_ttl,
        shared.state.clone(),
        channel.meter.clone(),
        shared.outlet.clone(),
    ) {
        Ok(ledger) => ledger,
        Err(error) => return set_aside(shared, lease, &error),
    };
    if let Some(preview) = ledger.saved.preview.take() {
        ledger.queue(Outgoing::new(leased_at, 0, &preview.thread.clone(), Op::Discard(preview)));
    }
    let (shared, channel) = (shared.clone(), channel.clone());
    let (ledger, changed, watcher) = (Mutex::new(ledger), Notify::new(), Default::default());
    let conversation = Arc::new(Conversation { shared, channel, lease, watcher, ledger, changed });
    conversation.shared.workers.add(&conversation, leased_at);
    tokio::spawn(async move {
        // After a panic the lease runs out, and the next holder counts it as a crash.
        let due = shield::caught(work_on(&conversation)).await.unwrap_or_else(|panic| {
            tracing::error!(channel = %conversation.channel.id, "a conversation {panic}");
            None
        });
        conversation.update(|ledger| {
            ledger.phase = Phase::Ended;
            ledger.active.take().inspect(|turn| turn.cancel());
        });
        drop(seat);
        conversation.shared.workers.remove(&conversation, due);
    });
}

/// Leaves the conversation untouched for a version that can read it.
fn set_aside(shared: &Shared, lease: Lease, error: &Unreadable) {
    tracing::error!(channel = %lease.key.channel, thread = %lease.key.thread, "a conversation is set aside: {error}");
    let release = Some(Release { due: Some(shared.state.now() + UNREADABLE_WAIT) });
    let state = shared.state.clone();
    tokio::spawn(async move {
        state.commit(&lease, Changes { release, seen: i64::MAX as u64, ..Changes::default() }).await
    });
}

type Lane = Option<BoxFuture<'static, ()>>;

/// Waits for the lane's work to end, or for ever if it has none.
async fn finish(lane: &mut Lane) {
    match lane {
        Some(work) => work.await,
        None => std::future::pending().await,
    }
    *lane = None;
}

#[derive(Default)]
struct Lanes {
    turn: Lane,
    urgent: Lane,
    send: Lane,
    read: Lane,
    erasure: Lane,
}

/// Returns when the conversation is next due, if it was released for later.
async fn work_on(conversation: &Arc<Conversation>) -> Option<Timestamp> {
    let mut lanes = Lanes::default();
    let mut committing: Lane = None;
    loop {
        let changed = conversation.changed.notified();
        let now = conversation.now();
        let phase = conversation.read(|ledger| ledger.phase);
        let due = match phase {
            Phase::Ended => return None,
            Phase::HandingOver => {
                // The store refuses a release until the inbox is known, so only that lane goes on.
                lanes = Lanes { read: lanes.read, ..Lanes::default() };
                lanes.read_if_behind(conversation, &mut conversation.ledger.lock());
                Some(now)
            }
            _ => lanes.fill(conversation, now),
        };
        let waits = phase == Phase::Working && due.is_some_and(|due| due < now + LONGEST_WAIT);
        if committing.is_none() {
            if lanes.are_idle() && !waits {
                if commit(conversation, Some(Release { due })).await {
                    return due;
                }
                continue;
            }
            if conversation.read(|ledger| ledger.wanted > ledger.begun) {
                let conversation = conversation.clone();
                committing = Some(async move { commit(&conversation, None).await }.map(drop).boxed());
            }
        }
        let timer = due.filter(|due| *due > now);
        // The commit comes last, so that it takes along what the other lanes have just staged.
        tokio::select! {
            biased;
            () = changed => {}
            () = finish(&mut lanes.read) => {}
            () = finish(&mut lanes.urgent) => {}
            () = finish(&mut lanes.turn) => {}
            () = finish(&mut lanes.send) => {}
            () = finish(&mut lanes.erasure) => {}
            () = finish(&mut committing) => {}
            () = async { tokio::time::sleep(timer.unwrap_or(now).since(now)).await }, if timer.is_some() => {}
        }
    }
}

impl Lanes {
    fn are_idle(&self) -> bool {
        [&self.turn, &self.urgent, &self.send, &self.read, &self.erasure].iter().all(|lane| lane.is_none())
    }

    fn read_if_behind(&mut self, conversation: &Arc<Conversation>, ledger: &mut Ledger) {
        if self.read.is_none() && ledger.has_to_read() {
            self.read = Some(read_inbox(conversation.clone()).boxed());
        }
    }

    /// Starts what can start, and returns the earliest time at which more can.
    fn fill(&mut self, conversation: &Arc<Conversation>, now: Timestamp) -> Option<Timestamp> {
        let ledger = &mut *conversation.ledger.lock();
        let own = || conversation.clone();
        let mut due = [None, None];
        self.read_if_behind(conversation, ledger);
        if self.erasure.is_some() {
            return None;
        }
        ledger.stop_for_erasure();
        if self.send.is_none() && !ledger.outbox.is_empty() {
            match ledger.saved.sending.retry_at.filter(|at| *at > now) {
                Some(at) => due[0] = Some(at),
                None => self.send = Some(deliver::send_next(own()).boxed()),
            }
        }
        if self.urgent.is_none() {
            let urgent = turn::next_urgent(ledger, &conversation.channel);
            self.urgent = urgent.map(|event| turn::take_urgent(own(), event).boxed());
        }
        if self.turn.is_none() && self.urgent.is_none() && ledger.has_whole_inbox() {
            match turn::plan(ledger, &conversation.channel, now) {
                Plan::Idle => {}
                Plan::Wait(until) => due[1] = Some(until),
                Plan::Expire => self.turn = Some(turn::expire(own()).boxed()),
                // What can be sent now goes first, so that no preview is left open.
                Plan::Erase(_) if self.send.is_some() => {}
                Plan::Erase(order) => self.erasure = Some(erasure::erase(own(), *order).boxed()),
                Plan::Take(cancel) => self.turn = Some(turn::take(own(), cancel).boxed()),
            }
        }
        due.into_iter().flatten().min()
    }
}

async fn read_inbox(conversation: Arc<Conversation>) {
    let (seen, newest) = conversation.read(|ledger| (ledger.seen, ledger.last_event));
    let span = Span::After { number: seen, limit: Work::INBOX_PAGE };
    let page = conversation.patiently(|| conversation.shared.state.read(conversation.key(), Log::Inbox, span)).await;
    if let Err(error) = conversation.update(|ledger| ledger.extend_inbox(&page, newest)) {
        conversation.update(|ledger| ledger.phase = Phase::Ended);
        set_aside(&conversation.shared, conversation.lease.clone(), &error);
    }
}

/// Commits what is staged, for as long as that takes, and says whether the lease was released.
async fn commit(conversation: &Conversation, release: Option<Release>) -> bool {
    let (changes, number, last_line) = {
        let mut ledger = conversation.ledger.lock();
        (Changes { release, ..ledger.begin_commit() }, ledger.begun, ledger.saved.last_line)
    };
    let mut failures = 0;
    let committed = loop {
        match conversation.shared.state.commit(&conversation.lease, changes.clone()).await {
            Ok(committed) => break committed,
            Err(StateError::LeaseLost) => {
                tracing::warn!(channel = %conversation.channel.id, "a conversation has been taken over");
                conversation.update(|ledger| ledger.phase = Phase::Ended);
                return false;
            }
            Err(_) if conversation.read(|ledger| ledger.phase == Phase::Ended) => return false,
            Err(error) => {
                conversation.shared.note_failed_write();
                conversation.wait_for_store(&error, &mut failures).await;
            }
        }
    };
    let has_lines = conversation.update(|ledger| {
        ledger.committed = number;
        ledger.send_events();
        ledger.committing.clear();
        ledger.quiet_renewals = 0;
        ledger.last_event = ledger.last_event.max(committed.last_event);
        std::mem::replace(&mut ledger.committed_line, last_line) < last_line
    });
    changes.forward.iter().for_each(|event| conversation.shared.announce(&event.key));
    if has_lines {
        crate::server::announce_lines(conversation);
    }
    committed.released
}
