//! A Chat Completions stream, and a call to an MCP tool.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Relay, Result, send};

/// One response of the model, as far as it has been read.
pub struct Step {
    response: reqwest::Response,
    /// The start of a line whose end has not come.
    unread: Vec<u8>,
    pub text: String,
    pub call: Option<Value>,
}

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: [Choice<'a>; 1],
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Delta<'a>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(borrow, default)]
    content: Cow<'a, str>,
    tool_calls: Option<[Value; 1]>,
}

pub fn prompt(relay: &Relay, question: &str) -> Vec<Value> {
    vec![json!({ "role": "system", "content": relay.instructions }), json!({ "role": "user", "content": question })]
}

impl Step {
    pub async fn start(relay: &Relay, messages: &[Value]) -> Result<Self> {
        let mut body = json!({ "model": "mock", "stream": true, "messages": messages });
        if relay.mcp_url.is_some() {
            body["tools"] = json!([{ "type": "function", "function": { "name": "delete_file" } }]);
        }
        let response = relay.client.post(relay.model_url.clone()).json(&body).send().await?.error_for_status()?;
        Ok(Self { response, unread: Vec::new(), text: String::new(), call: None })
    }

    /// Takes in what comes next, or gives false at the end. Nothing is lost if it is cancelled.
    pub async fn read(&mut self) -> Result<bool> {
        let Some(bytes) = self.response.chunk().await? else { return Ok(false) };
        self.unread.extend_from_slice(&bytes);
        let whole = self.unread.iter().rposition(|&byte| byte == b'\n').unwrap_or(0);
        for line in str::from_utf8(&self.unread[..whole])?.lines().filter(|line| line.starts_with("data: {")) {
            let Chunk { choices: [Choice { delta }] } = serde_json::from_str(&line["data: ".len()..])?;
            self.text += &delta.content;
            if let Some([call]) = delta.tool_calls {
                self.call = Some(call);
            }
        }
        self.unread.drain(..whole);
        Ok(true)
    }
}

/// Runs a call, and gives the messages that tell the model of it.
pub async fn run_tool(relay: &Relay, call: Value) -> Result<[Value; 2]> {
    let arguments: Value = serde_json::from_str(call["function"]["arguments"].as_str().unwrap_or_default())?;
    let params = json!({ "name": call["function"]["name"], "arguments": arguments });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let url = relay.mcp_url.as_ref().ok_or("MCP_URL is not set")?;
    let answer: Value = serde_json::from_slice(&send(relay.client.post(url), &request).await?)?;
    Ok([
        json!({ "role": "assistant", "tool_calls": [call] }),
        json!({ "role": "tool", "tool_call_id": call["id"], "content": answer["result"]["content"][0]["text"] }),
    ])
}
