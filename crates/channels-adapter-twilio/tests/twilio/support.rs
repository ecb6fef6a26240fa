//! An adapter that has started on a fake.

use std::sync::Arc;

pub use channels_adapter_twilio::FACTORY;
pub use channels_adapter_twilio::fake::{self, *};
use channels_agent::{Agent, Runtime, Server};
use channels_core::ChannelExt;
pub use channels_core::adapter::*;
pub use channels_core::{Adapter, Env, Event, EventKind, File, Message, MessageId, ThreadKind, ThreadRef};
pub use channels_testkit::RecordingHost;
pub use channels_testkit::adapter_suite::{FakePlatform, Payload};
use channels_testkit::{MemoryState, ScriptedModel};
pub use serde_json::{Value, json};

pub const WEBHOOK: &str = "https://bot.example/api/agents/test/channels/test/webhook";

pub struct Bench {
    pub fake: FakeTwilio,
    pub host: RecordingHost,
    pub adapter: Arc<dyn Adapter>,
}

pub fn message(event: &Event) -> &Message {
    let EventKind::Message(message) = &event.kind else { panic!("{event:?}") };
    message
}

pub fn text(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: Default::default(), mass_mentions: false })
}

pub fn ann() -> ThreadRef {
    ThreadRef::new(ThreadKind::Direct, phone(0))
}

impl Bench {
    pub async fn new() -> Self {
        Self::with(json!({})).await
    }

    /// With these settings over the fake's.
    pub async fn with(changes: Value) -> Self {
        Self::on(fake::platform().await.unwrap(), RecordingHost::new().with_public_url(PUBLIC_URL), changes).await
    }

    pub async fn on(fake: FakeTwilio, host: RecordingHost, changes: Value) -> Self {
        let mut settings = fake.settings();
        changes.as_object().unwrap().iter().for_each(|(key, value)| settings[key] = value.clone());
        let adapter = (FACTORY.build)(settings, &Env::default()).unwrap().adapter;
        adapter.start(host.cx()).await.unwrap();
        Self { fake, host, adapter }
    }

    pub async fn hear(&self, payload: &Payload) -> Option<Event> {
        self.adapter.receive(signed(WEBHOOK, payload, TOKEN)).await.unwrap().events.pop()
    }

    pub async fn send(&self, content: Content<'_>) -> PlatformResult<Option<MessageId>> {
        self.adapter.send(&ann(), Post { key: &SendKey("key1".into()), content, role: Role::Answer }).await
    }

    pub async fn register(&self) {
        self.adapter.registrar().unwrap().register(WEBHOOK).await.unwrap();
    }
}

/// A server that answers the first two people, once it has set the webhook and read the log.
pub async fn serve(fake: &FakeTwilio, store: &MemoryState) -> Runtime {
    let agent = Agent::builder("a").responder(ScriptedModel::answering(|_| "secret answer"));
    let agent = agent.adapter(fake.adapter().unwrap().allow([phone(0), phone(1)]));
    let server = Server::new().agent(agent.build().unwrap()).state(store.clone());
    let runtime = server.configure(|settings| settings.public_url = Some(PUBLIC_URL.into())).start().await.unwrap();
    until(async || matches!(runtime.channels()[0].connection, channels_agent::Connection::Up).then_some(())).await;
    runtime.drain().await.unwrap();
    runtime
}

pub async fn until<T>(mut find: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        if let Some(found) = find().await {
            return found;
        }
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    panic!("it never happened")
}
