//! The adapter alone, and a runtime round it.

use std::sync::Arc;
use std::time::Duration;

pub use channels_adapter_kit::json::Fields;
pub use channels_adapter_matrix::fake::{self, ANN, BOB, BOT, FakeMatrix, ROOM};
use channels_agent::{Agent, Connection, Runtime, Server};
pub use channels_core::adapter::*;
use channels_core::settings::TextFormat;
pub use channels_core::{Channel, ChannelExt, Event, EventKind, Message, MessageId, ThreadKind, ThreadRef};
pub use channels_fake::FakePlatform;
pub use channels_testkit::{MemoryState, RecordingHost, ScriptedModel};
pub use serde_json::{Value, json};
use tokio::task::JoinSet;

pub const MESSAGE: &str = "m.room.message";

#[track_caller]
pub fn until(condition: impl FnMut() -> bool) -> impl Future<Output = ()> {
    channels_testkit::eventually_within(Duration::from_secs(60), condition)
}

pub fn words(body: &str) -> Value {
    json!({ "msgtype": "m.text", "body": body, "m.mentions": {} })
}

pub fn related(mut content: Value, kind: &str, event: &str) -> Value {
    content["m.relates_to"] = json!({ "rel_type": kind, "event_id": event });
    content
}

pub fn markdown(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: TextFormat::Markdown, mass_mentions: false })
}

pub fn message(event: &Event) -> &Message {
    let (EventKind::Message(message) | EventKind::Edit(message)) = &event.kind else { panic!("{event:?}") };
    message
}

pub fn channel(settings: Value) -> Channel {
    (channels_adapter_matrix::FACTORY.build)(settings, &Default::default()).unwrap()
}

/// A started adapter with no runtime.
pub struct Alone {
    pub host: RecordingHost,
    pub adapter: Arc<dyn Adapter>,
    listening: JoinSet<PlatformResult<()>>,
}

impl Alone {
    pub async fn start(settings: Value) -> Self {
        let mut alone =
            Self { host: RecordingHost::new(), adapter: channel(settings).adapter, listening: JoinSet::new() };
        alone.adapter.start(alone.host.cx()).await.unwrap();
        alone.listen().await;
        alone
    }

    pub async fn on_fake() -> (FakeMatrix, Self) {
        let fake = fake::platform().await.unwrap();
        let alone = Self::start(fake.settings()).await;
        (fake, alone)
    }

    /// Returns once the first sync is stored.
    pub async fn listen(&mut self) {
        let (adapter, cx, before) = (self.adapter.clone(), self.host.cx(), self.host.connections());
        self.listening.spawn(async move { adapter.listener().unwrap().listen(&cx).await });
        until(|| self.host.connections() > before).await;
    }

    pub async fn stop(&mut self) {
        self.listening.shutdown().await;
    }

    pub async fn failure(&mut self) -> Failure {
        self.listening.join_next().await.unwrap().unwrap().unwrap_err().failure
    }

    /// The event that has this id, once it has come.
    pub async fn hears(&self, id: &str) -> Event {
        let find = || self.host.events().into_iter().find(|event| event.key == id);
        until(|| find().is_some()).await;
        find().unwrap()
    }

    pub fn heard(&self) -> Vec<String> {
        self.host.events().iter().map(|event| message(event).text.clone()).collect()
    }

    pub async fn send(&self, key: &str, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<MessageId> {
        let post = Post { key: &SendKey(key.into()), content, role: Role::Answer };
        self.adapter.send(thread, post).await.map(Option::unwrap)
    }
}

pub async fn serve(channel: Channel, state: &MemoryState) -> Runtime {
    let agent = Agent::builder("support").responder(ScriptedModel::answering(|_| "Hello")).adapter(channel);
    let running = Server::new().agent(agent.build().unwrap()).state(state.clone()).start().await.unwrap();
    until(|| matches!(running.channels()[0].connection, Connection::Up)).await;
    running
}
