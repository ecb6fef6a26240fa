//! The adapter alone, and a runtime round it.

use std::sync::Arc;
use std::time::Duration;

pub use channels_adapter_discord::fake::*;
pub use channels_adapter_discord::serenity::all::Permissions;
pub use channels_adapter_discord::{Discord, DiscordConfig};
use channels_agent::{Agent, AgentBuilder, Connection, Runtime, Server};
pub use channels_core::adapter::*;
use channels_core::settings::{Allow, TextFormat};
use channels_core::{
    Channel, ChannelExt, Env, Event, EventKind, Message, MessageId, StateAdapter, ThreadKind, ThreadRef,
};
use channels_testkit::{RecordingHost, ScriptedModel};
pub use serde_json::{Value, json};
use tokio::task::JoinHandle;

pub const POST: &str = "POST /channels/*/messages";
pub const OPEN_THREAD: &str = "POST /channels/*/messages/*/threads";
pub const IDENTIFY: u64 = 2;
pub const RESUME: u64 = 6;

#[track_caller]
pub fn until(condition: impl FnMut() -> bool) -> impl Future<Output = ()> {
    channels_testkit::eventually_within(Duration::from_secs(40), condition)
}

pub fn id(message: &Value) -> &str {
    message["id"].as_str().unwrap()
}

pub fn mention(text: &str) -> String {
    format!("<@{BOT}> {text}")
}

pub fn texts(messages: &[Value]) -> Vec<&str> {
    messages.iter().map(|message| message["content"].as_str().unwrap()).collect()
}

pub fn text(body: &str) -> Content<'_> {
    Content::Text(Text { body, format: TextFormat::Markdown, mass_mentions: false })
}

pub fn dm() -> ThreadRef {
    ThreadRef::new(ThreadKind::Direct, DM)
}

pub fn room() -> ThreadRef {
    ThreadRef::new(ThreadKind::Room, CHANNEL)
}

pub fn message(event: &Event) -> &Message {
    let (EventKind::Message(message) | EventKind::Edit(message)) = &event.kind else { panic!("{event:?}") };
    message
}

pub struct Alone {
    pub fake: FakeDiscord,
    pub host: RecordingHost,
    pub discord: Arc<Discord>,
}

impl Alone {
    pub async fn new() -> Self {
        Self::with(|_| ()).await
    }

    pub async fn with(change: impl FnOnce(&mut DiscordConfig)) -> Self {
        Self::on(FakeDiscord::start().await.unwrap(), RecordingHost::new(), change).await
    }

    pub async fn on(fake: FakeDiscord, host: RecordingHost, change: impl FnOnce(&mut DiscordConfig)) -> Self {
        let mut config = fake.config();
        change(&mut config);
        let discord = Arc::new(Discord::with_env(config, &Env::default()).unwrap());
        discord.start(host.cx()).await.unwrap();
        discord.setup().unwrap().prepare().await.unwrap();
        Self { fake, host, discord }
    }

    pub async fn listening() -> Self {
        let alone = Self::new().await;
        alone.connect().await;
        alone
    }

    pub fn listen(&self) -> JoinHandle<PlatformResult<()>> {
        let (discord, cx) = (self.discord.clone(), self.host.cx());
        tokio::spawn(async move { discord.listen(&cx).await })
    }

    pub async fn connect(&self) -> JoinHandle<PlatformResult<()>> {
        let (before, listener) = (self.host.connections(), self.listen());
        until(|| self.host.connections() > before).await;
        listener
    }

    /// The next event, which `act` causes.
    pub async fn hear<T>(&self, act: impl FnOnce(&FakeDiscord) -> T) -> Event {
        let before = self.host.events().len();
        act(&self.fake);
        until(|| self.host.events().len() > before).await;
        self.host.events().swap_remove(before)
    }

    pub fn heard(&self) -> Vec<String> {
        self.host.events().iter().map(|event| message(event).text.clone()).collect()
    }

    pub async fn send_as(
        &self,
        key: &str,
        thread: &ThreadRef,
        content: Content<'_>,
    ) -> PlatformResult<Option<MessageId>> {
        self.discord.send(thread, Post { key: &SendKey(key.into()), content, role: Role::Answer }).await
    }

    pub async fn send(&self, thread: &ThreadRef, content: Content<'_>) -> PlatformResult<MessageId> {
        self.send_as(&format!("k{}", fastrand::u64(..)), thread, content).await.map(Option::unwrap)
    }
}

pub fn channel(fake: &FakeDiscord) -> Channel {
    fake.adapter().unwrap().pacing(false).allow(Allow::Anyone).update_interval(Duration::from_millis(10))
}

pub fn agent(model: &ScriptedModel, channel: Channel) -> AgentBuilder {
    Agent::builder("support").responder(model.clone()).adapter(channel).sender_turns_per_minute(0)
}

pub async fn serve(agent: AgentBuilder, state: impl StateAdapter) -> Runtime {
    let running = Server::new().agent(agent.build().unwrap()).state(state).start().await.unwrap();
    until(|| matches!(running.channels()[0].connection, Connection::Up | Connection::Failed(_))).await;
    running
}

pub async fn replies(fake: &FakeDiscord, count: usize) -> Vec<Value> {
    until(|| fake.replies().len() >= count).await;
    fake.replies()
}
