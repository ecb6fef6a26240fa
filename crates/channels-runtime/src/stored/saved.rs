use std::collections::{BTreeMap, BTreeSet};

use channels_core::adapter::SendKey;
use channels_core::agent::{Answer, Interrupt, ToolCall};
use channels_core::{Address, Author, PendingApproval, ThreadRef, Timestamp, UserId};
use serde::{Deserialize, Serialize};

use super::{HandedOver, Held, Inbound, Remembered, Sending, Story, Stray, is_default};
use crate::route::{Route, Standing};

/// A conversation's state: all that a successor needs besides the logs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    #[serde(skip_serializing_if = "is_default")]
    pub identity: Option<Identity>,
    #[serde(skip_serializing_if = "is_default")]
    pub standing: Standing,
    /// The event that paused the conversation.
    #[serde(skip_serializing_if = "is_default")]
    pub paused: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub handed_over: Option<Box<HandedOver>>,
    /// The id of the hand-over whose thread in the staff room this is.
    #[serde(skip_serializing_if = "is_default")]
    pub desk: Option<String>,
    /// Whether the thread's earlier messages have been fetched, or are not wanted.
    #[serde(skip_serializing_if = "is_default")]
    pub has_history: bool,
    /// How many turns in a row bots have started.
    #[serde(skip_serializing_if = "is_default")]
    pub bot_turns: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub latest: Option<Latest>,

    /// The number of the newest entry of memory.
    pub last_memory: u64,
    /// The window is the entries after this one.
    #[serde(skip_serializing_if = "is_default")]
    pub window_after: u64,
    /// The model refused files up to this entry, so they are only described.
    #[serde(skip_serializing_if = "is_default")]
    pub files_after: u64,
    pub last_send: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub last_line: u64,

    #[serde(skip_serializing_if = "is_default")]
    pub taken: Option<Taken>,
    /// The last event of the batch that is being worked through, and whether it goes to `on_mention`.
    #[serde(skip_serializing_if = "is_default")]
    pub batch: Option<(u64, bool)>,
    /// Each person's messages before their stop, which are kept only as context.
    #[serde(skip_serializing_if = "is_default")]
    pub stopped: BTreeMap<UserId, u64>,
    /// How far the handler of each unconsumed event has got.
    #[serde(skip_serializing_if = "is_default")]
    pub handling: BTreeMap<u64, Handling>,
    /// How often the process has died during the current turn.
    #[serde(skip_serializing_if = "is_default")]
    pub crashes: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub run: Option<Run>,
    #[serde(skip_serializing_if = "is_default")]
    pub preview: Option<Stray>,
    #[serde(skip_serializing_if = "is_default")]
    pub sending: Sending,
    #[serde(skip_serializing_if = "is_default")]
    pub held: Held,
    #[serde(skip_serializing_if = "is_default")]
    pub waiting: Vec<Waiting>,
    #[serde(skip_serializing_if = "is_default")]
    pub suspended: Vec<Suspended>,
    /// The interrupts of the last step, until the next has finished.
    #[serde(skip_serializing_if = "is_default")]
    pub asked: Vec<Asked>,
    /// Where memory is not kept: the turn so far of each step that has a call waiting.
    #[serde(skip_serializing_if = "is_default")]
    pub shelved: BTreeMap<u64, Vec<Remembered>>,
    /// The stories of the events that are held back, running or being answered, by number.
    #[serde(skip_serializing_if = "is_default")]
    pub stories: BTreeMap<u64, Story>,
    /// Whether the erasure that is under way takes everything.
    #[serde(skip_serializing_if = "is_default")]
    pub is_clearing: bool,
}

/// What the latest events told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Latest {
    pub at: Timestamp,
    /// How to reach the thread.
    pub thread: ThreadRef,
    /// Who last did something in it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub author: Option<Author>,
}

impl Saved {
    pub fn is_muted(&self) -> bool {
        self.standing == Standing::Muted
    }

    pub fn is_direct(&self) -> bool {
        self.latest.as_ref().is_some_and(|latest| latest.thread.is_direct())
    }

    /// The person whose direct conversation it is.
    pub fn direct_user(&self) -> Option<&UserId> {
        Some(&self.latest.as_ref().filter(|_| self.is_direct())?.author.as_ref()?.id)
    }

    pub fn note_latest(&mut self, event: &Inbound) {
        let author = event.writer().map(|author| Author::new(author.id.clone(), author.name.clone()));
        let at = self.latest.as_ref().map_or(event.at, |latest| latest.at.max(event.at));
        match &mut self.latest {
            // The application may know less of the route than the platform.
            Some(latest) if author.is_none() => latest.at = at,
            latest => *latest = Some(Latest { at, thread: event.thread.clone(), author }),
        }
    }

