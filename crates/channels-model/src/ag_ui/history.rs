//! The conversation as AG-UI messages.
//!
//! A server that stores threads tells old messages from new ones by id. So the agent's own messages go back as it
//! wrote them, and ours have ids that are the same in every run.

use std::collections::HashMap;

use aws_lc_rs::digest::{Context, SHA256};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_core::agent::{Part, Prompt, PromptMessage};
use serde::Deserialize;
use serde_json::{Value, json};

use super::protocol::{Call, Message};
use crate::media::essence;

/// The keys of a step's opaque values: the messages that the agent wrote, and the state that it left.
pub(super) const MESSAGES: &str = "ag_ui_messages";
pub(super) const STATE: &str = "ag_ui_state";
const NO_RESULT: &str = "Outcome unknown: no result of this call was received.";

/// A prompt, parted at the agent's last step.
pub(super) struct History {
    /// Up to that step, with the results of its calls.
    pub known: Vec<Message>,
    /// What has been said since.
    pub new: Vec<Message>,
    pub state: Value,
}

fn kept<'a>(message: &'a PromptMessage, key: &str) -> Option<&'a Value> {
    let PromptMessage::Assistant { opaque, .. } = message else { return None };
    opaque.iter().find_map(|value| value.get(key))
}

impl History {
    pub fn of(prompt: &Prompt, keeps_memory: bool) -> Self {
        let messages = &prompt.messages;
        let last = messages.iter().rposition(|message| kept(message, MESSAGES).is_some());
        let is_result = |message: &&PromptMessage| matches!(message, PromptMessage::ToolResult { .. });
        let results = last.map_or(0, |last| messages[last + 1..].iter().take_while(is_result).count());
        let end = last.map_or(0, |last| last + 1 + results);
        let start = match last {
            // A result or an answer makes no sense without its call.
            Some(last) if keeps_memory && (results > 0 || !prompt.answers.is_empty()) => last,
            _ if keeps_memory => end,
            _ => 0,
        };
        let convert = |range: std::ops::Range<usize>| range.flat_map(|at| convert(prompt, at)).collect();
        let state = last.and_then(|last| kept(&messages[last], STATE)).cloned().unwrap_or_else(|| json!({}));
        Self { known: convert(start..end), new: convert(end..messages.len()), state }
    }
}

/// A UUID that depends only on `parts`. Some servers take no other kind of id.
pub(super) fn id_from(parts: &[&str]) -> String {
    let mut digest = Context::new(&SHA256);
    for part in parts {
        digest.update(&(part.len() as u64).to_le_bytes());
        digest.update(part.as_bytes());
    }
    let mut bytes = [0; 16];
    bytes.iter_mut().zip(digest.finish().as_ref()).for_each(|(byte, hashed)| *byte = *hashed);
    uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()
}

fn convert(prompt: &Prompt, at: usize) -> Vec<Message> {
    let message = &prompt.messages[at];
    if let Some(own) = kept(message, MESSAGES).and_then(|own| Vec::deserialize(own).ok()) {
        return own;
    }
    // The text counts, since a file may become a line that describes it. To LangGraph a known id with another text is
    // an edit, and it would run the thread again from there.
    let number = prompt.numbers.get(at).unwrap_or(&0).to_string();
    let id = id_from(&[&prompt.run.thread_id, &number, &message.text()]);
    vec![match message {
        PromptMessage::User(parts) => Message::new(id, "user", content(parts)),
        PromptMessage::Assistant { text, calls, .. } => {
            let calls = calls.iter().map(|it| Call::new(it.id.clone(), it.name.clone(), it.arguments.to_string()));
            let tool_calls = Some(calls.collect::<Vec<_>>()).filter(|calls| !calls.is_empty());
            Message { tool_calls, ..Message::new(id, "assistant", &**text) }
        }
        PromptMessage::ToolResult { call, parts, is_error, .. } => {
            Message { error: is_error.then(|| message.text()), ..Message::result(id, call.clone(), content(parts)) }
        }
    }]
}

fn content(parts: &[Part]) -> Value {
    if let Some(texts) = parts.iter().map(Part::as_text).collect::<Option<Vec<_>>>() {
        return texts.join("\n").into();
    }
    let part = |part: &Part| match part {
        Part::Text(text) => json!({ "type": "text", "text": text }),
        Part::File(file) => {
            let mime_type = essence(&file.mime_type);
            let kind = mime_type.split('/').next().filter(|kind| matches!(*kind, "image" | "audio" | "video"));
            let mut part =
                json!({ "type": kind.unwrap_or("document"), "source": { "type": "data", "mimeType": mime_type } });
            part["source"]["value"] = STANDARD.encode(&file.bytes).into();
            part
        }
        // The agent is inside the user's network, where a sender's URL must not be fetched from.
        Part::Url { url, mime_type } => json!({ "type": "text", "text": format!("[File at {url} ({mime_type})]") }),
    };
    parts.iter().map(part).collect()
}

/// Puts each result right behind its call, as models want, and gives one to each call that has none.
///
/// `resumed` holds the calls that interrupts are about, if the run resumes any. Those and their neighbours stay open.
pub(super) fn arrange(messages: Vec<Message>, resumed: Option<&[&str]>) -> Vec<Message> {
    let (mut groups, mut open) = (Vec::<Vec<Message>>::new(), HashMap::new());
    for message in messages {
        match &message.tool_call_id {
            Some(call) => {
                if let Some(group) = open.remove(call).and_then(|at: usize| groups.get_mut(at)) {
                    group.push(message);
                }
            }
            None => {
                open.extend(message.calls().iter().map(|call| (call.id.clone(), groups.len())));
                groups.push(vec![message]);
            }
        }
    }
    let asked_at = groups.iter().rposition(|group| group[0].role == "user");
    for (at, group) in groups.iter_mut().enumerate() {
        let stays_open = |call: &Call| resumed.is_some_and(|calls| Some(at) > asked_at || calls.contains(&&*call.id));
        let has_result = |call: &Call| group.iter().any(|result| result.tool_call_id.as_ref() == Some(&call.id));
        let missing = group[0].calls().iter().filter(|call| !has_result(call) && !stays_open(call));
        let missing =
            missing.map(|call| Message::result(id_from(&[&group[0].id, &call.id]), call.id.clone(), NO_RESULT));
        let missing: Vec<_> = missing.collect();
        group.extend(missing);
    }
    groups.into_iter().flatten().collect()
}
