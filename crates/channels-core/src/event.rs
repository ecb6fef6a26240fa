use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Attachment, MessageId, MessageRef, Route, ThreadRef, UserId};

fn is_false(flag: &bool) -> bool {
    !flag
}

/// Something that happened on a platform. This is what is stored before the platform is acknowledged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Equal for every delivery of the same thing, and unique within the adapter and install.
    /// Where one message can come as several kinds of delivery, derive it from the message.
    pub key: String,
    /// Where it happened.
    pub thread: ThreadRef,
    /// Who did it.
    pub author: Author,
    /// What happened.
    pub kind: EventKind,
}

impl Event {
    /// An event from its parts.
    pub fn new(key: impl Into<String>, thread: ThreadRef, author: Author, kind: EventKind) -> Self {
        Self { key: key.into(), thread, author, kind }
    }
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// A new message.
    Message(Message),
    /// A message was changed. This never starts a run by default.
    Edit(Message),
    /// A message was deleted.
    Delete(Deletion),
    /// A button was pressed or an option chosen.
    Action(Action),
    /// A reaction was added or removed.
    Reaction(Reaction),
    /// A command for this bot, in the platform's own form.
    Command(Command),
    /// The platform's stop button was pressed.
    Stop,
    /// The thread came into being. Send it when only this event knows [`ThreadRef::continues`].
    Opened,
    /// A post that the platform accepted did not arrive. See [`crate::adapter::Profile::late_failures`].
    Undelivered(Undelivered),
}

/// A platform's report that a post did not arrive. The runtime parks the post, as after a refused call.
///
/// The runtime finds the post's thread and person itself, so the event's need only be a guess, in the right install.
/// With [`crate::adapter::LateFailures::ById`], a wrong guess loses a report that outruns the answer to its post.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undelivered {
    /// The post, named as [`crate::adapter::LateFailures`] says.
    pub post: MessageRef,
    /// The platform's reason. It is logged and stored, so it holds no secret, no URL and no message text.
    pub reason: String,
    /// Whether the reason is [`crate::adapter::Failure::WindowClosed`].
    #[serde(default, skip_serializing_if = "is_false")]
    pub window_closed: bool,
}

impl Undelivered {
    /// A report of this post, which failed as a call would have with this error.
    pub fn new(post: impl Into<MessageRef>, error: crate::adapter::PlatformError) -> Self {
        let window_closed = error.failure == crate::adapter::Failure::WindowClosed;
        Self { post: post.into(), reason: error.detail, window_closed }
    }
}

/// The sender of an event, as the platform vouches for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Author {
    /// The platform's id.
    pub id: UserId,
    /// The name that people see. The sender chose it, so it proves nothing.
    pub name: String,
    /// Whether it is a bot.
    #[serde(skip_serializing_if = "is_false")]
    pub is_bot: bool,
    /// Whether it is this bot.
    #[serde(skip_serializing_if = "is_false")]
    pub is_self: bool,
    /// A language tag such as `en-GB`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<String>,
    /// Roles that the platform gives it. Access lists name them as `role:NAME`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<String>,
}

impl Author {
    /// A person.
    pub fn new(id: impl Into<UserId>, name: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), ..Self::default() }
    }
}

/// A message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Message {
    /// The platform's id.
    pub id: MessageId,
    /// All that a person would see in it, as text or Markdown.
    pub text: String,
    /// Whether it mentions the bot or replies to it.
    #[serde(skip_serializing_if = "is_false")]
    pub is_mention: bool,
    /// Whether it is addressed to another person, by a leading mention or as a reply.
    #[serde(skip_serializing_if = "is_false")]
    pub addresses_others: bool,
    /// Whether it is the first of its thread, which nobody can have subscribed to yet.
    #[serde(skip_serializing_if = "is_false")]
    pub starts_thread: bool,
    /// Whether its text, or the end of it, was spoken and written down by the agent's transcriber.
    #[serde(skip_serializing_if = "is_false")]
    pub is_transcribed: bool,
    /// The earlier message that it quotes or replies to, as a person sees it above this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Its files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// Equal for the pieces that a person sent as one, such as an album. They become one turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl Message {
    /// A message with only text.
    pub fn new(id: impl Into<MessageId>, text: impl Into<String>) -> Self {
        Self { id: id.into(), text: text.into(), ..Self::default() }
    }
}

/// A deleted message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deletion {
    /// Its id.
    pub message: MessageId,
}

/// A press of a button, or a choice in a select.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Action {
    /// The id of the button or select.
    pub id: String,
    /// The button's value, or the chosen option's.
    pub value: Option<String>,
    /// The message that holds it.
    pub message: Option<MessageId>,
    /// What [`crate::adapter::Acknowledger`] needs to answer this press.
    pub receipt: Route,
}

impl Action {
    /// The id of the built-in Approve button. Its value is the approval's code.
    pub const APPROVE: &str = "channels:approve";
    /// The id of the built-in Deny button. Its value is the approval's code.
    pub const DENY: &str = "channels:deny";
    /// The id of the action that takes up calls after their sender signed in. Its value is the tool source's name.
    pub const SIGNED_IN: &str = "channels:signed_in";

    /// A decision on the approval with this code.
    pub fn decision(code: impl Into<String>, approved: bool) -> Self {
        let id = if approved { Self::APPROVE } else { Self::DENY };
        Self { id: id.to_owned(), value: Some(code.into()), ..Self::default() }
    }
}

/// A reaction to a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reaction {
    /// The message.
    pub message: MessageId,
    /// The emoji, or the platform's name for it.
    pub emoji: String,
    /// False when it was removed.
    pub added: bool,
}

/// A slash command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Command {
    /// Its name in lower case, without the slash.
    pub name: String,
    /// What followed the name.
    pub text: String,
    /// The message that it was typed in, where it is one.
    pub message: Option<MessageId>,
}
