pub use channels_adapter_kit::json::Fields;
pub use channels_adapter_webex::fake::{self, FakeWebex};
pub use channels_core::Adapter;
pub use channels_fake::{FakePlatform, Payload, Trouble};
pub use serde_json::json;

use channels_adapter_webex::Webex;
use channels_core::adapter::{Content, PlatformResult, Post, Role, SendKey, Text};
use channels_core::settings::TextFormat;
use channels_core::{Env, Event, EventKind, Message, MessageId, ThreadRef, from_settings};
use channels_testkit::RecordingHost;

pub fn markdown(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: TextFormat::Markdown, mass_mentions: false })
}

pub fn message(event: &Event) -> &Message {
    let EventKind::Message(message) = &event.kind else { panic!("not a message: {event:?}") };
    message
}

/// A started adapter and its fake, with no runtime.
pub struct Bot {
    pub fake: FakeWebex,
    pub webex: Webex,
}

impl Bot {
    pub async fn new(is_direct: bool) -> Self {
        let fake = FakeWebex::start(is_direct).await.unwrap();
        let webex = Webex::with_env(from_settings(fake.settings()).unwrap(), &Env::default()).unwrap();
        webex.start(RecordingHost::new().cx()).await.unwrap();
        Self { fake, webex }
    }

    pub async fn event(&self, payload: &Payload) -> Event {
        let [event] = self.webex.receive(fake::signed(payload)).await.unwrap().events.try_into().unwrap();
        event
    }

    /// The thread that Ann has just written in.
    pub async fn thread(&self) -> ThreadRef {
        self.event(&self.fake.say(0, "Hello")).await.thread
    }

    pub async fn send(&self, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<MessageId> {
        self.webex
            .send(thread, Post { key: &SendKey("key".into()), content, role: Role::Answer })
            .await
            .map(Option::unwrap)
    }
}
