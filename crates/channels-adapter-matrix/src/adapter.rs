//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::required_secret;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::live::Live;
use channels_adapter_kit::lookups::Lookups;
use channels_core::adapter::{
    Abilities, AdapterCx, DirectMessages, Downloads, Editor, Failure, History, Listener, PlatformResult, Post, Profile,
    Reactions, Received, Refusal, Request, Started, Status, StatusKind,
};
use channels_core::markdown::{CommonMark, Limit};
use channels_core::setup::Setup;
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, Event, InstallId, MessageId, ThreadRef, UserId, async_trait,
    from_settings,
};
use ruma::OwnedUserId;
use serde_json::Value;

use crate::api::Homeserver;
use crate::config::{ACCESS_TOKEN, BASE_URL};
use crate::intake::Known;
use crate::send::TYPING;
use crate::{MatrixConfig, direct, setup};

/// Builds [`Matrix`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "matrix",
    schema: || schemars::schema_for!(MatrixConfig),
    build: |settings, env| Ok(Matrix::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

/// This is a message's `body`, and its HTML is made from it. An image can only be one that was uploaded.
const DIALECT: CommonMark = CommonMark { images: false, mass_mentions: &["@room"], ..CommonMark::FULL };
/// An event holds 65,536 bytes, and an edit holds its text three times, once with tags.
const LIMIT: Limit = Limit::bytes(12_000);
/// For a homeserver that states no limit.
const FILE_BYTES: u64 = 10 << 20;
const KEEP_LOOKUPS: Duration = Duration::from_secs(3600);

/// A bot on Matrix.
pub struct Matrix {
    pub(crate) server: Homeserver,
    pub(crate) config: MatrixConfig,
    pub(crate) live: Live<Account>,
    /// Display names, by room and user.
    pub(crate) names: Lookups<(String, String), String>,
    /// By room and event.
    pub(crate) known: Lookups<(String, String), Known>,
    profile: Profile,
}

pub(crate) struct Account {
    pub me: OwnedUserId,
    pub cx: AdapterCx,
    file_bytes: u64,
}

impl Matrix {
    /// A bot set up by the variables that [`MatrixConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(MatrixConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: MatrixConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: MatrixConfig, env: &Env) -> Result<Self, ConfigError> {
        let api = Homeserver::anonymous(config.homeserver(env)?)?;
        let api = api.bearer(&required_secret(config.access_token.as_ref(), env, ACCESS_TOKEN)?, ACCESS_TOKEN)?;
        let mut profile = Profile::new(FACTORY.kind, "Matrix");
        profile.idempotent_sends = true;
        // Each edit is an event that stays, and counts against the account's rate.
        profile.update_interval = Duration::from_secs(3);
        let (names, known) = (Lookups::new(KEEP_LOOKUPS), Lookups::new(KEEP_LOOKUPS));
        Ok(Self { server: Homeserver(api), config, live: Live::default(), names, known, profile })
    }

    /// The homeserver with the bot's token, for calls of your own. Paths start with `_matrix`.
    pub fn api(&self) -> &Api {
        &self.server.0
    }
}

#[async_trait]
impl Adapter for Matrix {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&DIALECT, LIMIT);
        abilities.file_bytes = self.live.get().map_or(FILE_BYTES, |account| account.file_bytes);
        abilities.status = Some(StatusKind { refresh: Some(TYPING * 2 / 3), needs_clearing: true, shows_text: false });
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        if !cx.gateway() {
            return Err(Failure::Rejected.because("Matrix has no webhooks, so `gateway` must stay on"));
        }
        let elsewhere = || Failure::Rejected.because(format!("no homeserver answers there. Check {BASE_URL}"));
        let who = match self.server.get(&["account", "whoami"]).send().await {
            Err(failed) if matches!(failed.status, 300..400 | 404) => return Err(elsewhere()),
            answer => answer?.value(),
        };
        let me = ruma::UserId::parse(who.string("user_id")).map_err(|_| elsewhere())?;
        let media = self.server.get_v1(&["media", "config"]).read::<Value>().await.unwrap_or_default();
        let started =
            Started { summary: format!("{me}, polling"), handle: Some(me.as_str()[1..].into()), links: vec![] };
        self.live.set(Account { me, cx, file_bytes: media["m.upload.size"].as_u64().unwrap_or(FILE_BYTES) });
        Ok(started)
    }

    async fn receive(&self, _request: Request) -> Result<Received, Refusal> {
        Err(Refusal::not_found())
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await.map(Some)
    }

    async fn enrich(&self, event: &mut Event) -> PlatformResult<()> {
        self.name(&event.thread.id.room, &mut event.author).await;
        self.quote(event).await;
        Ok(())
    }

    fn person_of(&self, key: &str) -> Option<(InstallId, UserId)> {
        key.strip_prefix(direct::KEY).map(|user| (InstallId::default(), user.into()))
    }

    fn listener(&self) -> Option<&dyn Listener> {
        Some(self)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn status(&self) -> Option<&dyn Status> {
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

    fn direct_messages(&self) -> Option<&dyn DirectMessages> {
        Some(self)
    }

    fn setup(&self) -> Option<&dyn Setup> {
        Some(self)
    }
}
