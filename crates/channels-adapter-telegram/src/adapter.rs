//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::live::Live;
use channels_core::adapter::{
    Abilities, Acknowledger, AdapterCx, Call, DirectMessages, Downloads, Editor, Listener, PlatformResult, Post,
    Profile, Rate, RateScope, Reactions, Received, Refusal, Request, Started, Status, StatusKind, Streaming,
};
use channels_core::settings::{Allow, ChannelSettings};
use channels_core::setup::{Registrar, Setup};
use channels_core::{Adapter, AdapterFactory, ConfigError, Env, MessageId, ThreadRef, async_trait, from_settings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use teloxide_core::requests::Payload;

use crate::api::{Api, finish};
use crate::config::Settings;
use crate::decode::Decoder;
use crate::dialect::{TEXT_LIMIT, TelegramHtml};
use crate::{Mode, TelegramConfig, card, files, target};

/// Builds [`Telegram`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "telegram",
    schema: || schemars::schema_for!(TelegramConfig),
    build: |settings, env| Ok(Telegram::with_env(from_settings(settings)?, env)?.into()),
    connect: crate::setup::CONNECT,
};

/// From the Bots FAQ. It does not say whether edits count, so they do.
const RATES: [Rate; 3] = {
    let (calls, per) = (&[Call::Post, Call::Edit], Duration::from_secs(1));
    [
        Rate { calls, scope: RateScope::Room, shared_only: false, count: 1, per, burst: 3 },
        Rate { calls, scope: RateScope::Room, shared_only: true, count: 20, per: Duration::from_secs(60), burst: 5 },
        Rate { calls, scope: RateScope::Install, shared_only: false, count: 30, per, burst: 30 },
    ]
};

/// A Telegram bot.
pub struct Telegram {
    pub(crate) api: Api,
    pub(crate) settings: Settings,
    pub(crate) session: Live<Session>,
    profile: Profile,
}

/// What is known once the adapter has started.
pub(crate) struct Session {
    pub decoder: Decoder,
    pub cx: AdapterCx,
}

impl std::fmt::Debug for Telegram {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Telegram").field("mode", &self.settings.mode).finish_non_exhaustive()
    }
}

impl Telegram {
    /// A bot set up by `TELEGRAM_BOT_TOKEN` and the other variables that [`TelegramConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(TelegramConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: TelegramConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: TelegramConfig, env: &Env) -> Result<Self, ConfigError> {
        let settings = config.resolve(env)?;
        let api = Api::new(settings.api_url.clone(), &settings.token)?;
        let mut profile = Profile::new(FACTORY.kind, "Telegram");
        profile.rates = RATES.to_vec();
        Ok(Self { api, settings, session: Live::default(), profile })
    }

    /// Makes one Bot API call as this bot, at once: it is not stored, paced or retried. It goes as JSON, so a file
    /// is given by id or URL.
    ///
    /// ```no_run
    /// use channels_adapter_telegram::teloxide_core::payloads::GetChatMemberCount;
    /// use channels_adapter_telegram::{Target, Telegram};
    ///
    /// # async fn example(thread: channels_core::Thread) -> channels_core::Result<()> {
    /// if let Some(telegram) = thread.adapter::<Telegram>() {
    ///     let members = telegram.call(&GetChatMemberCount::new(Target::of(&thread)?.chat)).await?;
    ///     thread.post(format!("There are {members} of us.")).await?;
    /// }
    /// # Ok(()) }
    /// ```
    pub async fn call<P: Payload<Output: DeserializeOwned> + Serialize>(
        &self,
        payload: &P,
    ) -> PlatformResult<P::Output> {
        self.api.call(payload).await
    }

    /// Like [`Telegram::call`], for a method that teloxide lacks.
    pub async fn call_raw<T: DeserializeOwned>(&self, method: &str, arguments: &impl Serialize) -> PlatformResult<T> {
        finish(self.api.post(method).json(arguments)).await
    }
}

#[async_trait]
impl Adapter for Telegram {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&TelegramHtml, TEXT_LIMIT);
        // A draft lasts 30 seconds, and the typing status 5.
        let drafts = Streaming::Drafts { drafts: self, refresh: Duration::from_secs(20) };
        abilities.streaming = thread.is_direct().then_some(drafts);
        abilities.status =
            Some(StatusKind { refresh: Some(Duration::from_secs(4)), needs_clearing: false, shows_text: false });
        abilities.cards = true;
        abilities.action_bytes = card::ACTION_BYTES;
        abilities.file_bytes = files::MAX_DOCUMENT;
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        self.connect(cx).await
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        self.webhook(&request)
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post.content).await.map_err(|error| target::moved_from(thread, error))
    }

    fn adjust_defaults(&self, settings: &mut ChannelSettings) {
        if let Some(ids) = &self.settings.allowed {
            settings.allow = Some(Allow::Only(ids.clone()));
        }
    }

    fn listener(&self) -> Option<&dyn Listener> {
        (self.settings.mode == Mode::Polling).then_some(self)
    }

    fn setup(&self) -> Option<&dyn Setup> {
        Some(self)
    }

    /// In polling mode, a webhook would cut off whichever instance polls.
    fn registrar(&self) -> Option<&dyn Registrar> {
        (self.settings.mode == Mode::Webhook).then_some(self)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(self)
    }

    fn reactions(&self) -> Option<&dyn Reactions> {
        Some(self)
    }

    fn downloads(&self) -> Option<&dyn Downloads> {
        Some(self)
    }

    fn acknowledger(&self) -> Option<&dyn Acknowledger> {
        Some(self)
    }

    fn direct_messages(&self) -> Option<&dyn DirectMessages> {
        Some(self)
    }
}
