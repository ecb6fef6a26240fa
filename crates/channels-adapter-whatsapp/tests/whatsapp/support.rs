//! An adapter that has started on a fake.

use std::sync::Arc;

pub use channels_adapter_whatsapp::fake::{self, *};
pub use channels_core::adapter::*;
pub use channels_core::{Adapter, Button, Card, Env, Event, EventKind, File, Message, Select, ThreadKind, ThreadRef};
pub use channels_testkit::adapter_suite::{FakePlatform, Payload};
pub use serde_json::{Value, json};

pub struct Bench {
    pub fake: FakeWhatsApp,
    pub adapter: Arc<dyn Adapter>,
}

pub fn with_template(fake: &FakeWhatsApp) -> channels_core::Channel {
    let mut settings = fake.settings();
    settings["template"] = json!({ "name": TEMPLATE, "language": "en_US", "parameters": ["Acme"] });
    (fake.factory().build)(settings, &Env::default()).unwrap()
}

pub fn message(event: &Event) -> &Message {
    let EventKind::Message(message) = &event.kind else { panic!("{event:?}") };
    message
}

pub fn text(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: Default::default(), mass_mentions: false })
}

pub fn buttons(labels: &[&str]) -> Card {
    let button = |(at, label): (usize, &&str)| Button::new("pick", *label).value(at.to_string());
    labels.iter().enumerate().map(button).fold(Card::new("Pick one"), Card::button)
}

impl Bench {
    pub async fn new() -> Self {
        let fake = fake::platform().await.unwrap();
        let adapter = with_template(&fake).adapter;
        adapter.start(channels_testkit::RecordingHost::new().cx()).await.unwrap();
        Self { fake, adapter }
    }

    pub async fn events(&self, payload: &Payload) -> Vec<Event> {
        self.adapter.receive(signed(&payload.body, APP_SECRET)).await.unwrap().events
    }

    /// The event for a message of Ann's, with these fields changed.
    pub async fn hear(&self, kind: &str, content: Value, fields: Value) -> Event {
        let mut said = self.fake.server.world().write(0, kind, content);
        fields.as_object().unwrap().iter().for_each(|(name, value)| said[name] = value.clone());
        self.events(&carrying(said)).await.remove(0)
    }

    pub async fn chat(&self) -> ThreadRef {
        self.hear("text", json!({ "body": "Hi" }), json!({})).await.thread
    }

    /// Sends, and gives the request.
    pub async fn send(&self, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<Value> {
        self.adapter.send(thread, Post { key: &SendKey("key1".into()), content, role: Role::Answer }).await?;
        Ok(self.fake.server.calls("POST */messages").pop().unwrap().body.clone())
    }
}
