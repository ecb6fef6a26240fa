//! Ending a turn that said nothing, in a thread that would go on showing the agent at work.

use channels_core::EventKind;
use channels_core::adapter::Role;
use channels_core::admin::Outcome;
use channels_core::agent::FinishReason;

use super::Presenter;
use crate::Phrase;
use crate::stored::{Body, Inbound, Input};

/// Whether a person waits for what comes of this event.
fn asks(event: &Inbound) -> bool {
    matches!(
        event.input,
        Input::Event(EventKind::Message(_) | EventKind::Command(_) | EventKind::Action(_))
            | Input::Decide { .. }
            | Input::SignedIn(_)
    )
}

impl Presenter<'_> {
    fn needs_answer(&self) -> bool {
        self.scene.conversation.channel.adapter.abilities(&self.scene.thread).needs_answer
    }

    /// Notes what the turn's latest message is.
    pub(super) fn note_role(&mut self, role: Role) {
        if self.needs_answer()
            && let Some(handling) = self.ledger.saved.handling.get_mut(&self.scene.number)
        {
            handling.answered = role != Role::Progress;
        }
    }

    /// Says that there is no answer, if the thread needs one and none is to come.
    pub fn break_silence(&mut self) {
        if !self.needs_answer() {
            return;
        }
        let (scene, saved) = (self.scene, &self.ledger.saved);
        let is_open = saved.handling.get(&scene.number).is_some_and(|handling| !handling.answered)
            && self.ledger.inbox.iter().any(|event| event.number == scene.number && asks(event));
        // A stop has its own confirmation, people answer during a pause, and a run that asked goes on later.
        let more_follows = scene.stage.cancel.is_cancelled()
            || saved.paused.is_some()
            || *scene.stage.outcome.lock() == FinishReason::ToolCalls;
        if is_open && !more_follows {
            let verdict = saved.stories.get(&scene.number).and_then(|story| story.verdict);
            let role = if verdict == Some(Outcome::HandlerFailed) { Role::Error } else { Role::Notice };
            self.post(Body::Markdown(scene.say(Phrase::NoAnswer, &[])), role);
        }
    }
}
