pub use channels_adapter_kit::json::Fields;
pub use channels_adapter_teams::fake::{self, APP, BOT, FakeTeams, Place, TENANT};
pub use channels_core::Adapter;
pub use channels_fake::FakePlatform;
pub use serde_json::{Value, json};

use channels_adapter_teams::Teams;
use channels_core::adapter::{Content, PlatformResult, Post, Refusal, Role, SendKey, Text};
use channels_core::settings::TextFormat;
use channels_core::{Env, Event, EventKind, Message, MessageId, ThreadRef, from_settings};
use channels_testkit::RecordingHost;

pub fn markdown(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: TextFormat::Markdown, mass_mentions: false })
}

/// A started adapter and its fake, with no runtime.
pub struct Bot {
    pub fake: FakeTeams,
    pub teams: Teams,
}

impl Bot {
    pub async fn new(place: Place) -> Self {
        Self::with(place, json!({})).await
    }

    pub async fn with(place: Place, changes: Value) -> Self {
        let fake = FakeTeams::start(place).await.unwrap();
        let mut settings = fake.settings();
        settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let teams = Teams::with_env(from_settings(settings).unwrap(), &Env::default()).unwrap();
        teams.start(RecordingHost::new().cx()).await.unwrap();
        Self { fake, teams }
    }

    pub async fn events(&self, activity: &Value) -> Result<Vec<Event>, Refusal> {
        Ok(self.teams.receive(self.fake.request(activity)).await?.events)
    }

    pub async fn event(&self, activity: &Value) -> Event {
        let [event] = self.events(activity).await.unwrap().try_into().unwrap();
        event
    }

    /// The message that an activity with these fields is read as.
    pub async fn read(&self, fields: Value) -> Message {
        match self.event(&self.fake.activity(0, fields)).await.kind {
            EventKind::Message(message) => message,
            other => panic!("not a message: {other:?}"),
        }
    }

    /// The thread that Ann has just written in.
    pub async fn thread(&self) -> ThreadRef {
        self.event(&self.fake.write(0, json!({ "text": "Hello" }))).await.thread
    }

    pub async fn send(&self, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<MessageId> {
        self.teams
            .send(thread, Post { key: &SendKey("key".into()), content, role: Role::Answer })
            .await
            .map(Option::unwrap)
    }
}
