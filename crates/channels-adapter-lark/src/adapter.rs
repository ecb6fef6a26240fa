//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::api::Method;
use channels_adapter_kit::config::{required_secret, required_text, secret};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::live::Live;
use channels_adapter_kit::lookups::Lookups;
use channels_core::adapter::{
    Abilities, Acknowledger, AdapterCx, Call, DirectMessages, Downloads, Editor, Failure, History, Listener,
    PlatformResult, Post, Profile, Rate, RateScope, Reactions, Received, Refusal, Request, Started, Streaming,
};
use channels_core::markdown::Limit;
use channels_core::setup::Setup;
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, Event, MessageId, ThreadRef, async_trait, from_settings,
};
use serde_json::Value;

use crate::api::Api;
use crate::cipher::Cipher;
use crate::config::{APP_ID, APP_SECRET, ENCRYPT_KEY};
use crate::stream::Streams;
use crate::{LarkConfig, card, connect, files};

/// Builds [`Lark`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "lark",
    schema: || schemars::schema_for!(LarkConfig),
    build: |settings, env| Ok(Lark::with_env(from_settings(settings)?, env)?.into()),
    connect: connect::STEPS,
};

/// A card holds 30 KB, counted after its text has been escaped twice.
const LIMIT: Limit = Limit::bytes(16_000);
/// Lark closes a stream after ten minutes.
const STREAM_LIFETIME: Duration = Duration::from_secs(9 * 60);
const KEEP_LOOKUPS: Duration = Duration::from_secs(3600);

const RATES: [Rate; 4] = {
    const SENDS: &[Call] = &[Call::Post, Call::OpenStream];
    const fn each_second(count: u32, calls: &'static [Call], scope: RateScope) -> Rate {
        Rate { calls, scope, shared_only: false, count, per: Duration::from_secs(1), burst: count }
    }
    // Each of the API's methods allows 50 calls a second and 1,000 a minute.
    const fn for_the_app(calls: &'static [Call]) -> Rate {
        Rate { count: 950, per: Duration::from_secs(60), burst: 34, ..each_second(0, calls, RateScope::Install) }
    }
    [
        each_second(5, SENDS, RateScope::Room),
        each_second(5, &[Call::Edit], RateScope::Room),
        for_the_app(SENDS),
        for_the_app(&[Call::UpdateStream, Call::CloseStream]),
    ]
};

/// A custom app's bot on Lark or Feishu.
pub struct Lark {
    pub(crate) api: Api,
    /// Set if events come by webhook.
    pub(crate) cipher: Option<Cipher>,
    pub(crate) me: Live<Me>,
    pub(crate) names: Lookups<String, String>,
    /// Whether each chat is one person's with the bot.
    pub(crate) direct_chats: Lookups<String, bool>,
    pub(crate) streams: Streams,
    profile: Profile,
}

pub(crate) struct Me {
    pub open_id: String,
    /// What the API's lists know the bot by.
    pub app_id: String,
    /// What a mention of the bot reads as: one word.
    pub handle: String,
}

impl Lark {
    /// A bot set up by the variables that [`LarkConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(LarkConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: LarkConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: LarkConfig, env: &Env) -> Result<Self, ConfigError> {
        let id = required_text(config.app_id.as_deref(), env, APP_ID)?;
        let app_secret = required_secret(config.app_secret.as_ref(), env, APP_SECRET)?;
        let mut profile = Profile::new(FACTORY.kind, "Lark");
        // A custom app is available only to those of its organisation whom an administrator has approved.
        profile.open_to_strangers = false;
        profile.idempotent_sends = true;
        profile.rates = RATES.to_vec();
        Ok(Self {
            api: Api::new(config.origin(env, "open", config.domain(env)?)?, id, app_secret)?,
            cipher: secret(config.encrypt_key.as_ref(), env, ENCRYPT_KEY).map(Cipher::new),
            me: Live::default(),
            names: Lookups::new(KEEP_LOOKUPS),
            direct_chats: Lookups::new(KEEP_LOOKUPS),
            streams: Streams::default(),
            profile,
        })
    }
}

#[async_trait]
impl Adapter for Lark {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&card::DIALECT, LIMIT);
        abilities.streaming = Some(Streaming::Native { streamer: self, limit: LIMIT, lifetime: STREAM_LIFETIME });
        (abilities.cards, abilities.file_bytes) = (true, files::MAX_FILE);
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        let arrival = match (&self.cipher, cx.gateway()) {
            (Some(_), _) => "by webhook",
            (None, true) => "by a long connection",
            (None, false) => {
                let why = format!("gateway = false leaves webhooks only, and {ENCRYPT_KEY} is not set");
                return Err(Failure::Rejected.because(why));
            }
        };
        let info: Value = self.api.call(Method::GET, "bot/v3", &["info"]).read().await?;
        let no_bot = || Failure::Credentials.because("the app has no bot: add the feature Bot, and publish a version");
        let open_id = info["bot"].given("open_id").ok_or_else(no_bot)?.to_owned();
        let handle = info["bot"].given("app_name").unwrap_or("bot").replace(char::is_whitespace, "_");
        let started = Started { summary: format!("@{handle}, {arrival}"), handle: Some(handle.clone()), links: vec![] };
        self.me.set(Me { open_id, app_id: self.api.app.id.clone(), handle });
        Ok(started)
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        self.webhook(&request).await
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await.map(Some)
    }

    async fn enrich(&self, event: &mut Event) -> PlatformResult<()> {
        self.look_up(event).await
    }

    fn listener(&self) -> Option<&dyn Listener> {
        self.cipher.is_none().then_some(self)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn history(&self) -> Option<&dyn History> {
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

    fn setup(&self) -> Option<&dyn Setup> {
        Some(self)
    }
}
