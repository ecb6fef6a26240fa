//! What the deployments call: a scripted Chat Completions model, a transcriber, and an MCP server.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::JoinSet;

/// What every voice note says.
pub const SPOKEN: &str = "my vase came broken";

pub enum Say {
    Text(String),
    Call(&'static str),
}

/// Answers the prompt's last message, which is a person's words or a tool's result.
type Script = fn(&str) -> Say;

pub struct Services {
    pub url: String,
    shared: Arc<Shared>,
    _server: JoinSet<()>,
}

struct Shared {
    script: Script,
    tools: &'static [&'static str],
    prompts: Mutex<Vec<Value>>,
    calls: Mutex<Vec<String>>,
    refusals: Mutex<usize>,
}

impl Services {
    pub async fn start(tools: &'static [&'static str], script: Script) -> Self {
        let (prompts, calls, refusals) = Default::default();
        let shared = Arc::new(Shared { script, tools, prompts, calls, refusals });
        let down = async |State(shared): State<Arc<Shared>>| {
            *shared.refusals.lock() += 1;
            StatusCode::SERVICE_UNAVAILABLE
        };
        let transcribe = async |_: axum::body::Bytes| Json(json!({ "text": SPOKEN }));
        let router = Router::new()
            .route("/v1/chat/completions", post(chat))
            .route("/down/chat/completions", post(down))
            .route("/down/audio/transcriptions", post(transcribe))
            .route("/mcp", post(mcp));
        let (url, _server) = serve(router.with_state(shared.clone())).await;
        Self { url, shared, _server }
    }

    pub fn env(&self) -> [(&'static str, String); 3] {
        [("MODEL", "mock".to_owned()), ("MODEL_KEY", "key".to_owned()), ("MODEL_URL", format!("{}/v1", self.url))]
    }

    pub fn prompts(&self) -> Vec<Value> {
        self.shared.prompts.lock().clone()
    }

    /// Each call of a tool, as `NAME as SENDER`.
    pub fn calls(&self) -> Vec<String> {
        self.shared.calls.lock().clone()
    }

    /// How often the model under `/down` was asked.
    pub fn refusals(&self) -> usize {
        *self.shared.refusals.lock()
    }
}

/// Serves on loopback, until the set is dropped.
pub async fn serve(router: Router) -> (String, JoinSet<()>) {
    let (listener, mut server) = (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), JoinSet::new());
    let url = format!("http://{}", listener.local_addr().unwrap());
    server.spawn(async { axum::serve(listener, router).await.unwrap() });
    (url, server)
}

async fn chat(State(shared): State<Arc<Shared>>, Json(prompt): Json<Value>) -> Response {
    let say = (shared.script)(prompt["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap());
    let mut prompts = shared.prompts.lock();
    prompts.push(prompt);
    let (delta, finish) = match say {
        Say::Text(text) => (json!({ "content": text }), "stop"),
        Say::Call(name) => {
            let function = json!({ "name": name, "arguments": json!({ "reason": "as asked" }).to_string() });
            let call = json!({ "index": 0, "id": format!("call_{}", prompts.len()), "type": "function", "function": function });
            (json!({ "tool_calls": [call] }), "tool_calls")
        }
    };
    let chunk = json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }] });
    ([(header::CONTENT_TYPE, "text/event-stream")], format!("data: {chunk}\n\ndata: [DONE]\n\n")).into_response()
}

/// Each tool answers `NAME done`.
async fn mcp(State(shared): State<Arc<Shared>>, Json(request): Json<Value>) -> Response {
    let Some(id) = request.get("id") else { return StatusCode::ACCEPTED.into_response() };
    let (key, outcome) = match request["method"].as_str().unwrap() {
        "initialize" => {
            let info = json!({ "name": "tools", "version": "1.0.0" });
            ("result", json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": info }))
        }
        "tools/list" => {
            let tools = shared.tools.iter().map(|name| json!({ "name": name, "inputSchema": { "type": "object" } }));
            ("result", json!({ "tools": Vec::from_iter(tools) }))
        }
        "tools/call" => {
            let name = request["params"]["name"].as_str().unwrap();
            let sender = request["params"]["_meta"]["channels/context"]["sender"]["id"].as_str().unwrap();
            shared.calls.lock().push(format!("{name} as {sender}"));
            ("result", json!({ "content": [{ "type": "text", "text": format!("{name} done") }] }))
        }
        _ => ("error", json!({ "code": -32601, "message": "Method not found" })),
    };
    Json(json!({ "jsonrpc": "2.0", "id": id, key: outcome })).into_response()
}
