//! Traces, activity and people, in their plainest form.

use std::cmp::Reverse;

use channels_core::Timestamp;
use channels_core::state::{ConversationKey, Forget, Holdings, Log, NewTrace, Revision, Trace, TraceFilter, Traces};

use super::tables::{Conversation, Tables, is_live};

impl Conversation {
    /// Starts the trace of the newest event.
    pub fn trace(&mut self, NewTrace { rank, message, payload }: NewTrace, person: Option<String>, stored: Timestamp) {
        let number = self.last_event;
        self.active = self.active.max(Some(rank));
        self.people.extend(person.clone());
        self.traces.insert(number, Trace { number, rank, stored, message, person, flagged: false, payload });
    }

    pub fn revise(&mut self, number: u64, revision: Option<Revision>) {
        match (self.traces.get_mut(&number), revision) {
            (Some(trace), Some(Revision { flagged, payload })) => (trace.flagged, trace.payload) = (flagged, payload),
            _ => drop(self.traces.remove(&number)),
        }
    }

    pub fn forget(&mut self, forget: &Forget) {
        let inbox = &self.logs[Log::Inbox as usize];
        let is_spared = |person: &String| matches!(forget, Forget::Person(other) if other != person);
        self.people
            .retain(|person| is_spared(person) || inbox.values().any(|event| event.person.as_ref() == Some(person)));
        if *forget == Forget::Everything {
            (self.state, self.active) = (None, self.active.filter(|_| !self.traces.is_empty()));
        }
    }
}

impl Tables {
    fn of_channel(&self, channel: &str) -> impl Iterator<Item = (&ConversationKey, &Conversation)> {
        self.conversations.iter().filter(move |(key, _)| key.channel == channel)
    }

    pub fn traces(&self, which: &Traces, before: u64, limit: usize) -> Vec<(ConversationKey, Trace)> {
        let found: Vec<_> = match which {
            Traces::Conversation(key) => {
                let traces = self.conversations.get(key).into_iter().flat_map(|found| found.traces.range(..before));
                traces.rev().map(|(_, trace)| (key, trace)).collect()
            }
            Traces::Channel(channel, filter) => {
                let passes = |trace: &Trace| match filter {
                    TraceFilter::All => true,
                    TraceFilter::Flagged => trace.flagged,
                    TraceFilter::Message(id) => trace.message.as_ref() == Some(id),
                };
                let all =
                    self.of_channel(channel).flat_map(|(key, found)| found.traces.values().map(move |t| (key, t)));
                let mut found: Vec<_> = all.filter(|(_, trace)| trace.rank < before && passes(trace)).collect();
                found.sort_by_key(|(_, trace)| Reverse(trace.rank));
                found
            }
        };
        found.into_iter().take(limit).map(|(key, trace)| (key.clone(), trace.clone())).collect()
    }

    pub fn active(&self, channel: &str, before: u64, limit: usize) -> Vec<(ConversationKey, u64)> {
        let all = self.of_channel(channel).filter_map(|(key, found)| Some((key, found.active?)));
        let mut found: Vec<_> = all.filter(|(_, active)| *active < before).collect();
        found.sort_by_key(|(_, active)| Reverse(*active));
        found.into_iter().take(limit).map(|(key, active)| (key.clone(), active)).collect()
    }

    pub fn holdings(&self, person: &str, now: Timestamp) -> Holdings {
        let conversations = self.conversations.iter().filter(|(_, found)| found.people.contains(person));
        let records =
            self.records.iter().filter(|(_, record)| record.person.as_deref() == Some(person) && is_live(record, now));
        Holdings {
            conversations: conversations.map(|(key, _)| key.clone()).collect(),
            records: records.map(|(key, _)| key.clone()).collect(),
        }
    }

    pub fn prune_traces(&mut self, channel: &str, before: u64) {
        for (_, found) in self.conversations.iter_mut().filter(|(key, _)| key.channel == channel) {
            found.traces.retain(|_, trace| trace.rank >= before);
        }
    }
}
