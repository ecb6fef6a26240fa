//! Builds a step's prompt from the memory window.

use std::fmt::Write as _;

use channels_core::File;
use channels_core::agent::{Part, Prompt, PromptMessage, RunInfo};
use channels_core::state::RecordKey;

use super::attempt::SILENCE;
use super::replaced::replaced;
use super::{Runner, media, notes};
use crate::present::Scene;
use crate::stored::{Kept, Place, Remembered, Said, space};

/// The instructions and the note on where the agent is. Nothing in it changes from turn to turn.
pub fn system(scene: &Scene, info: &RunInfo) -> String {
    let (agent, channel) = (scene.conversation.agent(), &scene.conversation.channel);
    let mut system = agent.instructions.as_ref().map(|instructions| instructions(info)).unwrap_or_default();
    if let Some(more) = channel.settings.room_of(&scene.thread).and_then(|room| room.instructions.as_deref()) {
        system.extend([if system.is_empty() { "" } else { "\n\n" }, more]);
    }
    if !agent.settings.thread_context.add_system_message {
        return system;
    }
    let separator = if system.is_empty() { "" } else { "\n\n" };
    let _ = write!(system, "{separator}You are {}", agent.user_name());
    if let Some(handle) = channel.handle() {
        let _ = write!(system, " ({handle})");
    }
    let _ = write!(system, ", chatting on {}. ", channel.adapter.profile().name);
    if scene.thread.is_direct() {
        system += "This is a direct message with one person.";
    } else {
        let _ = write!(
            system,
            "This is a shared room that several people can read. Each of their messages starts with [name (@id)]; \
             do not write such a prefix yourself. If a message needs no answer from you, reply with only {SILENCE}."
        );
    }
    system
}

impl Runner<'_> {
    /// The prompt, and whether it holds any file.
    pub(super) async fn prompt(&self) -> (Prompt, bool) {
        let (conversation, settings) = (&self.scene.conversation, &self.scene.conversation.agent().settings);
        let (window, own_from, fresh_from, files_from, first) = conversation.update(|ledger| {
            ledger.fit_window(settings.last_messages);
            let refused = ledger.window_upto(ledger.saved.files_after);
            (
                ledger.window().to_vec(),
                ledger.before_run(),
                ledger.before_turn(),
                refused,
                ledger.saved.window_after + 1,
            )
        });
        // Only where a message is asked again under its id. Elsewhere, an id may repeat in fetched history.
        let replaced = if conversation.channel.is_tailed() { replaced(&window) } else { Vec::new() };
        let mut notes_at = own_from;
        let mut numbers = conversation.agent().responder.has_tools().then(Vec::new);
        // The newest files get the room.
        let mut room = settings.max_attachment_bytes.saturating_mul(2);
        let (mut messages, mut has_files) = (Vec::with_capacity(window.len() + 1), false);
        for (at, Remembered { said, text, files, .. }) in window.into_iter().enumerate().rev() {
            if said == Said::Erased || replaced.get(at) == Some(&true) {
                notes_at -= usize::from(at < own_from);
                continue;
            }
            numbers.iter_mut().for_each(|numbers| numbers.push(first + at as u64));
            if let Said::Assistant { calls, opaque } = said {
                messages.push(PromptMessage::Assistant { text, calls, opaque });
                continue;
            }
            let mut parts = Vec::from_iter((!text.is_empty() || files.is_empty()).then_some(Part::Text(text)));
            for file in files {
                let part =
                    if at >= files_from { Box::pin(self.file(&file, at >= fresh_from, &mut room)).await } else { None };
                has_files |= part.is_some();
                parts.push(part.unwrap_or_else(|| {
                    Part::Text(media::describe(&file.name, &file.mime_type, "which cannot be shown to you now"))
                }));
            }
            messages.push(match said {
                Said::Tool { call, name, is_error } => PromptMessage::ToolResult { call, name, parts, is_error },
                _ => PromptMessage::User(parts),
            });
        }
        messages.reverse();
        numbers.iter_mut().for_each(|numbers| numbers.reverse());
        // Notes change, so they come after all that a provider may have cached.
        if let Some(notes) = notes::read(self.scene).await {
            numbers.iter_mut().for_each(|numbers| numbers.insert(notes_at.min(messages.len()), 0));
            messages.insert(notes_at.min(messages.len()), PromptMessage::User(vec![Part::Text(notes)]));
        }
        let tools = self.tools.iter().map(|tool| tool.spec.clone()).collect();
        let answers = conversation.read(|ledger| {
            ledger.saved.asked.iter().map(|asked| (asked.interrupt.clone(), asked.answer.clone())).collect()
        });
        let numbers = numbers.unwrap_or_default();
        (Prompt { system: self.system.clone(), messages, tools, run: self.info.clone(), numbers, answers }, has_files)
    }

    async fn file(&self, file: &Kept, is_this_turns: bool, room: &mut u64) -> Option<Part> {
        match &file.place {
            // A URL may have expired since, and a provider that cannot fetch one refuses the whole prompt.
            Place::Url(url) => is_this_turns.then(|| Part::Url { url: url.clone(), mime_type: file.mime_type.clone() }),
            Place::Stored { record, size } => {
                *room = room.checked_sub(*size)?;
                let record = self.scene.conversation.record(&RecordKey::new(space::FILE, record)).await?;
                Some(Part::File(File::new(&file.name, &file.mime_type, record.value)))
            }
        }
    }
}
