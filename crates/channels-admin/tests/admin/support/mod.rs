//! A server with the console on, and a client that holds every answer to the OpenAPI document.

#[cfg(unix)]
mod chromium;
mod contract;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Request};
use axum::response::Response;
use channels_agent::prelude::*;
use channels_agent::{AdminSettings, AgentBuilder, Runtime};
use channels_core::adapter::{Call, Failure};
use channels_testkit::{Fault, MemoryAdapter, MemoryState, ScriptedModel, Step, TestThread};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tower::ServiceExt;

#[cfg(unix)]
pub use chromium::Chromium;
pub use contract::{DOCUMENT, operations};

pub const TOKEN: &str = "k3V9+x/Qm7&Lr2=Zp8#Tw5Hn4Bd6";
pub const METRICS_TOKEN: &str = "m8Xc2Rv7Jq4Wn9Ks3Fy6Pb5Dt1Gz";
/// Ann's direct conversation, as a query.
pub const ANN: &str = "agent=support&channel=memory&thread=dm-ann";

pub struct Site {
    pub chat: MemoryAdapter,
    pub model: ScriptedModel,
    pub runtime: Runtime,
    /// The arguments of each run of the tool `refund`, which needs approval.
    pub refunds: Arc<Mutex<Vec<Value>>>,
    /// The operations that have answered with success.
    pub exercised: Mutex<BTreeSet<String>>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Site {
    pub async fn start() -> Self {
        Self::with(AdminSettings::default().token(TOKEN).metrics_token(METRICS_TOKEN), MemoryState::new()).await
    }

    pub async fn with(settings: AdminSettings, state: MemoryState) -> Self {
        Self::changed(settings, state, |agent| agent, |server| server).await
    }

    pub async fn changed(
        settings: AdminSettings,
        state: MemoryState,
        change_agent: impl FnOnce(AgentBuilder) -> AgentBuilder,
        change_server: impl FnOnce(Server) -> Server,
    ) -> Self {
        let (chat, model, refunds) = (MemoryAdapter::new(), ScriptedModel::new(), Arc::new(Mutex::new(Vec::new())));
        let runs = refunds.clone();
        let refund = tool("refund", "Refunds an order", move |order: Value, _: ToolCx| {
            runs.lock().push(order.clone());
            async move { Ok(format!("refunded {order}")) }
        });
        let agent = Agent::builder("support")
            .responder(model.clone())
            .adapter(chat.clone().in_room("staff", Room::new().run_as("desk")));
        let staff = Destination::room("memory", "staff");
        let agent = agent.schedule("digest", Schedule::new("0 0 29 2 *", "Sum up.", staff.clone())).hand_over(staff);
        let agent = change_agent(agent).tool(refund.require_approval()).build().unwrap();
        let runtime = change_server(Server::new()).agent(agent).state(state).admin(settings).start().await.unwrap();
        Self { chat, model, runtime, refunds, exercised: Mutex::default() }
    }

    /// Ann writes, and is answered.
    pub async fn talk(&self, question: &str, answer: &str) -> TestThread {
        let ann = self.chat.dm("ann");
        self.model.push(answer);
        ann.say(question).await;
        until(answer, async || ann.seen().iter().any(|text| text == answer).then_some(())).await;
        ann
    }

    /// Someone asks for a refund, which waits for approval. Gives its code.
    pub async fn ask_refund(&self, person: &str, order: Value) -> String {
        self.model.push(Step::call("refund", order));
        self.chat.dm(person).say("refund me").await;
        let approvals = async || self.runtime.control().approvals(None, 100).await.unwrap();
        until("an approval", async || approvals().await.into_iter().find(|it| it.requester.name == person)).await.code
    }

    /// The platform refuses the answer to someone, once. Gives the id that it is parked under.
    pub async fn park(&self, person: &str, answer: &str) -> String {
        let thread = self.chat.dm(person);
        self.chat.inject(Call::Post, Fault::fail(Failure::Rejected).in_thread(&thread).always());
        self.model.push(answer);
        thread.say("hello").await;
        let parked = async || self.runtime.control().parked(None, 100).await.unwrap();
        let work =
            until("parked work", async || parked().await.into_iter().find(|it| it.address.thread.id == thread.id));
        let id = work.await.id;
        self.chat.clear_faults();
        id
    }

    pub async fn open(&self, method: &str, uri: &str, headers: &[(&str, &str)], body: String) -> Response {
        let request = Request::builder().method(method).uri(uri);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        self.runtime.router().oneshot(request.body(Body::from(body)).unwrap()).await.unwrap()
    }

    pub async fn raw(&self, method: &str, uri: &str, headers: &[(&str, &str)], body: String) -> Reply {
        let (head, body) = self.open(method, uri, headers, body).await.into_parts();
        let text = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
        let json = serde_json::from_str(&text).unwrap_or_else(|_| json!(text));
        let reply = Reply { status: head.status.as_u16(), headers: head.headers, text, json };
        self.check(method, uri, reply.status, &reply.headers, &reply.json);
        reply
    }

    pub fn check(&self, method: &str, uri: &str, status: u16, headers: &HeaderMap, body: &Value) {
        let kind = headers.get("content-type").map(|kind| kind.to_str().unwrap());
        self.exercised.lock().extend(contract::check(method, uri, status, kind, body).filter(|_| status < 300));
    }

    /// Calls the API with the token. A null body is none.
    pub async fn call(&self, method: &str, path: &str, body: Value) -> Reply {
        let uri = format!("/api/admin/{path}");
        let text = if body.is_null() { String::new() } else { body.to_string() };
        let reply = self.raw(method, &uri, &[("authorization", &format!("Bearer {TOKEN}"))], text).await;
        if reply.status < 300 {
            contract::check_request(method, &uri, &body);
        }
        reply
    }

    /// The same, for a call that must work.
    pub async fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        let reply = self.call(method, path, body).await;
        assert!(reply.status < 300, "{method} {path}: {} {}", reply.status, reply.text);
        reply.json
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok("GET", path, Value::Null).await
    }

    /// Reads `path` until what is at the JSON pointer has this value.
    pub async fn get_when(&self, path: &str, pointer: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        let read = async || Some(self.call("GET", path, Value::Null).await.json);
        let what = format!("{pointer} of {path} to be {value}");
        until(&what, async || read().await.filter(|json| json.pointer(pointer) == Some(&value))).await
    }
}

pub async fn until<T>(what: &str, find: impl AsyncFn() -> Option<T>) -> T {
    let start = tokio::time::Instant::now();
    loop {
        if let Some(found) = find().await {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(90), "waited too long for {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
