use std::time::Duration;

use channels_core::admin::{FateKind, Outcome};
use channels_core::{EventKind, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Inbound, Input, Note, is_default};

const LONGEST_NAME: usize = 64;
const LONGEST_DETAIL: usize = 300;

/// What has become of an event so far: the payload of its trace. There is one for every event, so its keys are short.
/// Its times are milliseconds after `at`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Story {
    pub at: Timestamp,
    #[serde(rename = "k", skip_serializing_if = "is_default")]
    pub kind: FateKind,
    /// Its sender's.
    #[serde(rename = "n", skip_serializing_if = "is_default")]
    pub name: String,
    /// How its turn went, once that is known.
    #[serde(rename = "o", skip_serializing_if = "is_default")]
    pub verdict: Option<Outcome>,
    #[serde(rename = "d", skip_serializing_if = "is_default")]
    pub detail: Option<String>,
    /// Why it or its reply is parked.
    #[serde(rename = "p", skip_serializing_if = "is_default")]
    pub parked: Option<String>,
    #[serde(rename = "j", skip_serializing_if = "is_default")]
    pub joined: Option<u64>,

    #[serde(rename = "b", skip_serializing_if = "is_default")]
    pub started: Option<u64>,
    #[serde(rename = "f", skip_serializing_if = "is_default")]
    pub first_text: Option<u64>,
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    pub ended: Option<u64>,
    #[serde(rename = "s", skip_serializing_if = "is_default")]
    pub sent: Option<u64>,

    /// In and out.
    #[serde(rename = "u", skip_serializing_if = "is_default")]
    pub tokens: (u64, u64),
    #[serde(rename = "m", skip_serializing_if = "is_default")]
    pub model_calls: u32,
    #[serde(rename = "t", skip_serializing_if = "is_default")]
    pub tool_calls: u32,
    #[serde(rename = "a", skip_serializing_if = "is_default")]
    pub send_attempts: u32,
    #[serde(rename = "c", skip_serializing_if = "is_default")]
    pub crashes: u32,

    #[serde(rename = "l", skip_serializing_if = "is_default")]
    pub was_limited: bool,
    /// Whether its turn wrote an answer.
    #[serde(rename = "w", skip_serializing_if = "is_default")]
    pub has_answer: bool,
    /// Whether it has been closed and counted. Only the retry of a parked reply takes it up after that.
    #[serde(rename = "z", skip_serializing_if = "is_default")]
    pub is_closed: bool,
}

/// The start of a text that someone else chose the length of.
pub fn cut(text: &str, most: usize) -> String {
    text[..text.floor_char_boundary(most)].to_owned()
}

impl Story {
    pub fn of(event: &Inbound) -> Self {
        Self { at: event.at, kind: event.kind(), name: cut(&event.author.name, LONGEST_NAME), ..Self::default() }
    }

    /// A time as it keeps one.
    pub fn offset(&self, time: Timestamp) -> Option<u64> {
        Some(time.0.saturating_sub(self.at.0))
    }

    pub fn time(&self, offset: Option<u64>) -> Option<Timestamp> {
        offset.map(|offset| self.at + Duration::from_millis(offset))
    }

    pub fn judge(&mut self, verdict: Outcome, detail: Option<&str>) {
        (self.verdict, self.detail) = (Some(verdict), detail.map(|detail| cut(detail, LONGEST_DETAIL)));
    }

    pub fn park(&mut self, reason: &str) {
        self.parked = Some(cut(reason, LONGEST_DETAIL));
    }

    pub fn show_text(&mut self, now: Timestamp) {
        self.first_text = self.first_text.or(self.offset(now));
    }

    /// Whether someone asked and the agent or a handler set to work.
    pub fn is_turn(&self) -> bool {
        self.model_calls > 0 || self.verdict == Some(Outcome::Answered)
    }

    pub fn outcome(&self) -> Outcome {
        match self.verdict {
            _ if self.parked.is_some() => Outcome::Parked,
            Some(verdict) if self.is_closed => verdict,
            _ if self.ended.is_some() => Outcome::Sending,
            _ if self.started.is_some() => Outcome::Running,
            _ if self.was_limited => Outcome::RateLimited,
            _ => Outcome::Queued,
        }
    }
}

impl Inbound {
    pub fn kind(&self) -> FateKind {
        match &self.input {
            Input::Event(EventKind::Message(_)) => FateKind::Message,
            Input::Event(EventKind::Command(_) | EventKind::Stop) => FateKind::Command,
            Input::Event(EventKind::Action(_)) | Input::Decide { .. } | Input::SignedIn(_) => FateKind::Action,
            Input::Post(_) | Input::Aside(_) => FateKind::Post,
            Input::Wake(_) | Input::Scheduled { .. } => FateKind::Wake,
            Input::Staff(note) => match **note {
                Note::Post { .. } | Note::Reply { .. } => FateKind::Post,
                Note::Decide { .. } => FateKind::Action,
                Note::Release { .. } | Note::Unstaffed { .. } => FateKind::Resume,
                _ => FateKind::Other,
            },
            Input::Pause => FateKind::Pause,
            Input::Resume => FateKind::Resume,
            Input::Resend(_) => FateKind::Retry,
            _ => FateKind::Other,
        }
    }

    /// The platform's id of the message that it is, or that it changes.
    pub fn message_id(&self) -> Option<&str> {
        let id = match &self.input {
            Input::Event(EventKind::Message(message) | EventKind::Edit(message)) => &message.id,
            Input::Event(EventKind::Command(command)) => command.message.as_ref()?,
            Input::Event(EventKind::Delete(deletion)) => &deletion.message,
            _ => return None,
        };
        Some(&**id).filter(|id| !id.is_empty())
    }
}
