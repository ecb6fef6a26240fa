//! The memory window: loading it, adding to it and moving it forward.

use channels_core::state::{ConversationKey, Log, RecordKey, Span};
use channels_core::{ThreadId, Timestamp};

use super::{Conversation, Ledger};
use crate::stored::{Place, Remembered, Said, Saved, conversation_key, decode, encode, scoped, space};

impl Conversation {
    /// Reads the window, unless this worker has it. Nothing before the window is ever read.
    pub async fn load_memory(&self) {
        let bounds = |ledger: &Ledger| (ledger.saved.window_after, ledger.saved.last_memory);
        let Some((after, last)) = self.read(|ledger| ledger.window.is_none().then(|| bounds(ledger))) else { return };
        let window = self.read_window(self.key(), after, last).await;
        self.update(|ledger| {
            ledger.window.get_or_insert(window);
        });
    }

    async fn read_window(&self, key: &ConversationKey, after: u64, last: u64) -> Vec<Remembered> {
        if after >= last {
            return Vec::new();
        }
        let span = Span::After { number: after, limit: usize::try_from(last - after).unwrap_or(usize::MAX) };
        let entries = self.patiently(|| self.shared.state.read(key, Log::Memory, span)).await;
        let read = |payload: &[u8]| {
            decode(payload).unwrap_or_else(|error| {
                tracing::error!(channel = %self.channel.id, "an entry of memory is left out: {error}");
                Remembered::remark("[An earlier message could not be read.]")
            })
        };
        let mut entries = entries.iter().peekable();
        let at = |number| match entries.next_if(|entry| entry.number == number) {
            Some(entry) => read(&entry.payload),
            None => Remembered::new(Said::Erased, ""),
        };
        (after + 1..=last).map(at).collect()
    }

    /// Starts a conversation that has no memory yet with the window of the one that it continues.
    pub async fn inherit_memory(&self, earlier: &ThreadId) {
        let key = conversation_key(&self.channel.id, earlier);
        let is_new = |ledger: &Ledger| ledger.saved.last_memory == 0 && ledger.saved.identity.is_none();
        if !self.agent().settings.memory || key.install != self.key().install || !self.read(is_new) {
            return;
        }
        let Some(Ok(saved)) = self.patiently(|| self.shared.state.state(&key)).await.as_deref().map(decode::<Saved>)
        else {
            return;
        };
        // A run that is under way there may have a call with no result yet.
        let last = saved.run.filter(|run| !run.calls.is_empty()).map_or(saved.last_memory, |run| run.memory_after);
        let window = self.read_window(&key, saved.window_after, last).await;
        self.update(|ledger| {
            // An urgent event may have done the same meanwhile.
            if is_new(ledger) {
                window.into_iter().filter(|entry| entry.said != Said::Erased).for_each(|entry| ledger.remember(entry));
            }
        });
    }
}

impl Ledger {
    pub fn window(&self) -> &[Remembered] {
        self.window.as_deref().unwrap_or_default()
    }

    /// The window must be loaded.
    pub fn remember(&mut self, mut entry: Remembered) {
        // One that is inherited or taken up again stays whose it was.
        if entry.at == Timestamp::default() {
            (entry.at, entry.owner) = (self.now(), self.subject_if_shared().filter(|_| entry.whose().is_none()));
        }
        if let Some(other) = entry.whose().filter(|whose| Some(*whose) != self.speaker.as_ref()) {
            self.staged.people.push(self.person(other));
        }
        self.saved.last_memory += 1;
        self.append(Log::Memory, self.saved.last_memory, entry.whose(), encode(&entry));
        // A window lasts as long as its turn, and most turns add two entries, so it gets no room to spare.
        let window = self.window.get_or_insert_default();
        window.reserve_exact(1);
        window.push(entry);
    }

    /// Remembers what is no part of the run's own steps, once that cannot part a call from its result.
    pub fn remember_aside(&mut self, entry: Remembered) {
        match &mut self.saved.run {
            Some(run) => run.deferred.push(entry),
            None => self.remember(entry),
        }
    }

    /// How many entries of the window have this number or a lower one.
    pub fn window_upto(&self, number: u64) -> usize {
        let later = self.saved.last_memory.saturating_sub(number);
        self.window().len().saturating_sub(usize::try_from(later).unwrap_or(usize::MAX))
    }

    /// How many entries of the window came before the current run.
    pub fn before_run(&self) -> usize {
        self.window_upto(self.saved.run.as_ref().map_or(u64::MAX, |run| run.memory_after))
    }

    /// How many came before the current turn, whose handler may post and fetch history ahead of its run.
    pub fn before_turn(&self) -> usize {
        self.window_upto(self.saved.taken.as_ref().map_or(u64::MAX, |taken| taken.memory_after))
    }

    /// Leaves at most `most` entries before the current run, and says if any went. The window moves forward by half
    /// once it overflows, so that a prompt's start stays the same for many turns.
    pub fn fit_window(&mut self, most: usize) -> bool {
        let earlier = &self.window()[..self.before_run()];
        if earlier.len() <= most {
            return false;
        }
        let (least, half) = (earlier.len() - most, earlier.len() - most.div_ceil(2));
        // Only a turn that is too long to keep whole is cut, and never between a call and its result.
        let cut = (half..earlier.len())
            .chain((least..half).rev())
            .find(|at| earlier[*at].starts_turn())
            .or_else(|| (half..earlier.len()).find(|at| !earlier[*at].is_result()))
            .unwrap_or(earlier.len());
        self.move_window(cut);
        true
    }

    /// Nothing before the window is read again, so its files go. Inherited ones belong to another conversation.
    fn move_window(&mut self, by: usize) -> Vec<Remembered> {
        let window = self.window.get_or_insert_default();
        let gone: Vec<_> = window.drain(..by).collect();
        self.saved.window_after = self.saved.last_memory - window.len() as u64;
        for file in gone.iter().flat_map(|entry| &entry.files) {
            if let Place::Stored { record, .. } = &file.place
                && record.starts_with(&scoped(&self.key, ""))
            {
                self.delete(RecordKey::new(space::FILE, record));
            }
        }
        gone
    }

    /// Removes the window and all of the current turn from the store, and returns the window.
    pub fn erase_window(&mut self) -> Vec<Remembered> {
        let turn_after = self.saved.taken.as_ref().map_or(u64::MAX, |taken| taken.memory_after);
        let numbers = self.saved.window_after.min(turn_after) + 1..=self.saved.last_memory;
        self.staged.remove.extend(numbers.map(|number| (Log::Memory, number)));
        self.move_window(self.window().len())
    }
}
