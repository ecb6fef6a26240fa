//! Export and import, in their plainest form.

use channels_core::Timestamp;
use channels_core::state::{self, Dedupe, Item, Log, StateError, StateResult};

use super::tables::{Conversation, Tables, is_live};

impl Tables {
    pub fn export(&self, now: Timestamp) -> Vec<Item> {
        let mut items = Vec::new();
        for (key, found) in &self.conversations {
            items.push(Item::Conversation(state::Conversation {
                key: key.clone(),
                state: found.state.clone(),
                followed: found.followed,
                lock: found.lock.clone(),
                due: if found.unreleased { Some(Timestamp(0)) } else { found.due },
                interrupted: found.unreleased,
                last_event: found.last_event,
                active: found.active,
            }));
            for log in [Log::Inbox, Log::Memory, Log::Outbox, Log::Transcript] {
                items.extend(found.log(log).values().map(|entry| Item::Entry(key.clone(), log, entry.clone())));
            }
            items.extend(found.traces.values().map(|trace| Item::Trace(key.clone(), trace.clone())));
            items.extend(found.people.iter().map(|person| Item::Person(key.clone(), person.clone())));
        }
        for ((channel, install, key), expires) in self.dedupe.clone() {
            items.extend((expires > now).then_some(Item::Dedupe(Dedupe { channel, install, key, expires })));
        }
        let records = self.records.iter().filter(|(_, record)| is_live(record, now));
        items.extend(records.map(|(key, record)| Item::Record(key.clone(), record.clone())));
        items
    }

    pub fn import(&mut self, items: Vec<Item>, now: Timestamp) -> StateResult<()> {
        let orphan = || StateError::Unavailable("an item came before its conversation".into());
        for item in items {
            match item {
                Item::Conversation(new) => {
                    self.conversations.entry(new.key).or_insert(Conversation {
                        state: new.state,
                        followed: new.followed,
                        lock: new.lock,
                        due: if new.interrupted { Some(Timestamp(0)) } else { new.due },
                        unreleased: new.interrupted,
                        released_at: now,
                        last_event: new.last_event,
                        active: new.active,
                        ..Conversation::default()
                    });
                }
                Item::Entry(key, log, entry) => {
                    self.conversations.get_mut(&key).ok_or_else(orphan)?.logs[log as usize].insert(entry.number, entry);
                }
                Item::Trace(key, trace) => {
                    self.conversations.get_mut(&key).ok_or_else(orphan)?.traces.insert(trace.number, trace);
                }
                Item::Person(key, person) => {
                    self.conversations.get_mut(&key).ok_or_else(orphan)?.people.insert(person);
                }
                Item::Dedupe(Dedupe { channel, install, key, expires }) => {
                    self.dedupe.insert((channel, install, key), expires);
                }
                Item::Record(key, record) => self.set(key, Some(record)),
            }
        }
        Ok(())
    }
}
