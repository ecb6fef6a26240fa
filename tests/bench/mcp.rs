//! An MCP server's answers. Its first tool is the one that the model calls.

use serde_json::{Value, json};

use crate::http;

pub const TOOL: &str = "delete_file";
/// What the tool returns, so that the model can tell in any protocol that it has run.
pub const RESULT: &str = "Removed for good";

/// The response to a request, and the path if it ran the tool.
pub fn answer(request: &http::Message, tools: usize) -> (String, Option<String>) {
    if !request.first_line.starts_with("POST") {
        return (http::response("405 Method Not Allowed", ""), None);
    }
    let request: Value = serde_json::from_str(&request.body).unwrap();
    let Some(id) = request.get("id") else { return (http::response("202 Accepted", ""), None) };
    let (key, outcome) = match request["method"].as_str().unwrap() {
        "initialize" => {
            let server = json!({ "name": "ops", "version": "1.0.0" });
            let abilities = json!({ "tools": {} });
            ("result", json!({ "serverInfo": server, "capabilities": abilities, "protocolVersion": "2025-06-18" }))
        }
        "tools/list" => ("result", json!({ "tools": (0..tools).map(tool).collect::<Vec<_>>() })),
        "tools/call" => ("result", json!({ "content": [{ "type": "text", "text": RESULT }] })),
        _ => ("error", json!({ "code": -32601, "message": "Method not found" })),
    };
    let body = json!({ "jsonrpc": "2.0", "id": id, key: outcome }).to_string();
    (http::response("200 OK", &body), request["params"]["arguments"]["path"].as_str().map(str::to_owned))
}

fn tool(number: usize) -> Value {
    let name = if number == 0 { TOOL.to_owned() } else { format!("operation_{number}") };
    let properties = json!({
        "path": { "type": "string", "description": "The absolute path of the file to act on." },
        "reason": { "type": "string", "description": "Why, for the audit log." },
        "mode": { "type": "string", "enum": ["now", "later", "dry_run"] },
    });
    json!({
        "name": name,
        "description": "Acts on one file of the operations server, and says what became of it.",
        "inputSchema": { "type": "object", "properties": properties, "required": ["path"] },
    })
}
