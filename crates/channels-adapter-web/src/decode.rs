//! Reading what clients post. They send the whole history and can forge any of it, so only what is new is read.

use std::borrow::Cow;
use std::fmt::Display;

use channels_core::adapter::{Refusal, Request};
use channels_core::{Action, Message};
use http::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::chat::checked;
use crate::upload::{self, MAX_FILES};

pub(crate) const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_PARTS: usize = 4096;
const MAX_DECISIONS: usize = 64;
const MAX_ACTION_BYTES: usize = 4096;

/// What a POST to the webhook asks for.
pub(crate) enum Asked {
    Message {
        message: Message,
        /// Whether the client names it in `messageId`, as `useChat` does for an edit.
        is_edit: bool,
    },
    Regenerate(Message),
    Decisions {
        /// The assistant message that the client will continue.
        message: String,
        /// The ids of the calls that it holds.
        calls: Vec<String>,
        /// Each approval's code, and whether it was approved.
        decisions: Vec<(String, bool)>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Posted<'a> {
    id: String,
    #[serde(borrow)]
    messages: Vec<UiMessage<'a>>,
    trigger: Option<String>,
    message_id: Option<String>,
}

#[derive(Deserialize)]
struct UiMessage<'a> {
    id: String,
    role: String,
    #[serde(borrow)]
    parts: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    r#type: String,
    text: Option<String>,
    #[serde(borrow, default)]
    url: Cow<'a, str>,
    filename: Option<String>,
    media_type: Option<String>,
    tool_call_id: Option<String>,
    state: Option<String>,
    approval: Option<Approval>,
}

#[derive(Deserialize)]
struct Approval {
    id: String,
    approved: Option<bool>,
}

pub(crate) fn at_most<T: PartialOrd + Display>(found: T, limit: T, what: &str) -> Result<(), Refusal> {
    if found > limit {
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("more than {limit} {what}")));
    }
    Ok(())
}

/// Other origins cannot send this type without a preflight, which keeps them from riding on a user's cookies.
pub(crate) fn require_json(request: &Request) -> Result<(), Refusal> {
    let essence = request.header("content-type").and_then(|value| value.split(';').next()).unwrap_or_default();
    if essence.trim().eq_ignore_ascii_case("application/json") {
        return Ok(());
    }
    Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the content type must be application/json"))
}

/// serde's own message may quote the request, so the refusal gives the expected shape instead.
pub(crate) fn json<'a, T: Deserialize<'a>>(bytes: &'a [u8], shape: &str) -> Result<T, Refusal> {
    serde_json::from_slice(bytes).map_err(|error| {
        Refusal::malformed(format!("expected JSON like {shape} (line {}, column {})", error.line(), error.column()))
    })
}

/// The conversation's id, and what is asked in it.
pub(crate) fn posted(body: &[u8]) -> Result<(String, Asked), Refusal> {
    let posted: Posted = json(body, "{id, messages: [{id, role, parts}]}")?;
    let last = posted.messages.last().ok_or_else(|| Refusal::malformed("`messages` is empty"))?;
    let asked = if posted.trigger.as_deref() == Some("regenerate-message") {
        let question = posted.messages.iter().rfind(|message| message.role == "user");
        Asked::Regenerate(message(question.ok_or_else(|| Refusal::malformed("no user message to answer again"))?)?)
    } else {
        // An approval may be answered after the conversation has moved on; `messageId` then names its message.
        let named = posted.messages.iter().rfind(|message| Some(&message.id) == posted.message_id.as_ref());
        let subject = named.filter(|named| named.role == "assistant").unwrap_or(last);
        match subject.role.as_str() {
            "user" => Asked::Message { message: message(subject)?, is_edit: named.is_some() },
            "assistant" => decisions(subject)?,
            _ => return Err(Refusal::malformed("the last message's role must be user or assistant")),
        }
    };
    Ok((posted.id, asked))
}

fn parts<'a>(message: &UiMessage<'a>) -> Result<Vec<Part<'a>>, Refusal> {
    const SHAPE: &str = "[{type, text}] in `parts`";
    checked("a message's id", &message.id)?;
    let bytes = message.parts.get().as_bytes();
    at_most(json::<Vec<IgnoredAny>>(bytes, SHAPE)?.len(), MAX_PARTS, "parts in a message")?;
    json(bytes, SHAPE)
}

fn message(from: &UiMessage<'_>) -> Result<Message, Refusal> {
    let parts = parts(from)?;
    let of = |kind: &'static str| parts.iter().filter(move |part| part.r#type == kind);
    let text = of("text").filter_map(|part| part.text.as_deref()).collect::<Vec<_>>().join("\n\n");
    at_most(text.len(), MAX_TEXT_BYTES, "bytes of text in a message")?;
    at_most(of("file").count(), MAX_FILES, "files in a message")?;

    let mut message = Message::new(from.id.as_str(), text);
    for file in of("file") {
        message.attachments.push(upload::attachment(&file.url, file.filename.as_deref(), file.media_type.as_deref())?);
    }
    if message.text.trim().is_empty() && message.attachments.is_empty() {
        return Err(Refusal::malformed("the message has no text and no file"));
    }
    Ok(message)
}

fn decisions(from: &UiMessage<'_>) -> Result<Asked, Refusal> {
    let (mut calls, mut decisions) = (Vec::new(), Vec::new());
    for part in parts(from)? {
        calls.extend(part.tool_call_id);
        if let (Some("approval-responded"), Some(Approval { id, approved: Some(approved) })) =
            (part.state.as_deref(), part.approval)
        {
            checked("an approval's id", &id)?;
            decisions.push((id, approved));
        }
    }
    at_most(decisions.len(), MAX_DECISIONS, "decisions in a message")?;
    if decisions.is_empty() {
        return Err(Refusal::malformed("nothing is new: no user message and no answer to an approval"));
    }
    Ok(Asked::Decisions { message: from.id.clone(), calls, decisions })
}

/// A click on a card.
pub(crate) fn action(body: &[u8]) -> Result<Action, Refusal> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Click {
        id: String,
        value: Option<String>,
        message_id: Option<String>,
    }

    at_most(body.len(), MAX_ACTION_BYTES, "bytes in an action")?;
    let Click { id, value, message_id } = json(body, "{id, value, messageId}")?;
    Ok(Action { id, value, message: message_id.map(Into::into), ..Action::default() })
}
