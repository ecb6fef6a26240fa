//! The latest events of a channel that were not stored. They are kept in memory, since chatter must write nothing.

use std::collections::VecDeque;

use channels_core::admin::Outcome;
use channels_core::state::{ConversationKey, Trace};
use parking_lot::Mutex;

use crate::conversation::person;
use crate::stored::{Inbound, Story, encode};

const MOST: usize = 256;
/// An event with longer ids is only counted.
const LONGEST_IDS: usize = 1024;

#[derive(Default)]
pub struct Dropped(Mutex<VecDeque<(ConversationKey, Trace)>>);

impl Dropped {
    /// Keeps the trace that the event would have had, under the number 0.
    pub fn push(&self, key: ConversationKey, rank: u64, event: &Inbound, why: Outcome) {
        let message = event.message_id();
        if key.install.len() + key.thread.len() + event.author.id.len() + message.map_or(0, str::len) > LONGEST_IDS {
            return;
        }
        let story = Story { verdict: Some(why), is_closed: true, ..Story::of(event) };
        let trace = Trace {
            number: 0,
            rank,
            stored: event.at,
            message: message.map(str::to_owned),
            person: event.user().map(|user| person(&key, user)),
            flagged: true,
            // Without the room that a payload is given to grow in.
            payload: encode(&story).to_vec().into(),
        };
        let mut events = self.0.lock();
        if events.len() == MOST {
            events.pop_front();
        }
        events.push_back((key, trace));
    }

    pub fn find(&self, wanted: impl Fn(&ConversationKey, &Trace) -> bool) -> Vec<(ConversationKey, Trace)> {
        self.0.lock().iter().filter(|(key, trace)| wanted(key, trace)).cloned().collect()
    }

    pub fn forget(&self, person: &str) {
        self.0.lock().retain(|(_, trace)| trace.person.as_deref() != Some(person));
    }
}
