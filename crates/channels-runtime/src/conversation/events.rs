//! Telling the application what happens in a conversation.

use channels_core::UserId;
use channels_core::admin::{AppEvent, TurnUsage};
use channels_core::agent::Usage;

use super::Ledger;
use crate::stored::{conversation_id, encode};

impl Ledger {
    /// Stores an event with the next commit, if the application wants it. It is erased with `person`'s data.
    pub fn emit(&mut self, event: &AppEvent, person: Option<&UserId>) {
        if let Some(queued) = self.outlet.as_ref().and_then(|outlet| outlet.queued(event, self.now())) {
            self.put(queued.key(), encode(&queued), None, person);
        }
    }

    /// Tells what the turn of this event has used.
    pub(super) fn emit_usage(&mut self, number: u64) {
        let story = self.outlet.as_ref().and_then(|_| self.saved.stories.get(&number));
        let Some(story) = story.filter(|story| story.model_calls > 0) else { return };
        let id = conversation_id(&self.key);
        let usage = TurnUsage {
            agent: id.agent,
            channel: id.channel,
            install: id.install,
            tokens: Usage { input: story.tokens.0, output: story.tokens.1 },
            model_calls: story.model_calls.into(),
            tool_calls: story.tool_calls.into(),
        };
        self.emit(&AppEvent::UsageRecorded(usage), None);
    }

    /// Has the events of the commit that has just ended sent.
    pub(super) fn send_events(&self) {
        if let Some(outlet) = &self.outlet
            && self.committing.iter().any(|(key, _)| key.space == crate::events::SPACE)
        {
            outlet.wake();
        }
    }
}