    /// Whether nothing has happened that is worth keeping.
    pub fn is_blank(&mut self) -> bool {
        let latest = self.latest.take();
        let is_blank = *self == Self::default();
        self.latest = latest;
        is_blank
    }

    /// Whether a call of this step waits for a decision or an answer.
    pub fn waits_on(&self, step: u64) -> bool {
        self.waiting.iter().any(|call| call.step == step) || self.suspended.iter().any(|call| call.step == step)
    }

    /// Drops the shelved turns that no call needs any more.
    pub fn tidy_shelf(&mut self) {
        let mut shelved = std::mem::take(&mut self.shelved);
        shelved.retain(|step, _| self.waits_on(*step));
        self.shelved = shelved;
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub thread_id: String,
    pub resource_id: String,
    /// Whether a resolver chose a resource id other than the first sender's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_resolved: bool,
    /// Whether the application woke the agent here before anyone wrote, so that the owner is not known yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_provisional: bool,
}

/// The events of the current turn, so that the same turn is taken after a crash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    pub events: Vec<u64>,
    pub route: Option<Route>,
    /// What the turn adds to memory is the entries after this one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub memory_after: u64,
    /// Whether it has been stopped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cancelled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Handling {
    /// The ordinals of the handler's own changes that are stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes: BTreeSet<u32>,
    /// Whether its default has done its work.
    pub done: bool,
    /// Whether its latest message is more than progress. Kept only where the thread needs an answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answered: bool,
    /// The words of each of the turn's voice notes, or `None` for one that could not be transcribed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub heard: Vec<Option<String>>,
}

/// A run between two steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// The number of the event that started it.
    pub event: u64,
    /// Whose rights it has.
    pub sender: Author,
    /// Its own memory is the entries after this one.
    pub memory_after: u64,
    pub steps: u32,
    /// Whether a step that may not be repeated has begun.
    pub stepping: bool,
    /// Text of finished steps that only a preview shows.
    pub unsent: String,
    /// The calls that have no result yet.
    pub calls: Vec<PendingCall>,
    /// Names the step that made them.
    pub step: u64,
    /// What was posted meanwhile. It is remembered when the run ends, so that it parts no call from its result.
    pub deferred: Vec<Remembered>,
    /// The responder's own calls that show as running.
    #[serde(skip_serializing_if = "is_default")]
    pub own_calls: Vec<PendingCall>,
    /// The tools of its own that it has called in this step.
    #[serde(skip_serializing_if = "is_default")]
    pub own_tools: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingCall {
    /// The call as the model made it.
    pub call: ToolCall,
    /// Its id in memory, which is a fresh one if it is taken up again after a wait.
    pub memory_id: String,
    pub started: bool,
    pub is_approved: bool,
    pub resumed_with: Option<String>,
    /// The tool source, if the call has waited for a sign-in to it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub signed_in_to: Option<String>,
    /// The message that shows it.
    pub view: Option<SendKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    pub approval: PendingApproval,
    /// Where its tool comes from. While one source is down, another's tool may have the same name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<String>,
    /// See [`Run::step`].
    pub step: u64,
    /// Its prompt.
    pub view: Option<SendKey>,
    /// Whether its prompt could not be shown, so that nobody may decide it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unseen: bool,
    /// The id of the interrupt, if the call is the responder's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupt: Option<String>,
    /// Where its prompt is, if the agent has `approvals_to`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub card: Option<Box<Address>>,
}

/// A call that waits for its requester.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspended {
    pub call: ToolCall,
    pub requester: UserId,
    /// Messages up to this event were written before the question, and do not answer it.
    pub after: u64,
    pub step: u64,
    pub is_approved: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Needs,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Needs {
    /// The answer to its tool's question.
    #[default]
    Answer,
    /// The answer to the interrupt with this id.
    Interrupt(String),
    SignIn {
        source: String,
        until: Timestamp,
    },
}

impl Suspended {
    pub fn awaits_sign_in(&self, of: &UserId, to: &str) -> bool {
        self.requester == *of && matches!(&self.needs, Needs::SignIn { source, .. } if source == to)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    pub interrupt: Interrupt,
    pub requester: UserId,
    /// `Withdrawn` until it gets another.
    pub answer: Answer,
    /// Its call, from its approval until the responder gives the result.
    pub approved: Option<PendingCall>,
}

impl PendingCall {
    pub fn new(call: ToolCall) -> Self {
        Self {
            memory_id: call.id.clone(),
            call,
            started: false,
            is_approved: false,
            resumed_with: None,
            signed_in_to: None,
            view: None,
        }
    }

    /// The call as memory has it.
    pub fn remembered(&self) -> ToolCall {
        ToolCall { id: self.memory_id.clone(), ..self.call.clone() }
    }
}
