use std::sync::Arc;

pub use channels_adapter_resend::FACTORY;
pub use channels_adapter_resend::fake::*;
pub use channels_core::adapter::*;
use channels_core::settings::TextFormat;
use channels_core::{Env, Event, EventKind, Message, ThreadRef};
use channels_testkit::RecordingHost;
pub use channels_testkit::adapter_suite::FakePlatform;
pub use serde_json::{Value, json};

/// A started adapter and its fake, with no runtime.
pub struct Bot {
    pub fake: FakeResend,
    pub resend: Arc<dyn Adapter>,
    pub host: RecordingHost,
}

impl Bot {
    pub async fn new() -> Self {
        Self::with(json!({})).await
    }

    pub async fn with(changes: Value) -> Self {
        let (fake, host) = (platform().await.unwrap(), RecordingHost::new());
        let mut settings = fake.settings();
        settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let resend = (FACTORY.build)(settings, &Env::default()).unwrap().adapter;
        resend.start(host.cx()).await.unwrap();
        Self { fake, resend, host }
    }

    pub async fn deliver(&self, payload: &Value) -> Result<Option<Event>, Refusal> {
        Ok(self.resend.receive(signed(&payload.to_string(), SECRET, 0)).await?.events.pop())
    }

    pub fn arrive(&self, from: &str, fields: Value) -> Value {
        self.fake.server.world().receive(from, fields, &[])
    }

    /// The event for Ann's email with these fields, if there is one.
    pub async fn mail(&self, fields: Value) -> Option<Event> {
        self.deliver(&self.arrive(ANN, fields)).await.unwrap()
    }

    pub async fn message(&self, fields: Value) -> Message {
        let EventKind::Message(message) = self.mail(fields).await.unwrap().kind else { panic!() };
        message
    }

    /// Sends, and gives the email as Resend got it.
    pub async fn send(&self, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<Value> {
        let key = SendKey(format!("k{}", self.fake.calls()));
        let id = self.resend.send(thread, Post { key: &key, content, role: Role::Answer }).await?.unwrap();
        Ok(self.fake.server.world().sent.get(&id).unwrap().clone())
    }
}

pub fn markdown(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: TextFormat::Markdown, mass_mentions: false })
}
