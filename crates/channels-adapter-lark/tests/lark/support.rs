use std::sync::Arc;

pub use channels_adapter_lark::fake::*;
pub use channels_core::adapter::*;
use channels_core::settings::TextFormat;
use channels_core::{Event, EventKind, Message, MessageId, ThreadRef};
use channels_testkit::RecordingHost;
pub use channels_testkit::adapter_suite::FakePlatform;
pub use serde_json::{Value, json};

pub const DM: &str = "oc_ou_ann";

/// A started adapter and its fake, with no runtime.
pub struct Bot {
    pub fake: FakeLark,
    pub lark: Arc<dyn Adapter>,
    pub host: RecordingHost,
}

impl Bot {
    pub async fn start(by_socket: bool) -> Self {
        let (fake, host) = (FakeLark::start(by_socket, false).await.unwrap(), RecordingHost::new());
        let lark = fake.adapter().unwrap().adapter;
        lark.start(host.cx()).await.unwrap();
        Self { fake, lark, host }
    }

    pub async fn new() -> Self {
        Self::start(false).await
    }

    pub async fn deliver(&self, payload: &Value) -> Option<Event> {
        self.lark.receive(signed(&payload.to_string(), ENCRYPT_KEY)).await.unwrap().events.pop()
    }

    pub fn write(&self, chat: &str, root: Option<&str>, kind: &str, content: Value) -> Value {
        self.fake.server.world().write(chat, root, kind, content)
    }

    pub async fn say(&self, chat: &str, root: Option<&str>, text: &str) -> Event {
        self.deliver(&self.write(chat, root, "text", json!({ "text": text }))).await.unwrap()
    }

    pub async fn send(&self, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<MessageId> {
        let key = SendKey(format!("k{}", self.fake.calls()));
        self.lark.send(thread, Post { key: &key, content, role: Role::Answer }).await.map(Option::unwrap)
    }

    pub fn posted(&self, id: &str) -> Posted {
        self.fake.server.world().messages.get(id.split(':').next().unwrap()).unwrap().clone()
    }

    pub fn shown(&self, id: &str) -> String {
        let posted = self.posted(id);
        self.fake.server.world().view(&posted).text
    }
}

pub fn message(event: &Event) -> &Message {
    let EventKind::Message(message) = &event.kind else { panic!("not a message: {event:?}") };
    message
}

pub fn markdown(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: TextFormat::Markdown, mass_mentions: false })
}
