//! The rules of a store, in their plainest form. Other stores are tested against this.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::time::Duration;

use channels_core::state::{
    Accepted, Changes, Claimed, Committed, ConversationKey, Entry, Incoming, Lease, Log, Record, RecordKey, Span,
    StateError, StateResult, Trace, Work,
};
use channels_core::{Bytes, InstallId, Timestamp};

const IDLE: Duration = Duration::from_secs(3600);

#[derive(Debug, Default)]
pub struct Conversation {
    pub state: Option<Bytes>,
    pub followed: bool,
    pub lock: Option<String>,
    /// While it is leased, when the lease runs out.
    pub due: Option<Timestamp>,
    /// Orders conversations that fall due in the same millisecond.
    pub ticket: u64,
    /// The lease that works.
    pub lease: Option<u64>,
    pub unreleased: bool,
    pub released_at: Timestamp,
    pub last_event: u64,
    pub logs: [BTreeMap<u64, Entry>; 4],
    pub traces: BTreeMap<u64, Trace>,
    pub active: Option<u64>,
    pub people: BTreeSet<String>,
}

impl Conversation {
    pub fn log(&self, log: Log) -> &BTreeMap<u64, Entry> {
        &self.logs[log as usize]
    }

    fn has_event_after(&self, seen: u64) -> bool {
        self.log(Log::Inbox).last_key_value().is_some_and(|(number, _)| *number > seen)
    }

    fn is_held(&self, now: Timestamp) -> bool {
        self.lease.is_some() && self.due > Some(now)
    }

