//! Interrupts as approvals and questions, and people's answers as the payloads that they ask for.

use channels_core::Timestamp;
use channels_core::agent::{Answer, Interrupt, ToolCall};
use serde_json::{Value, json};

use super::protocol;

/// LangGraph's default way to report an interrupt: a custom event before an ordinary end.
pub(super) const LANGGRAPH_EVENT: &str = "on_interrupt";

pub(super) fn of_langgraph(value: Value, raw_event: &Value) -> protocol::Interrupt {
    // Anything but a string comes as JSON in a string.
    let parsed = value.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
    let value = parsed.unwrap_or(value);
    let text = |value: &Value| value.as_str().map(str::to_owned);
    protocol::Interrupt {
        id: text(&raw_event["id"]).unwrap_or_else(|| LANGGRAPH_EVENT.to_owned()),
        reason: text(&value["reason"]).unwrap_or_default(),
        message: text(&value).or(text(&value["message"])).or_else(|| Some(format!("```json\n{value:#}\n```"))),
        tool_call_id: text(&value["toolCallId"]).or(text(&value["tool_call_id"])),
        response_schema: value.get("responseSchema").or(value.get("response_schema")).cloned().unwrap_or_default(),
        expires_at: None,
    }
}

/// The one field that an object must have, if its schema has no other.
fn only_field(schema: &Value) -> Option<(&str, &Value)> {
    let fields = schema["properties"].as_object()?;
    let name = match schema["required"].as_array().map(Vec::as_slice) {
        Some([name]) => name.as_str()?,
        _ if fields.len() == 1 => fields.keys().next()?,
        _ if fields.contains_key("approved") && schema["required"][1].is_null() => "approved",
        _ => return None,
    };
    Some((name, fields.get(name)?))
}

/// `call` is the call that it is about, if it names one.
pub(super) fn read(interrupt: protocol::Interrupt, call: Option<ToolCall>) -> Interrupt {
    let protocol::Interrupt { id, reason, message, response_schema, expires_at, .. } = interrupt;
    let schema = match (response_schema, reason.as_str()) {
        (Value::Null, "tool_call") => json!({ "properties": { "approved": { "type": "boolean" } } }),
        (Value::Null, "confirmation") => json!({ "type": "boolean" }),
        (schema, _) => schema,
    };
    let (field, value) = only_field(&schema).map_or((None, &schema), |(name, value)| (Some(name), value));
    let message = message.filter(|message| !message.trim().is_empty()).unwrap_or(reason);
    let question = match value["type"].as_str() {
        Some("boolean") => None,
        // Several fields can only be given as JSON.
        Some("object" | "array") => Some(format!("{message}\n\n```json\n{value:#}\n```")),
        _ if value["enum"].is_array() => Some(format!("{message}\n\n`{}`", value["enum"])),
        _ => Some(message.clone()),
    };
    let expires =
        expires_at.and_then(|time| u64::try_from(time.parse::<jiff::Timestamp>().ok()?.as_millisecond()).ok());
    let confirm = || ToolCall { id: id.clone(), name: "confirm".to_owned(), arguments: json!({ "message": message }) };
    let data = json!({ "field": field, "is_text": value["type"].is_null() || value["type"] == "string" });
    Interrupt { call: call.unwrap_or_else(confirm), id, question, expires: expires.map(Timestamp), data }
}

/// An entry of `resume`.
pub(super) fn resume((interrupt, answer): &(Interrupt, Answer)) -> Value {
    let value = match answer {
        Answer::Approved => true.into(),
        Answer::Denied => false.into(),
        Answer::Text(text) if interrupt.data["is_text"] == true => text.trim().into(),
        // What is not JSON goes as it is, and the agent says what is wrong with it.
        Answer::Text(text) => serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.trim())),
        Answer::Withdrawn => return json!({ "interruptId": interrupt.id, "status": "cancelled" }),
    };
    let payload = match interrupt.data["field"].as_str() {
        Some(field) => json!({ field: value }),
        None => value,
    };
    json!({ "interruptId": interrupt.id, "status": "resolved", "payload": payload })
}
