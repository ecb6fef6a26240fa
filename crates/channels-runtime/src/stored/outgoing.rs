use channels_core::adapter::{Role, SendKey};
use channels_core::display::Task;
use channels_core::settings::TextFormat;
use channels_core::{Card, MessageId, MessageRef, ThreadRef, Timestamp, UserId};
use serde::{Deserialize, Serialize};

use super::{Errand, is_default, unique};

/// An entry of the outbox. It never changes; [`Sending`] says how far it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outgoing {
    pub key: SendKey,
    pub at: Timestamp,
    /// The number of the event whose turn queued it.
    pub turn: u64,
    pub thread: ThreadRef,
    pub op: Op,
    /// Whose data it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<UserId>,
    /// How far it was when it was parked with a post in doubt, which a retry has to settle first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumes: Option<Box<Sending>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Write(Write),
    Delete(MessageRef),
    React {
        message: MessageRef,
        emoji: String,
        add: bool,
    },
    /// Removes a preview that will never be finished.
    Discard(Stray),
    /// Asks the person to write, so that what is [`Held`] can be sent.
    Invite,
}

/// Content of any length, as one or more messages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    pub body: Body,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Role,
    /// Where in the text to start, because what comes before is already shown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: usize,
    /// The message that the first part goes into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replace: Option<Replace>,
    /// Whether to record the first message's id, for a later edit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub track: bool,
    /// The approval that this asks for, which is denied if it cannot be shown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub errand: Option<Box<Errand>>,
    /// The person of another conversation whom it tells of, by their name across the store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Markdown(String),
    Plain(String),
    /// One part of a longer text, in the thread's dialect.
    Rendered(String),
    Card {
        card: Card,
        /// The Markdown to send where the card cannot be, if not the card's own.
        #[serde(default, skip_serializing_if = "is_default")]
        fallback: Option<String>,
    },
    File {
        id: String,
        name: String,
        mime_type: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replace {
    pub message: MessageRef,
    /// Whether it is a native stream, which has to be closed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_stream: bool,
    /// What the message is known to hold, unless [`Sending::rewrite`] says otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closing: Option<Closing>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Closing {
    pub sent: String,
    /// How far into the text that is.
    pub upto: usize,
    /// Tasks that it does not show yet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Task>,
    /// Whether it shows any, and so is worth keeping with no text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_tasks: bool,
}

/// The messages of a preview, recorded so that none is left behind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stray {
    pub thread: ThreadRef,
    pub is_stream: bool,
    pub messages: Vec<MessageId>,
    /// The key and time of a message that may have been made, and whose id is not known.
    pub unknown: Option<(SendKey, Timestamp)>,
    /// Messages that became part of the reply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keep: Vec<MessageId>,
}

/// How far the first entry of the outbox is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sending {
    /// Where in the text the next part starts, once a part is out.
    #[serde(skip_serializing_if = "is_default")]
    pub sent: Option<usize>,
    /// When a post was attempted whose outcome is not known.
    #[serde(skip_serializing_if = "is_default")]
    pub doubt: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub failures: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub retry_at: Option<Timestamp>,
    /// Where the thread is now.
    #[serde(skip_serializing_if = "is_default")]
    pub moved: Option<ThreadRef>,
    /// How often the limit has been halved.
    #[serde(skip_serializing_if = "is_default")]
    pub shrunk: u8,
    /// This part goes without formatting.
    #[serde(skip_serializing_if = "is_default")]
    pub plain: bool,
    /// The card or file goes as text.
    #[serde(skip_serializing_if = "is_default")]
    pub as_text: bool,
    /// What the stream holds is in doubt, so it is closed and then rewritten.
    #[serde(skip_serializing_if = "is_default")]
    pub rewrite: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub closed: bool,
    /// The message to replace is gone, so the first part is posted.
    #[serde(skip_serializing_if = "is_default")]
    pub gone: bool,
    /// The strays that a read-back found.
    #[serde(skip_serializing_if = "is_default")]
    pub found: Option<Vec<MessageId>>,
}

/// The replies that are parked until the person writes, by their ids there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Held {
    pub waiting: Vec<String>,
    /// When the person was last invited to write.
    pub invited: Option<Timestamp>,
    /// Those that went out last, so that an operator's retry at the same moment does not send them again.
    pub released: Vec<String>,
}

impl Outgoing {
    pub fn new(at: Timestamp, turn: u64, thread: &ThreadRef, op: Op) -> Self {
        Self { key: SendKey(unique()), at, turn, thread: thread.clone(), op, owner: None, resumes: None }
    }
}

impl Write {
    pub fn new(body: Body, role: Role) -> Self {
        Self { body, role, from: 0, replace: None, track: false, approval: None, errand: None, about: None }
    }

    /// Whether it is what a person waits for, and no notice or progress.
    pub fn is_answer(&self) -> bool {
        matches!(self.role, Role::Answer | Role::Question)
    }

    pub fn replacing(self, message: MessageRef) -> Self {
        Self { replace: Some(Replace { message, is_stream: false, closing: None }), ..self }
    }
}

impl Body {
    pub fn text(text: String, format: TextFormat) -> Self {
        match format {
            TextFormat::Markdown => Self::Markdown(text),
            TextFormat::Plain => Self::Plain(text),
        }
    }

    /// What the model is told that it said.
    pub fn in_words(&self) -> String {
        match self {
            Self::Markdown(text) | Self::Plain(text) | Self::Rendered(text) => text.clone(),
            Self::Card { card, .. } => card.to_markdown(),
            Self::File { name, mime_type, .. } => format!("[Sent the file {name} ({mime_type})]"),
        }
    }
}
