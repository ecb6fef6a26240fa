//! A provider on loopback, and short ways to write prompts and read steps.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{ConnectInfo, DefaultBodyLimit};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use channels_core::agent::{FinishReason, ModelError, Part, PromptMessage, ToolCall, ToolSpec, Usage};
use channels_core::{AgentEvent, Bytes, Env, Prompt, Responder};
use channels_model::{Model, ModelConfig};
use futures_util::{Stream, StreamExt};
use parking_lot::Mutex;
use serde_json::{Value, json};

pub const KEY: &str = "sk-test-0123456789";
/// One model for each protocol.
pub const MODELS: [&str; 4] = ["groq/m", "openai/m", "anthropic/m", "google/m"];

#[derive(Clone)]
pub struct Seen {
    pub uri: String,
    pub headers: HeaderMap,
    pub body: Value,
    pub peer: SocketAddr,
}

pub struct Mock {
    pub url: String,
    pub seen: Arc<Mutex<Vec<Seen>>>,
}

impl Mock {
    pub async fn start(answer: impl Fn(&Seen) -> Response + Clone + Send + Sync + 'static) -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let handler = async move |ConnectInfo(peer), uri: Uri, headers: HeaderMap, body: Bytes| {
            let request =
                Seen { uri: uri.to_string(), headers, body: serde_json::from_slice(&body).unwrap_or_default(), peer };
            log.lock().push(request.clone());
            answer(&request)
        };
        let app = axum::Router::new().fallback(handler).layer(DefaultBodyLimit::disable());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).into_future());
        Self { url, seen }
    }

    /// Answers every request with this stream.
    pub async fn replaying(stream: impl Into<Bytes>) -> Self {
        let stream = stream.into();
        Self::start(move |_| event_stream(stream.clone().into())).await
    }

    pub fn model(&self, config: impl Into<ModelConfig>) -> Model {
        Model::new(config.into().url(&self.url).api_key(KEY), &Env::default()).unwrap()
    }

    pub fn last(&self) -> Seen {
        self.seen.lock().last().unwrap().clone()
    }
}

pub fn event_stream(body: Body) -> Response {
    Response::builder().header("content-type", "text/event-stream").body(body).unwrap()
}

pub fn streamed(chunks: impl Stream<Item = impl Into<Bytes>> + Send + 'static) -> Response {
    event_stream(Body::from_stream(chunks.map(|chunk| Ok::<Bytes, std::io::Error>(chunk.into()))))
}

pub fn json_response(status: u16, body: &Value) -> Response {
    Response::builder().status(status).header("content-type", "application/json").body(body.to_string().into()).unwrap()
}

/// Events with a `type` are named after it, as Responses and Anthropic do.
pub fn sse(events: impl IntoIterator<Item = Value>) -> String {
    let name = |event: &Value| event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    events.into_iter().map(|event| format!("{}data: {event}\n\n", name(&event))).collect()
}

pub fn deltas(deltas: impl IntoIterator<Item = Value>) -> String {
    sse(deltas.into_iter().map(|delta| json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] })))
}

/// A whole Chat Completions stream.
pub fn chat(pieces: impl IntoIterator<Item = Value>, reason: &str) -> String {
    let usage = json!({ "choices": [], "usage": { "prompt_tokens": 7, "completion_tokens": 3 } });
    deltas(pieces)
        + &sse([json!({ "choices": [{ "delta": {}, "finish_reason": reason }] }), usage])
        + "data: [DONE]\n\n"
}

pub fn prompt(messages: impl IntoIterator<Item = PromptMessage>) -> Prompt {
    Prompt { messages: messages.into_iter().collect(), ..Prompt::default() }
}

pub fn user(text: &str) -> PromptMessage {
    PromptMessage::User(vec![Part::Text(text.into())])
}

pub fn call(id: &str, name: &str, arguments: Value) -> ToolCall {
    ToolCall { id: id.into(), name: name.into(), arguments }
}

pub fn calling(calls: impl IntoIterator<Item = ToolCall>) -> PromptMessage {
    PromptMessage::Assistant { text: String::new(), calls: calls.into_iter().collect(), opaque: Vec::new() }
}

pub fn result(call: &str, name: &str, text: &str) -> PromptMessage {
    PromptMessage::ToolResult {
        call: call.into(),
        name: name.into(),
        parts: vec![Part::Text(text.into())],
        is_error: false,
    }
}

pub fn spec(name: &str) -> Arc<ToolSpec> {
    let parameters = json!({ "type": "object", "properties": {} });
    Arc::new(ToolSpec { name: name.into(), description: "A tool".into(), parameters })
}

#[derive(Debug, Default, PartialEq)]
pub struct Step {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<ToolCall>,
    pub opaque: Vec<Value>,
    pub finish: Option<(FinishReason, Usage)>,
}

impl Step {
    pub fn reason(&self) -> FinishReason {
        self.finish.unwrap().0
    }

    /// The step as memory gives it back, with a result for each call.
    pub fn answered(&self, results: &[&str]) -> Vec<PromptMessage> {
        let opaque = serde_json::from_str(&json!(self.opaque).to_string()).unwrap();
        let message = PromptMessage::Assistant { text: self.text.clone(), calls: self.calls.clone(), opaque };
        let results = self.calls.iter().zip(results).map(|(call, text)| result(&call.id, &call.name, text));
        std::iter::once(message).chain(results).collect()
    }
}

pub async fn run(model: &Model, prompt: Prompt) -> Result<Step, ModelError> {
    let (mut events, mut step) = (model.step(prompt), Step::default());
    while let Some(event) = events.next().await {
        assert_eq!(step.finish, None, "an event came after the finish");
        match event? {
            AgentEvent::Text(text) => step.text += &text,
            AgentEvent::Reasoning(text) => step.reasoning += &text,
            AgentEvent::ToolCall(call) => step.calls.push(call),
            AgentEvent::Opaque(value) => step.opaque.push(value),
            AgentEvent::Finish { reason, usage } => step.finish = Some((reason, usage)),
            other => panic!("{other:?}"),
        }
    }
    assert!(step.finish.is_some(), "the step neither finished nor failed");
    Ok(step)
}

pub async fn ask(model: &Model) -> Result<Step, ModelError> {
    run(model, prompt([user("Hi")])).await
}

/// What a model makes of this stream.
pub async fn read(model: &str, stream: impl Into<Bytes>) -> Result<Step, ModelError> {
    ask(&Mock::replaying(stream).await.model(model)).await
}

/// The body that a model sends for this prompt.
pub async fn sent(config: impl Into<ModelConfig>, prompt: Prompt) -> Value {
    let mock = Mock::replaying("").await;
    run(&mock.model(config), prompt).await.unwrap_err();
    mock.last().body
}

/// Waits for something that another task does.
pub async fn eventually(mut holds: impl FnMut() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(30), wait).await.unwrap();
}

pub fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable}")).into()
}
