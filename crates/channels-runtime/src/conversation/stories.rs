//! Keeps track of what becomes of each event.
//!
//! A story is part of the conversation's state from the start of its turn until its reply is delivered, and then goes
//! into the event's trace. So it rides on commits that are made anyway, and survives a crash as far as they do.

use channels_core::admin::{FateKind, Outcome};
use channels_core::state::{Revision, Traces};

use super::{Conversation, Ledger};
use crate::stored::{Inbound, Op, Outgoing, Story, decode, encode};

/// Every commit writes the state, so the stories of a longer queue of replies wait in their traces.
const MOST_KEPT: usize = 8;

impl Ledger {
    /// Adds to an event's story, if that is open.
    pub fn tell(&mut self, number: u64, change: impl FnOnce(&mut Story)) {
        if let Some(story) = self.saved.stories.get_mut(&number) {
            change(story);
        }
    }

    pub fn begin_story(&mut self, event: &Inbound) {
        let was_limited = self.saved.stories.get(&event.number).is_some_and(|story| story.was_limited);
        let story = Story::of(event);
        self.saved.stories.insert(event.number, Story { started: story.offset(self.now()), was_limited, ..story });
    }

    /// Notes that an event waits because of its sender's rate.
    pub fn hold_back(&mut self, number: u64) {
        if let Some(event) = self.inbox.iter().find(|event| event.number == number) {
            self.saved.stories.entry(number).or_insert_with(|| Story::of(event)).was_limited = true;
        }
    }

    /// Notes that a turn has written an answer, which a reader of a transcript sees with the next commit.
    pub fn note_answer(&mut self, number: u64, is_shown: bool) {
        let now = self.now();
        self.tell(number, |story| {
            story.has_answer = true;
            if is_shown {
                story.show_text(now);
                story.sent = story.offset(now);
            }
        });
    }

    /// Ends the turn of these events, which are still in the inbox. The last one's story is the turn's.
    pub fn end_stories(&mut self, numbers: &[u64]) {
        let (Some((last, earlier)), now) = (numbers.split_last(), self.now()) else { return };
        let was_stopped = self.saved.taken.as_ref().is_some_and(|taken| taken.cancelled && taken.events.contains(last));
        let Some(story) = self.saved.stories.get_mut(last).filter(|story| story.ended.is_none()) else { return };
        story.ended = story.offset(now);
        story.verdict = Some(match story.verdict {
            None | Some(Outcome::Silent) if story.has_answer && story.kind != FateKind::Post => Outcome::Answered,
            Some(verdict) => verdict,
            None if was_stopped => Outcome::Stopped,
            None if story.kind == FateKind::Message => Outcome::Declined,
            None => Outcome::Handled,
        });
        if !earlier.is_empty() {
            let turn = story.clone();
            let events = self.inbox.iter().filter(|event| earlier.binary_search(&event.number).is_ok());
            for (number, story) in events.map(|event| (event.number, Story::of(event))).collect::<Vec<_>>() {
                let was_limited = self.saved.stories.remove(&number).is_some_and(|story| story.was_limited);
                let (verdict, joined) = match turn.is_turn() {
                    true => (Some(Outcome::Joined), Some(*last)),
                    false => (turn.verdict, turn.joined),
                };
                let (ended, parked) = (story.offset(now), turn.parked.clone());
                self.close(number, Story { verdict, joined, ended, parked, was_limited, ..story });
            }
        }
        self.emit_usage(*last);
        self.close_if_delivered(*last);
        if self.saved.stories.len() > MOST_KEPT
            && let Some(story) = self.saved.stories.remove(last)
        {
            self.revise(*last, &story);
        }
    }

    /// Takes note of an entry that has left the outbox.
    pub(super) fn note_settled(&mut self, outgoing: &Outgoing) {
        let now = self.now();
        self.tell(outgoing.turn, |story| {
            if matches!(outgoing.op, Op::Write(_)) && story.parked.is_none() {
                story.sent = story.offset(now);
            }
        });
        self.close_if_delivered(outgoing.turn);
    }

    /// Takes back that a turn's reply was delivered. Its story has to be recalled first.
    pub fn note_undelivered(&mut self, number: u64, reason: &str) {
        self.tell(number, |story| {
            story.park(reason);
            story.sent = None;
        });
        self.close_if_delivered(number);
    }

    pub(super) fn close_if_delivered(&mut self, number: u64) {
        let has_ended = self.saved.stories.get(&number).is_some_and(|story| story.ended.is_some());
        if has_ended
            && self.outbox.iter().all(|(_, outgoing)| outgoing.turn != number)
            && let Some(story) = self.saved.stories.remove(&number)
        {
            self.close(number, story);
        }
    }

    fn close(&mut self, number: u64, mut story: Story) {
        if !std::mem::replace(&mut story.is_closed, true) {
            self.meter.closed(&story, self.now());
        }
        self.revise(number, &story);
    }

    fn revise(&mut self, number: u64, story: &Story) {
        let revision = Revision { flagged: story.outcome().is_unanswered(), payload: encode(story) };
        self.staged.traces.push((number, Some(revision)));
    }
}

impl Conversation {
    /// Like [`Ledger::tell`]. Nobody waits for a story, so it wakes nobody.
    pub fn tell(&self, number: u64, change: impl FnOnce(&mut Story)) {
        self.ledger.lock().tell(number, change);
    }

    /// Brings back the story of a send that was parked, or that has waited in a long queue.
    pub async fn recall_story(&self, number: u64) {
        if number == 0 || self.read(|ledger| ledger.saved.stories.contains_key(&number)) {
            return;
        }
        // Its latest revision may not be stored yet.
        if self.wait_until(|ledger| ledger.committed >= ledger.wanted).await.is_err() {
            return;
        }
        let own = || self.shared.state.traces(Traces::Conversation(self.key().clone()), number + 1, 1);
        let trace = self.patiently(own).await.pop().filter(|(_, trace)| trace.number == number);
        if let Some(Ok(story @ Story { ended: Some(_), .. })) = trace.map(|(_, trace)| decode(&trace.payload)) {
            self.ledger.lock().saved.stories.insert(number, Story { parked: None, ..story });
        }
    }
}