    fn is_vacant(&self) -> bool {
        let is_empty = self.logs.iter().all(BTreeMap::is_empty) && self.traces.is_empty();
        self.state.is_none() && self.due.is_none() && !self.followed && is_empty
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tables {
    pub conversations: BTreeMap<ConversationKey, Conversation>,
    pub dedupe: HashMap<(String, InstallId, String), Timestamp>,
    pub records: BTreeMap<RecordKey, Record>,
    pub counter: u64,
}

pub fn is_live(record: &Record, now: Timestamp) -> bool {
    record.expires.is_none_or(|expires| expires > now)
}

impl Tables {
    pub fn accept(&mut self, event: Incoming, now: Timestamp) -> Accepted {
        let dedupe_key = (event.key.channel.clone(), event.key.install.clone(), event.dedupe_key);
        if self.dedupe.get(&dedupe_key).is_some_and(|expires| *expires > now) {
            return Accepted::Duplicate;
        }
        let known = self.conversations.get(&event.key);
        if event.only_if_followed && !known.is_some_and(|known| known.followed) {
            return Accepted::NotFollowed;
        }
        if known.map_or(0, |known| known.log(Log::Inbox).len()) >= event.max_pending {
            return Accepted::Full;
        }
        self.dedupe.insert(dedupe_key, now + event.dedupe_ttl);
        let conversation = self.conversations.entry(event.key.clone()).or_default();
        conversation.followed |= event.follow;
        conversation.last_event += 1;
        if let Some(trace) = event.trace {
            conversation.trace(trace, event.person.clone(), now);
        }
        let entry = Entry { number: conversation.last_event, person: event.person, payload: event.payload };
        conversation.logs[Log::Inbox as usize].insert(entry.number, entry);
        if conversation.lease.is_none() {
            conversation.lock = event.lock;
            if conversation.due.is_none_or(|due| due > now) {
                self.counter += 1;
                (conversation.due, conversation.ticket) = (Some(now), self.counter);
            }
        }
        let work = event.lease_for.and_then(|ttl| self.lease(&event.key, ttl, now));
        work.map_or(Accepted::Stored, |work| Accepted::Leased(Box::new(work)))
    }

    /// Leases a conversation if it is due and its lock is free.
    pub fn lease(&mut self, key: &ConversationKey, ttl: Duration, now: Timestamp) -> Option<Work> {
        let lock = self.conversations.get(key).filter(|found| found.due.is_some_and(|due| due <= now))?.lock.clone();
        if lock.is_some() {
            let holder = self.conversations.iter_mut().find(|(other, found)| {
                found.lease.is_some()
                    && (&other.channel, &other.install, &found.lock) == (&key.channel, &key.install, &lock)
            });
            match holder {
                Some((_, holder)) if holder.is_held(now) => return None,
                Some((_, holder)) => holder.lease = None,
                None => {}
            }
        }
        self.counter += 1;
        let conversation = self.conversations.get_mut(key)?;
        (conversation.lease, conversation.due) = (Some(self.counter), Some(now + ttl));
        Some(Work {
            lease: Lease { key: key.clone(), number: self.counter },
            interrupted: std::mem::replace(&mut conversation.unreleased, true),
            followed: conversation.followed,
            state: conversation.state.clone(),
            inbox: conversation.log(Log::Inbox).values().take(Work::INBOX_PAGE).cloned().collect(),
            last_event: conversation.last_event,
            outbox: conversation.log(Log::Outbox).values().cloned().collect(),
        })
    }

    fn due_times(&self, channels: &[String]) -> impl Iterator<Item = (Timestamp, u64, &ConversationKey)> {
        let here = self.conversations.iter().filter(|(key, _)| channels.contains(&key.channel));
        here.filter_map(|(key, conversation)| Some((conversation.due?, conversation.ticket, key)))
    }

    pub fn claim(&mut self, channels: &[String], limit: usize, ttl: Duration, now: Timestamp) -> Claimed {
        let due = self.due_times(channels).filter(|(due, ..)| *due <= now);
        let mut due: Vec<_> = due.map(|(due, ticket, key)| (due, ticket, key.clone())).collect();
        due.sort();
        let work = due.iter().filter_map(|(.., key)| self.lease(key, ttl, now)).take(limit).collect();
        Claimed { work, next_due: self.due_times(channels).map(|(due, ..)| due).filter(|due| *due > now).min() }
    }

    fn held(&mut self, lease: &Lease) -> StateResult<&mut Conversation> {
        let conversation = self.conversations.get_mut(&lease.key);
        conversation.filter(|found| found.lease == Some(lease.number)).ok_or(StateError::LeaseLost)
    }

    pub fn renew(&mut self, lease: &Lease, until: Timestamp) -> bool {
        self.held(lease).map(|conversation| conversation.due = Some(until)).is_ok()
    }

    pub fn commit(&mut self, lease: &Lease, changes: Changes, now: Timestamp) -> StateResult<Committed> {
        let conversation = self.held(lease)?;
        for (log, entry) in &changes.append {
            assert!(*log != Log::Inbox, "only the store appends to the inbox");
            assert!((1..=i64::MAX as u64).contains(&entry.number), "entries are numbered from 1 to i64::MAX");
        }
        conversation.state = changes.state.or(conversation.state.take());
        if let Some(followed) = changes.followed.filter(|&set| set || !conversation.has_event_after(changes.seen)) {
            conversation.followed = followed;
        }
        for (log, entry) in changes.append {
            conversation.logs[log as usize].insert(entry.number, entry);
        }
        for (log, number) in changes.remove {
            conversation.logs[log as usize].remove(&number);
        }
        for (number, revision) in changes.traces {
            conversation.revise(number, revision);
        }
        conversation.people.extend(changes.people);
        if let Some(forget) = &changes.forget {
            conversation.forget(forget);
        }
        for (key, record) in changes.records {
            self.set(key, record);
        }
        for event in changes.forward {
            self.accept(Incoming { lease_for: None, ..event }, now);
        }
        let conversation = self.held(lease)?;
        let release = changes.release.filter(|_| !conversation.has_event_after(changes.seen));
        if let Some(release) = release {
            (conversation.lease, conversation.unreleased) = (None, false);
            (conversation.due, conversation.released_at) = (release.due, now);
        }
        Ok(Committed { released: release.is_some(), last_event: conversation.last_event })
    }

    pub fn read(&self, key: &ConversationKey, log: Log, span: Span) -> Vec<Entry> {
        let Some(log) = self.conversations.get(key).map(|found| found.log(log)) else { return Vec::new() };
        let entry = |(_, entry): (&u64, &Entry)| entry.clone();
        match span {
            Span::After { number, limit } => {
                log.range((Bound::Excluded(number), Bound::Unbounded)).take(limit).map(entry).collect()
            }
            Span::Before { number, limit } => {
                let mut entries: Vec<_> = log.range(..number).rev().take(limit).map(entry).collect();
                entries.reverse();
                entries
            }
        }
    }

    pub fn state(&self, key: &ConversationKey) -> Option<Bytes> {
        self.conversations.get(key)?.state.clone()
    }

    pub fn get(&self, key: &RecordKey, now: Timestamp) -> Option<&Record> {
        self.records.get(key).filter(|record| is_live(record, now))
    }

    pub fn set(&mut self, key: RecordKey, record: Option<Record>) {
        match record {
            Some(record) => self.records.insert(key, record),
            None => self.records.remove(&key),
        };
    }

    pub fn list(&self, space: &str, after: Option<&str>, limit: usize, now: Timestamp) -> Vec<(String, Record)> {
        let from = self.records.range(RecordKey::new(space, after.unwrap_or_default())..);
        from.take_while(|(key, _)| key.space == space)
            .filter(|(key, record)| Some(&*key.name) != after && is_live(record, now))
            .take(limit)
            .map(|(key, record)| (key.name.clone(), record.clone()))
            .collect()
    }

    pub fn prune(&mut self, now: Timestamp) {
        self.dedupe.retain(|_, expires| *expires > now);
        self.records.retain(|_, record| is_live(record, now));
        self.conversations.retain(|_, found| !found.is_vacant() || now.since(found.released_at) < IDLE);
    }

    pub fn restart(&mut self) {
        self.records.retain(|key, _| key.space != RecordKey::LEASES);
        for conversation in self.conversations.values_mut().filter(|found| found.unreleased) {
            (conversation.lease, conversation.due) = (None, Some(Timestamp(0)));
        }
    }

    pub fn keys(&self) -> Vec<ConversationKey> {
        self.conversations.keys().cloned().collect()
    }

    pub fn record_keys(&self) -> Vec<RecordKey> {
        self.records.keys().cloned().collect()
    }

    pub fn is_idle(&self, now: Timestamp) -> bool {
        self.conversations.values().all(|found| !found.unreleased && found.due.is_none_or(|due| due > now))
    }
}
