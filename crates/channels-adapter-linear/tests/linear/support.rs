//! An adapter that has started, alone or in a server.

use std::sync::Arc;
use std::time::Duration;

use channels_adapter_linear::Mode;
use channels_adapter_linear::fake::{FakeLinear, SECRET, signed};
use channels_agent::{Agent, AgentBuilder, Runtime, Server};
use channels_core::adapter::{Content, PlatformResult, Post, Role, SendKey, Text};
use channels_core::settings::TextFormat;
use channels_core::{Adapter, Channel, Event, EventKind, Message, MessageId, ThreadRef};
use channels_testkit::adapter_suite::FakePlatform;
use channels_testkit::{MemoryState, RecordingHost, ScriptedModel};
use serde_json::Value;

pub const ISSUE: &str = "issue-0";
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Bench {
    pub fake: FakeLinear,
    pub adapter: Arc<dyn Adapter>,
}

pub fn message(event: &Event) -> &Message {
    let (EventKind::Message(message) | EventKind::Edit(message)) = &event.kind else { panic!("{event:?}") };
    message
}

pub fn text(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: TextFormat::Markdown, mass_mentions: false })
}

impl Bench {
    pub async fn new(mode: Mode) -> Self {
        let fake = FakeLinear::start(mode).await.unwrap();
        let adapter = fake.adapter().unwrap().adapter;
        adapter.start(RecordingHost::new().cx()).await.unwrap();
        Self { fake, adapter }
    }

    pub async fn event(&self, payload: &Value) -> Option<Event> {
        self.adapter.receive(signed(&payload.to_string(), SECRET, 0)).await.unwrap().events.pop()
    }

    pub async fn say(&self, text: &str) -> Event {
        self.event(&self.fake.say(0, text).value()).await.unwrap()
    }

    pub fn comment(&self, by: &str, parent: Option<&str>, body: &str) -> Value {
        self.fake.server.world().comment(by, ISSUE, parent, body)
    }

    pub async fn post(&self, thread: &ThreadRef, key: &str, content: Content<'_>) -> PlatformResult<MessageId> {
        let post = Post { key: &SendKey(key.into()), content, role: Role::Answer };
        self.adapter.send(thread, post).await.map(Option::unwrap)
    }
}

/// An agent on a port of its own.
pub struct Bot {
    pub model: ScriptedModel,
    pub webhook: String,
    _runtime: Runtime,
}

impl Bot {
    pub async fn start(channel: Channel, agent: impl FnOnce(AgentBuilder) -> AgentBuilder) -> Self {
        Self::start_on(tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), channel, agent).await
    }

    pub async fn start_on(
        listener: tokio::net::TcpListener,
        channel: Channel,
        agent: impl FnOnce(AgentBuilder) -> AgentBuilder,
    ) -> Self {
        let (model, webhook) = (ScriptedModel::new(), webhook_at(&listener));
        let agent = agent(Agent::builder("support").responder(model.clone()).adapter(channel)).build().unwrap();
        let runtime = Server::new().agent(agent).state(MemoryState::new()).start().await.unwrap();
        tokio::spawn(axum::serve(listener, runtime.router()).into_future());
        Self { model, webhook, _runtime: runtime }
    }

    pub async fn deliver(&self, payload: Value) {
        let request = signed(&payload.to_string(), SECRET, 0);
        let response = client().post(&self.webhook).headers(request.headers).body(request.body).send().await;
        assert_eq!(response.unwrap().status(), 200);
    }
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

pub fn webhook_at(listener: &tokio::net::TcpListener) -> String {
    format!("http://{}/api/agents/support/channels/linear/webhook", listener.local_addr().unwrap())
}
