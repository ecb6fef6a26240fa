//! The working copy of a conversation, with the changes that its next commit will hold.

use std::collections::VecDeque;
use std::sync::Arc;

use channels_core::adapter::transcript::Item;
use channels_core::admin::AppEvent;
use channels_core::state::{Changes, ConversationKey, Entry, Incoming, Log, Record, RecordKey, Work};
use channels_core::{Address, Bytes, Parked, ParkedKind, StateAdapter, Timestamp, UserId};
use tokio_util::sync::CancellationToken;

use crate::events::Outlet;
use crate::observe::Meter;
use crate::route::Standing;
use crate::stored::{
    self, Inbound, Outgoing, ParkedWork, Remembered, Saved, StoredLine, Unreadable, decode, encode, space,
};

/// How far the worker is from its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Working,
    /// It finishes what it has begun and starts no turn.
    Draining,
    /// It drops what it is doing and releases the lease.
    HandingOver,
    Ended,
}

pub struct Ledger {
    pub key: ConversationKey,
    pub saved: Saved,
    pub inbox: VecDeque<Inbound>,
    pub outbox: VecDeque<(u64, Arc<Outgoing>)>,
    /// The memory window, once it is loaded. Its last entry has the number `saved.last_memory`.
    pub window: Option<Vec<Remembered>>,
    /// Whose turn it is.
    pub speaker: Option<UserId>,

    pub phase: Phase,
    pub held_until: Timestamp,
    /// Whether the last holder died, until the first turn has accounted for it.
    pub interrupted: bool,
    /// Stops the turn that is running.
    pub active: Option<CancellationToken>,
    /// The inbox is known up to this event.
    pub seen: u64,
    /// The messages after this event, up to `seen`, are left in the store.
    pub(super) left_after: Option<u64>,
    /// Whether those are being fetched.
    pub(super) is_catching_up: bool,
    /// The newest event that the store has reported.
    pub last_event: u64,
    /// Whether someone has said that the inbox grew.
    pub woken: bool,
    /// How often the lease has been renewed since the store last told of new events.
    pub quiet_renewals: u8,
    /// Counts requests to publish the live text again from its start.
    pub replays: u64,

    /// Commits are numbered: those asked for, begun and done.
    pub wanted: u64,
    pub begun: u64,
    pub committed: u64,
    /// The newest transcript line that is durable.
    pub committed_line: u64,
    pub(super) staged: Changes,
    /// The records of the commit that is under way.
    pub(super) committing: Vec<(RecordKey, Option<Record>)>,
    followed: bool,
    pub(super) last_state: Option<Bytes>,
    pub(super) meter: Arc<Meter>,
    pub(super) outlet: Option<Arc<Outlet>>,
    clock: Arc<dyn StateAdapter>,
}

impl Ledger {
    pub(super) fn open(
        work: Work,
        held_until: Timestamp,
        clock: Arc<dyn StateAdapter>,
        meter: Arc<Meter>,
        outlet: Option<Arc<Outlet>>,
    ) -> Result<Self, Unreadable> {
        let saved: Saved = work.state.as_deref().map(decode).transpose()?.unwrap_or_default();
        let outbox = work.outbox.iter().map(|entry| Ok((entry.number, Arc::new(decode(&entry.payload)?))));
        let mut ledger = Self {
            key: work.lease.key,
            inbox: VecDeque::new(),
            outbox: outbox.collect::<Result<_, Unreadable>>()?,
            window: None,
            speaker: None,
            phase: Phase::Working,
            held_until,
            interrupted: work.interrupted,
            active: None,
            seen: 0,
            left_after: None,
            is_catching_up: false,
            last_event: work.last_event,
            woken: false,
            quiet_renewals: 0,
            replays: 0,
            wanted: 0,
            begun: 0,
            committed: 0,
            committed_line: saved.last_line,
            staged: Changes::default(),
            committing: Vec::new(),
            followed: work.followed,
            last_state: work.state,
            saved,
            meter,
            outlet,
            clock,
        };
        ledger.extend_inbox(&work.inbox, work.last_event)?;
        Ok(ledger)
    }

    /// Takes a renewal. A wake-up from another instance may be lost, and a long tool call makes no commit that would
    /// tell of its event, so a holder that has heard nothing for two renewals reads the inbox.
    pub fn renewed(&mut self, until: Timestamp, is_shared: bool) {
        self.held_until = until;
        self.quiet_renewals = (self.quiet_renewals + 1) % 2;
        self.woken |= is_shared && self.quiet_renewals == 0 && self.phase == Phase::Working;
    }

    /// Asks for a commit of all updates so far, and returns its number.
    pub fn want_commit(&mut self) -> u64 {
        self.wanted = self.begun + 1;
        self.wanted
    }

    pub(super) fn begin_commit(&mut self) -> Changes {
        self.begun += 1;
        let mut changes = std::mem::take(&mut self.staged);
        self.committing.clone_from(&changes.records);
        // A conversation that nothing happened in stays empty, so that it can be pruned.
        if self.last_state.is_some() || !self.saved.is_blank() {
            let state = Some(encode(&self.saved));
            if state != self.last_state {
                self.last_state.clone_from(&state);
                changes.state = state;
            }
        }
        // While events wait, one of them may be the mention that had the store follow the conversation.
        let subscribed = self.saved.standing == Standing::Subscribed;
        if (subscribed && !self.followed) || (!subscribed && self.inbox.is_empty() && self.has_whole_inbox()) {
            self.followed = subscribed;
            changes.followed = Some(subscribed);
        }
        changes.seen = self.seen;
        changes
    }

