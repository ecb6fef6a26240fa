//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::live::Live;
use channels_core::adapter::{
    Abilities, Acknowledger, AdapterCx, Call, DirectMessages, Downloads, Editor, Failure, History, Listener,
    PlatformResult, Post, Profile, Rate, RateScope, Reactions, ReadBack, Received, Refusal, Request, Started, Status,
    StatusKind, Threads,
};
use channels_core::http::Method;
use channels_core::setup::{Registrar, Setup};
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, MessageId, SecretString, ThreadRef, async_trait, from_settings,
};
use quick_cache::sync::Cache;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serenity::http::Route;
use tokio::sync::Mutex;

use crate::api::Api;
use crate::config::Settings;
use crate::dialect::{DiscordMarkdown, TEXT_LIMIT};
use crate::directory::Directory;
use crate::setup::Running;
use crate::{DiscordConfig, card, files, gateway};

/// Builds [`Discord`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "discord",
    schema: || schemars::schema_for!(DiscordConfig),
    build: |settings, env| Ok(Discord::with_env(from_settings(settings)?, env)?.into()),
    connect: crate::connect::CONNECT,
};

/// Discord publishes one limit, 50 requests a second, and gives the others in its responses. This leaves room for
/// the calls that make threads and look things up.
const RATE: Rate = Rate {
    calls: &[Call::Post, Call::Edit, Call::React, Call::Status, Call::Read],
    scope: RateScope::Install,
    shared_only: false,
    count: 35,
    per: Duration::from_secs(1),
    burst: 10,
};

/// A Discord bot.
pub struct Discord {
    pub(crate) api: Api,
    pub(crate) settings: Settings,
    pub(crate) live: Live<Running>,
    pub(crate) directory: Directory,
    /// Whether the thread on each recent message could be made.
    pub(crate) opened: Cache<String, bool>,
    /// The nonces of the bot's recent messages, by id.
    pub(crate) nonces: Cache<u64, String>,
    /// The tokens of recent presses, by interaction. They stay out of events, which are stored and printed.
    pub(crate) tokens: Cache<String, SecretString>,
    pub(crate) gateway: Mutex<gateway::Kept>,
    profile: Profile,
}

impl std::fmt::Debug for Discord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Discord")
            .field("bot", &self.live.get().ok().map(|live| live.handle.clone()))
            .finish_non_exhaustive()
    }
}

impl Discord {
    /// A bot set up by `DISCORD_BOT_TOKEN` and the other variables that [`DiscordConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(DiscordConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: DiscordConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: DiscordConfig, env: &Env) -> Result<Self, ConfigError> {
        let settings = config.resolve(env)?;
        let mut profile = Profile::new(FACTORY.kind, "Discord");
        (profile.rates, profile.idempotent_sends) = (vec![RATE], true);
        Ok(Self {
            api: Api::new(&settings)?,
            settings,
            live: Live::default(),
            directory: Directory::default(),
            opened: Cache::new(4096),
            nonces: Cache::new(4096),
            tokens: Cache::new(1024),
            gateway: Mutex::default(),
            profile,
        })
    }

    /// Makes one call as this bot, at once: it is not stored, paced or retried. `input` is the query of a `GET` and
    /// the JSON body of any other method; give `&()` for none.
    ///
    /// ```no_run
    /// use channels_adapter_discord::Discord;
    /// use channels_adapter_discord::serenity::all::{EditThread, GuildChannel, Route};
    /// use channels_core::http::Method;
    ///
    /// # async fn example(thread: channels_core::Thread) -> channels_core::Result<()> {
    /// if let Some(discord) = thread.adapter::<Discord>() {
    ///     let route = Route::Channel { channel_id: discord.channel_of(&thread).await? };
    ///     let renamed: GuildChannel = discord.call(Method::PATCH, route, &EditThread::new().name("Solved")).await?;
    /// }
    /// # Ok(()) }
    /// ```
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        route: Route<'_>,
        input: &impl Serialize,
    ) -> PlatformResult<T> {
        let input = serde_json::to_value(input).map_err(|error| Failure::Rejected.because(error.to_string()))?;
        let is_query = method == Method::GET;
        let sent = self.api.call(method, route, |call| match &input {
            serde_json::Value::Null => call,
            input if is_query => call.query(input),
            input => call.json(input),
        });
        Ok(sent.await?)
    }
}

#[async_trait]
impl Adapter for Discord {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&DiscordMarkdown, TEXT_LIMIT);
        // The typing status lasts 10 seconds.
        let refresh = Some(Duration::from_secs(8));
        abilities.status = Some(StatusKind { refresh, needs_clearing: false, shows_text: false });
        (abilities.cards, abilities.action_bytes) = (true, card::ACTION_BYTES);
        abilities.file_bytes = files::MAX_UPLOAD;
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        self.set_up(cx).await
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        self.webhook(&request).await
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await
    }

    fn listener(&self) -> Option<&dyn Listener> {
        Some(self)
    }

    fn history(&self) -> Option<&dyn History> {
        Some(self)
    }

    fn setup(&self) -> Option<&dyn Setup> {
        Some(self)
    }

    fn registrar(&self) -> Option<&dyn Registrar> {
        Some(self)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn read_back(&self) -> Option<&dyn ReadBack> {
        Some(self)
    }

    fn reactions(&self) -> Option<&dyn Reactions> {
        Some(self)
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(self)
    }

    fn acknowledger(&self) -> Option<&dyn Acknowledger> {
        Some(self)
    }

    fn downloads(&self) -> Option<&dyn Downloads> {
        Some(self)
    }

    fn threads(&self) -> Option<&dyn Threads> {
        self.settings.threads.then_some(self)
    }

    fn direct_messages(&self) -> Option<&dyn DirectMessages> {
        Some(self)
    }
}

impl Threads for Discord {
    fn under(&self, room: &ThreadRef, message: &MessageId, title: &str) -> ThreadRef {
        self.starting(room.clone(), message, title)
    }
}
