//! The adapter with no runtime round it.

use std::sync::Arc;
use std::time::Duration;

pub use channels_adapter_kit::json::Fields;
pub use channels_adapter_mattermost::FACTORY;
pub use channels_adapter_mattermost::fake::{self, ANN, BOT, CHANNEL, FakeMattermost};
pub use channels_core::adapter::*;
use channels_core::settings::TextFormat;
pub use channels_core::{Env, Event, EventKind, Message, MessageId, ThreadKind, ThreadRef, Timestamp};
pub use channels_fake::FakePlatform;
use channels_testkit::RecordingHost;
pub use serde_json::{Value, json};
use tokio::task::JoinSet;

#[track_caller]
pub fn until(condition: impl FnMut() -> bool) -> impl Future<Output = ()> {
    channels_testkit::eventually_within(Duration::from_secs(60), condition)
}

pub fn markdown(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: TextFormat::Markdown, mass_mentions: false })
}

pub fn message(event: &Event) -> &Message {
    let (EventKind::Message(message) | EventKind::Edit(message)) = &event.kind else { panic!("{event:?}") };
    message
}

pub fn room() -> ThreadRef {
    ThreadRef::new(ThreadKind::Room, CHANNEL)
}

pub struct Alone {
    pub fake: FakeMattermost,
    pub host: RecordingHost,
    pub adapter: Arc<dyn Adapter>,
    listening: JoinSet<PlatformResult<()>>,
}

impl Alone {
    pub async fn new() -> Self {
        let fake = fake::platform().await.unwrap();
        let (adapter, host) = (fake.adapter().unwrap().adapter, RecordingHost::new());
        adapter.start(host.cx()).await.unwrap();
        Self { fake, host, adapter, listening: JoinSet::new() }
    }

    pub async fn listening() -> Self {
        let mut alone = Self::new().await;
        alone.listen().await;
        alone
    }

    pub fn begin(&mut self) {
        let (adapter, cx) = (self.adapter.clone(), self.host.cx());
        self.listening.spawn(async move { adapter.listener().unwrap().listen(&cx).await });
    }

    /// Returns once it has caught up.
    pub async fn listen(&mut self) {
        let before = self.host.connections();
        self.begin();
        until(|| self.host.connections() > before).await;
    }

    /// Has the server drop the socket.
    pub async fn cut(&mut self) {
        self.fake.server.world().sockets.iter().for_each(|(socket, _)| socket.cut());
        assert_eq!(self.failure().await.failure, Failure::Transient);
    }

    pub async fn failure(&mut self) -> PlatformError {
        self.listening.join_next().await.unwrap().unwrap().unwrap_err()
    }

    /// Ann posts in the channel, unless the fields say otherwise.
    pub fn post(&self, mut fields: Value) -> Value {
        for (name, usual) in [("user_id", ANN), ("channel_id", CHANNEL)] {
            fields[name] = fields.given(name).unwrap_or(usual).into();
        }
        let mut world = self.fake.server.world();
        let post = world.save(fields);
        let event = world.event("posted", &post);
        world.broadcast(event);
        post
    }

    /// The next event, which `act` causes.
    pub async fn hear<T>(&self, act: impl FnOnce() -> T) -> Event {
        let before = self.host.events().len();
        act();
        until(|| self.host.events().len() > before).await;
        self.host.events().swap_remove(before)
    }

    pub fn heard(&self) -> Vec<String> {
        self.host.events().iter().map(|event| message(event).text.clone()).collect()
    }

    /// Sends it, and gives the post as the server keeps it.
    pub async fn send(&self, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<Value> {
        let key = SendKey(format!("k{}", fastrand::u64(..)));
        let id = self.adapter.send(thread, Post { key: &key, content, role: Role::Answer }).await?.unwrap();
        Ok(self.fake.server.world().posts.get(&id).unwrap().clone())
    }
}
