//! The requests of `useChat`, and reading their streams.

use serde_json::{Value, json};

use crate::reply::question;

pub const TOKEN: &str = "bench-web-token-0123456789abcdef0123456789";

/// A question in a conversation, with a PDF in Base64 if there is one.
pub fn message(conversation: usize, id: usize, pdf: Option<&str>) -> String {
    let head = r#"{"type":"file","filename":"report.pdf","mediaType":"application/pdf","url":"data:application/pdf"#;
    let file = pdf.map(|pdf| format!("{head};base64,{pdf}\"}},")).unwrap_or_default();
    let parts = format!(r#"[{file}{{"type":"text","text":"{}"}}]"#, question(id));
    format!(r#"{{"id":"c{conversation}","messages":[{{"id":"m{id}","role":"user","parts":{parts}}}]}}"#)
}

/// Approves the call that a stream asked about.
pub fn approval(conversation: usize, stream: &str) -> String {
    let [start, request] = ["start", "tool-approval-request"].map(|kind| chunks(stream, kind).next().unwrap());
    let part = json!({
        "type": "tool-delete_file", "toolCallId": request["toolCallId"], "state": "approval-responded",
        "approval": { "id": request["approvalId"], "approved": true },
    });
    let message = json!({ "id": start["messageId"], "role": "assistant", "parts": [part] });
    json!({ "id": format!("c{conversation}"), "messages": [message] }).to_string()
}

pub fn text(stream: &str) -> String {
    chunks(stream, "text-delta").map(|chunk| chunk["delta"].as_str().unwrap().to_owned()).collect()
}

fn chunks(stream: &str, kind: &str) -> impl Iterator<Item = Value> {
    let chunks = stream.lines().filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
    chunks.filter(move |chunk| chunk["type"] == kind)
}
