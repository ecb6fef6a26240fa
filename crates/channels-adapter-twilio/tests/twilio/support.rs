//! An adapter that has started on a fake.

use std::sync::Arc;

pub use channels_adapter_twilio::FACTORY;
pub use channels_adapter_twilio::fake::{self, *};
pub use channels_core::adapter::*;
pub use channels_core::{Adapter, Env, Event, EventKind, File, Message, MessageId, ThreadKind, ThreadRef};
pub use channels_testkit::RecordingHost;
pub use channels_testkit::adapter_suite::{FakePlatform, Payload};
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

pub async fn until<T>(mut find: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        if let Some(found) = find().await {
            return found;
        }
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    panic!("it never happened")
}
