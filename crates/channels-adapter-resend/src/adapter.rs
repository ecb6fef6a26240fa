//! The adapter, and the facts that it states.
//!
//! resend-rs is not used: its client always waits for a rate limiter of its own, and drops the status of an error
//! that is not JSON.

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{api_url, required_secret, secret};
use channels_adapter_kit::live::Live;
use channels_adapter_kit::webhook;
use channels_core::adapter::{
    Abilities, AdapterCx, Call, DirectMessages, Downloads, Failure, LateFailures, PlatformResult, Post, Profile, Rate,
    RateScope, Received, Refusal, Request, Started,
};
use channels_core::markdown::{CommonMark, Limit};
use channels_core::setup::{Registrar, Setup};
use channels_core::{Adapter, AdapterFactory, ConfigError, Env, MessageId, ThreadRef, async_trait, from_settings};

use crate::config::{API_KEY, API_URL, Mailbox, WEBHOOK_SECRET};
use crate::registrar::Secret;
use crate::{ResendConfig, Unverified, failure, files, setup};

/// Builds [`Resend`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "resend",
    schema: || schemars::schema_for!(ResendConfig),
    build: |settings, env| Ok(Resend::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

/// Both parts of an email are made from this. An image is a link, since loading one tells its host of the reader.
const DIALECT: CommonMark = CommonMark { images: false, mass_mentions: &[], ..CommonMark::FULL };
/// Gmail hides what comes after about 100 KB of HTML.
const LIMIT: Limit = Limit::bytes(60_000);
const DAY: Duration = Duration::from_secs(24 * 3600);
/// The lowest that a team has.
const RATE: Rate = Rate {
    calls: &[Call::Post],
    scope: RateScope::Install,
    shared_only: false,
    count: 2,
    per: Duration::from_secs(1),
    burst: 2,
};

/// An email address at Resend.
pub struct Resend {
    pub(crate) api: Api,
    pub(crate) mailbox: Mailbox,
    pub(crate) unverified: Unverified,
    pub(crate) secret: Secret,
    pub(crate) cx: Live<AdapterCx>,
    profile: Profile,
}

impl Resend {
    /// An address set up by the variables that [`ResendConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(ResendConfig::default())
    }

    /// An address with these settings. What they leave out comes from the process's environment.
    pub fn new(config: ResendConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// An address with these settings. What they leave out comes from `env`.
    pub fn with_env(config: ResendConfig, env: &Env) -> Result<Self, ConfigError> {
        let key = required_secret(config.api_key.as_ref(), env, API_KEY)?;
        let url = api_url(config.api_url.as_deref(), env, API_URL, "https://api.resend.com")?;
        let mut profile = Profile::new(FACTORY.kind, "Email");
        (profile.idempotent_sends, profile.joins_steps) = (true, true);
        (profile.dedupe_ttl, profile.late_failures) = (7 * DAY, Some(LateFailures::ByKey(3 * DAY)));
        profile.rates = vec![RATE];
        Ok(Self {
            api: Api::new("Resend", url)?.bearer(&key, API_KEY)?.errors(failure::reason),
            mailbox: config.mailbox(env)?,
            unverified: config.unverified,
            secret: Secret::new(secret(config.webhook_secret.as_ref(), env, WEBHOOK_SECRET))?,
            cx: Live::default(),
            profile,
        })
    }
}

#[async_trait]
impl Adapter for Resend {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&DIALECT, LIMIT);
        abilities.file_bytes = files::MAX_FILE;
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        if let Some(entry) = cx.allowed().iter().find(|entry| entry.contains(|c: char| c.is_ascii_uppercase())) {
            return Err(Failure::Rejected.because(format!("write {entry} in lower case in `allow`, as senders are")));
        }
        // A key that can only send fails here, and not at the first email.
        self.domains().await?;
        let arrival = match (&self.secret, cx.public_url()) {
            (Secret::Fetched(_), None) => "no webhook is registered: set public_url",
            _ => "by webhook",
        };
        self.cx.set(cx);
        Ok(Started { summary: format!("{}, {arrival}", self.mailbox.address), ..Started::default() })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        webhook::posted(&request)?;
        self.verify(&request).await?;
        Ok(Received::events(self.decode(&webhook::json(&request.body)?).await?))
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await.map(Some)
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

    fn registrar(&self) -> Option<&dyn Registrar> {
        matches!(self.secret, Secret::Fetched(_)).then_some(self)
    }
}
