pub use channels_adapter_google_chat::fake::{self, FakeGoogleChat, Shape};
pub use channels_adapter_kit::json::Fields;
pub use channels_core::Adapter;
pub use channels_fake::FakePlatform;
pub use serde_json::{Value, json};

use channels_adapter_google_chat::GoogleChat;
use channels_core::adapter::{Content, PlatformResult, Post, Role, SendKey, Text};
use channels_core::settings::TextFormat;
use channels_core::{Button, ButtonStyle, Card, Env, Event, MessageId, Select, ThreadRef, from_settings};
use channels_testkit::RecordingHost;

pub fn plain(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: TextFormat::Plain, mass_mentions: false })
}

pub fn full_card() -> Card {
    Card::new("Order")
        .text("**Shipped**")
        .code("a")
        .field("Status", "late")
        .table([["Item"], ["Tea"]])
        .image("https://example.com/a.png", "A map")
        .link("Track", "https://example.com")
        .button(Button::new("pay", "Pay").value("7").style(ButtonStyle::Primary))
        .button(Button::new("cancel", "Cancel").style(ButtonStyle::Danger))
        .select(Select::new("size", "Size").option("Small", "s").option("Large", "l"))
}

/// A started adapter and its fake, with no runtime.
pub struct Bot {
    pub fake: FakeGoogleChat,
    pub chat: GoogleChat,
}

impl Bot {
    pub async fn new(shape: Shape, is_direct: bool) -> Self {
        let fake = FakeGoogleChat::start(shape, is_direct).await.unwrap();
        let chat = GoogleChat::with_env(from_settings(fake.settings()).unwrap(), &Env::default()).unwrap();
        chat.start(RecordingHost::new().cx()).await.unwrap();
        Self { fake, chat }
    }

    pub async fn event(&self, payload: &Value) -> Event {
        let [event] = self.chat.receive(self.fake.request(payload)).await.unwrap().events.try_into().unwrap();
        event
    }

    /// The thread that Ann has just written in.
    pub async fn thread(&self) -> ThreadRef {
        self.event(&self.fake.say(0, "Hello").value()).await.thread
    }

    pub async fn send(&self, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<MessageId> {
        let key = SendKey(format!("key{}", self.fake.calls()));
        self.chat.send(thread, Post { key: &key, content, role: Role::Answer }).await.map(Option::unwrap)
    }
}