    pub fn person(&self, user: &UserId) -> String {
        person(&self.key, user)
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Whose data it is that is written now.
    pub fn subject(&self) -> Option<UserId> {
        let sender = self.saved.run.as_ref().map(|run| &run.sender.id);
        self.saved.direct_user().or(sender).or(self.speaker.as_ref()).filter(|id| !id.is_empty()).cloned()
    }

    /// The same for an entry, which needs none in a direct conversation: that is one person's as a whole.
    pub(super) fn subject_if_shared(&self) -> Option<UserId> {
        if self.saved.is_direct() { None } else { self.subject() }
    }

    pub(super) fn append(&mut self, log: Log, number: u64, whose: Option<&UserId>, payload: Bytes) {
        let person = whose.map(|user| self.person(user));
        self.staged.append.push((log, Entry { number, person, payload }));
    }

    /// Removes an event from the inbox.
    pub fn consume(&mut self, number: u64) {
        self.inbox.retain(|event| event.number != number);
        self.saved.handling.remove(&number);
        self.staged.remove.push((Log::Inbox, number));
        self.want_commit();
    }

    pub fn queue(&mut self, mut outgoing: Outgoing) {
        outgoing.owner = outgoing.owner.or_else(|| self.subject());
        self.saved.last_send += 1;
        self.append(Log::Outbox, self.saved.last_send, outgoing.owner.as_ref(), encode(&outgoing));
        self.outbox.push_back((self.saved.last_send, Arc::new(outgoing)));
        if self.outbox.len() == 1 {
            self.begin_sending();
        }
    }

    fn begin_sending(&mut self) {
        self.saved.sending =
            self.outbox.front().and_then(|(_, first)| first.resumes.as_deref().cloned()).unwrap_or_default();
    }

    /// Removes the first entry of the outbox.
    pub fn settle(&mut self) -> Option<Arc<Outgoing>> {
        let (number, outgoing) = self.outbox.pop_front()?;
        self.begin_sending();
        self.staged.remove.push((Log::Outbox, number));
        self.note_settled(&outgoing);
        self.want_commit();
        Some(outgoing)
    }

    /// Removes an entry of the outbox that is not to be sent. No send may be under way.
    pub(super) fn unqueue(&mut self, number: u64) {
        let Some(at) = self.outbox.iter().position(|(own, _)| *own == number) else { return };
        self.outbox.remove(at).into_iter().for_each(|(_, outgoing)| self.close_if_delivered(outgoing.turn));
        if at == 0 {
            self.begin_sending();
        }
        self.staged.remove.push((Log::Outbox, number));
    }

    /// Adds a line to the transcript.
    pub fn line(&mut self, turn: &str, item: Item) {
        self.saved.last_line += 1;
        let (whose, line) = (self.subject_if_shared(), StoredLine { turn: turn.to_owned(), item });
        self.append(Log::Transcript, self.saved.last_line, whose.as_ref(), encode(&line));
        self.want_commit();
    }

    /// Writes a record that belongs to this conversation's install.
    pub fn put(&mut self, key: RecordKey, value: Bytes, expires: Option<Timestamp>, person: Option<&UserId>) {
        let person = person.map(|user| self.person(user));
        self.staged.records.push((key, Some(Record { value, expires, owner: Some(owner(&self.key)), person })));
    }

    /// Has the next commit store an event for another conversation.
    pub fn forward(&mut self, event: Incoming) {
        self.staged.forward.push(event);
        self.want_commit();
    }

    pub fn delete(&mut self, key: RecordKey) {
        self.staged.records.push((key, None));
    }

    pub(super) fn uncommitted_record(&self, key: &RecordKey) -> Option<Option<Record>> {
        let mut records = self.committing.iter().chain(&self.staged.records);
        records.rfind(|(written, _)| written == key).map(|(_, record)| record.clone())
    }

    /// Sets work aside with its reason, and returns its id. `retry` is what the conversation gets if it is tried again.
    pub fn park(
        &mut self,
        address: Address,
        kind: ParkedKind,
        reason: &str,
        retry: Vec<Inbound>,
        at: Timestamp,
    ) -> String {
        // Ids sort by time.
        let id = format!("{:012x}{}", at.0, stored::unique());
        tracing::error!(channel = %self.key.channel, thread = %self.key.thread, id, "parked ({kind:?}): {reason}");
        let person = self.saved.direct_user().or(retry.first().and_then(Inbound::user)).cloned();
        self.meter.parked.increment(1);
        let parked = Parked { id: id.clone(), address, kind, reason: reason.to_owned(), at };
        self.emit(&AppEvent::WorkParked(parked.clone()), person.as_ref());
        // What staff were to be shown is erased with the person whom it tells of.
        let about = retry.first().and_then(Inbound::about).map(str::to_owned);
        let person = about.or_else(|| person.map(|user| self.person(&user)));
        let value = encode(&ParkedWork { parked, retry });
        let record = Record { value, expires: None, owner: Some(owner(&self.key)), person };
        self.staged.records.push((RecordKey::new(space::PARKED, &id), Some(record)));
        id
    }
}

/// Names the channel and install that a record belongs to.
pub fn owner(key: &ConversationKey) -> String {
    format!("{}/{}", key.channel, key.install)
}

/// Names a person across the store.
pub fn person(key: &ConversationKey, user: &UserId) -> String {
    person_in(&key.channel, &key.install, user)
}

pub fn person_in(channel: &str, install: &str, user: &str) -> String {
    format!("{channel}/{install}/{user}")
}
