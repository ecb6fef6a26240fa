//! How much of the inbox is in memory.
//!
//! Messages that pile up behind a running turn are only looked at, in case one is a stop, and stay in the store until
//! they can be handled. So a flood during a model's outage costs no memory.

use channels_core::state::{Entry, Work};

use super::{Conversation, Ledger};
use crate::route::is_bare_stop;
use crate::stored::{Inbound, Unreadable, decode};

/// The running turn's message and the one after it.
const KEPT: usize = 2;

impl Ledger {
    /// Takes a page of the inbox that was read when the newest event was `newest` or later.
    pub(super) fn extend_inbox(&mut self, page: &[Entry], newest: u64) -> Result<(), Unreadable> {
        if self.inbox.is_empty() {
            // Most conversations only ever hold one.
            self.inbox.reserve_exact(page.len());
        }
        for entry in page {
            let event = Inbound { number: entry.number, ..decode(&entry.payload)? };
            let can_wait = event.message().is_some_and(|message| !is_bare_stop(message));
            let piles_up = self.active.is_some() && !self.is_catching_up && self.inbox.len() >= KEPT;
            if self.left_after.is_some() || (can_wait && piles_up) {
                self.left_after.get_or_insert(self.seen);
                self.is_catching_up |= !can_wait;
            } else {
                self.inbox.push_back(event);
            }
            self.seen = entry.number;
        }
        if page.len() < Work::INBOX_PAGE {
            self.seen = self.seen.max(newest);
            self.is_catching_up &= self.left_after.is_some();
        } else {
            self.woken = true;
        }
        Ok(())
    }

    /// Whether to read on from `seen`. No read may be under way.
    pub(super) fn has_to_read(&mut self) -> bool {
        if let Some(after) = self.left_after.take_if(|_| self.is_catching_up || self.active.is_none()) {
            (self.seen, self.is_catching_up, self.woken) = (after, true, true);
        }
        std::mem::take(&mut self.woken) || self.last_event > self.seen
    }

    pub(super) fn has_whole_inbox(&self) -> bool {
        self.left_after.is_none() && !self.is_catching_up
    }
}

impl Conversation {
    /// Fetches the messages that were left in the store.
    pub async fn load_inbox(&self) {
        if !self.read(Ledger::has_whole_inbox) {
            self.update(|ledger| ledger.is_catching_up |= ledger.left_after.is_some());
            let _ = self.wait_until(|ledger| !ledger.is_catching_up).await;
        }
    }
}
