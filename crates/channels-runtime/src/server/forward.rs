//! Events that the runtime makes itself. Whoever claims their conversation handles them.

use channels_core::admin::{AdminError, AdminResult};
use channels_core::state::{Accepted, ConversationKey, Incoming, NewTrace};
use channels_core::{Address, Author};

use super::Shared;
use super::dispatch::Wake;
use crate::LockScope;
use crate::stored::{self, Inbound, Input, Story};

impl Shared {
    /// An event as the store takes it. Its channel may be an install that this instance has not loaded.
    pub fn own_event(&self, to: &Address, author: Author, input: Input, key: String) -> Incoming {
        let locks_room =
            self.agents.iter().any(|agent| agent.id == to.agent && agent.settings.lock_scope == LockScope::Channel);
        let event = Inbound { number: 0, at: self.state.now(), key, thread: to.thread.clone(), author, input };
        let payload = stored::encode(&Story::of(&event));
        Incoming {
            key: stored::key_at(to),
            lock: locks_room.then(|| to.thread.id.room.to_string()),
            // A successor may store it again for as long as it is worth handling.
            dedupe_ttl: self.settings.max_age,
            only_if_followed: false,
            follow: matches!(&event.input, Input::Staff(note) if note.follows()),
            // Nobody would send it again.
            max_pending: usize::MAX,
            lease_for: None,
            person: None,
            trace: Some(NewTrace { rank: self.ranks.next(event.at), message: None, payload }),
            payload: stored::encode(&event),
            dedupe_key: event.key,
        }
    }

    /// Stores such an event, unless its key is known.
    pub async fn enqueue(&self, to: &Address, author: Author, input: Input, key: &str) -> AdminResult<()> {
        let event = self.own_event(to, author, input, key.to_owned());
        let key = event.key.clone();
        let event = Incoming { max_pending: self.settings.max_pending_per_thread, ..event };
        if self.state.accept(vec![event]).await?.contains(&Accepted::Full) {
            return Err(AdminError::Unavailable("its thread has too many messages waiting".to_owned()));
        }
        self.announce(&key);
        Ok(())
    }

    /// Tells whoever holds or will claim a conversation that such an event is stored.
    pub fn announce(&self, key: &ConversationKey) {
        self.wake(key, Wake::Inbox);
    }
}
