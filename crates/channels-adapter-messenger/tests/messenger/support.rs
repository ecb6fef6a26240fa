//! An adapter that has started on a fake.

use std::sync::Arc;

pub use channels_adapter_messenger::fake::{self, *};
pub use channels_core::adapter::*;
pub use channels_core::{Adapter, Button, Card, Event, EventKind, Message, ThreadRef, Timestamp};
pub use channels_testkit::adapter_suite::{FakePlatform, Payload};
pub use serde_json::{Value, json};

pub struct Bench {
    pub fake: FakeMessenger,
    pub adapter: Arc<dyn Adapter>,
}

pub fn message(event: &Event) -> &Message {
    let EventKind::Message(message) = &event.kind else { panic!("{event:?}") };
    message
}

impl Bench {
    pub async fn new() -> Self {
        let fake = fake::platform().await.unwrap();
        let adapter = fake.adapter().unwrap().adapter;
        adapter.start(channels_testkit::RecordingHost::new().cx()).await.unwrap();
        Self { fake, adapter }
    }

    pub async fn events(&self, payload: &Payload) -> Vec<Event> {
        self.adapter.receive(signed(&payload.body, APP_SECRET)).await.unwrap().events
    }

    pub async fn hear(&self, message: Value) -> Event {
        self.events(&self.fake.write(0, "message", message)).await.remove(0)
    }

    pub async fn chat(&self) -> ThreadRef {
        self.hear(json!({ "text": "Hi" })).await.thread
    }
}
