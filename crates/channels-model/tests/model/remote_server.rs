//! An AG-UI server that plays queued runs, and holds its input to the protocol's rules.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use axum::response::Response;
use channels_agent::{Agent, AgentBuilder};
use channels_model::{RemoteAgent, RemoteConfig};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Default)]
struct Thread {
    runs: VecDeque<(Response, BTreeSet<String>)>,
    /// The interrupts that the next run must address.
    open: BTreeSet<String>,
}

pub struct Remote {
    pub mock: Mock,
    thread: Arc<Mutex<Thread>>,
}

fn ids(list: &Value, key: &str) -> BTreeSet<String> {
    list.as_array().into_iter().flatten().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

fn fault(input: &Value, open: &BTreeSet<String>) -> Option<&'static str> {
    let mut unanswered = BTreeSet::new();
    for message in input["messages"].as_array().unwrap() {
        match message["role"].as_str().unwrap() {
            "tool" if !unanswered.remove(message["toolCallId"].as_str().unwrap()) => return Some("a stray result"),
            "tool" => {}
            _ if !unanswered.is_empty() && open.is_empty() => return Some("a call with no result"),
            _ => unanswered = ids(&message["toolCalls"], "id"),
        }
    }
    match () {
        () if !unanswered.is_empty() && open.is_empty() => Some("a call with no result"),
        () if ids(&input["messages"], "id").len() != input["messages"].as_array().unwrap().len() => Some("a double id"),
        () => (ids(&input["resume"], "interruptId") != *open).then_some("resume does not match the interrupts"),
    }
}

impl Remote {
    pub async fn start() -> Self {
        let thread = Arc::new(Mutex::new(Thread::default()));
        let shared = thread.clone();
        let answer = move |request: &Seen| {
            let mut thread = shared.lock();
            if let Some(message) = fault(&request.body, &thread.open) {
                return event_stream(sse([json!({ "type": "RUN_ERROR", "message": message })]).into());
            }
            let (response, open) = thread.runs.pop_front().expect("no run is queued");
            thread.open = open;
            response
        };
        Self { mock: Mock::start(answer).await, thread }
    }

    pub fn agent(&self) -> AgentBuilder {
        self.agent_with(|config| config)
    }

    pub fn agent_with(&self, change: impl FnOnce(RemoteConfig) -> RemoteConfig) -> AgentBuilder {
        Agent::builder("support").responder(RemoteAgent::new(change(self.mock.url.clone().into())).unwrap())
    }

    pub fn push_response(&self, response: Response) -> &Self {
        self.thread.lock().runs.push_back((response, BTreeSet::new()));
        self
    }

    pub fn push(&self, events: Vec<Value>) -> &Self {
        self.push_interrupted(events, json!([]))
    }

    pub fn push_interrupted(&self, mut events: Vec<Value>, interrupts: Value) -> &Self {
        let open = ids(&interrupts, "id");
        let outcome = (!open.is_empty()).then(|| json!({ "type": "interrupt", "interrupts": interrupts }));
        events.insert(0, json!({ "type": "RUN_STARTED", "threadId": "t", "runId": "r" }));
        events.push(json!({ "type": "RUN_FINISHED", "threadId": "t", "runId": "r", "outcome": outcome }));
        self.thread.lock().runs.push_back((event_stream(sse(events).into()), open));
        self
    }

    /// Has the next run address these interrupts.
    pub fn expect_resume(&self, interrupts: &[&str]) {
        self.thread.lock().open = interrupts.iter().map(ToString::to_string).collect();
    }

    pub fn inputs(&self) -> Vec<Value> {
        self.mock.seen.lock().iter().map(|seen| seen.body.clone()).collect()
    }
}

pub fn text(id: &str, text: &str) -> Vec<Value> {
    vec![
        json!({ "type": "TEXT_MESSAGE_START", "messageId": id, "role": "assistant" }),
        json!({ "type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": text }),
        json!({ "type": "TEXT_MESSAGE_END", "messageId": id }),
    ]
}

pub fn calls(parent: &str, id: &str, name: &str) -> Vec<Value> {
    vec![
        json!({ "type": "TOOL_CALL_START", "toolCallId": id, "toolCallName": name, "parentMessageId": parent }),
        json!({ "type": "TOOL_CALL_ARGS", "toolCallId": id, "delta": "{\"order\":" }),
        json!({ "type": "TOOL_CALL_ARGS", "toolCallId": id, "delta": "7}" }),
        json!({ "type": "TOOL_CALL_END", "toolCallId": id }),
    ]
}

pub fn returns(call: &str, content: &str) -> Vec<Value> {
    vec![
        json!({ "type": "TOOL_CALL_RESULT", "messageId": format!("of-{call}"), "toolCallId": call, "content": content }),
    ]
}

/// Each message of an input as `role: content`.
pub fn lines(input: &Value) -> Vec<String> {
    let line = |message: &Value| {
        format!("{}: {}", message["role"].as_str().unwrap(), message["content"].as_str().unwrap_or(""))
    };
    input["messages"].as_array().unwrap().iter().map(line).collect()
}
