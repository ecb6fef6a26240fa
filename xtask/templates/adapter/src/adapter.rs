//! The adapter, and the facts that it states. The runtime splits, paces, retries and deduplicates.

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{api_url, required_secret};
use channels_adapter_kit::live::Live;
use channels_adapter_kit::verify::HmacSha256;
use channels_adapter_kit::webhook;
use channels_core::adapter::{
    Abilities, AdapterCx, Call, Downloads, Editor, Failure, PlatformResult, Post, Profile, Rate, RateScope, Received,
    Refusal, Request, Started,
};
use channels_core::markdown::{CommonMark, Limit};
use channels_core::setup::Setup;
use channels_core::{
    Adapter, AdapterFactory, Author, ConfigError, Env, ExposeSecret, MessageId, ThreadRef, async_trait, from_settings,
};

use crate::config::{API_URL, DEFAULT_API_URL, TOKEN, WEBHOOK_SECRET};
use crate::{AcmeChatConfig, decode, failure, setup};

/// Builds [`AcmeChat`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "acme-chat",
    schema: || schemars::schema_for!(AcmeChatConfig),
    build: |settings, env| Ok(AcmeChat::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

// REPLACE: the markup (`CommonMark`, `Html`, `Markers` or `Plain`), and the words that notify a whole room.
const DIALECT: CommonMark = CommonMark { mass_mentions: &["@everyone"], ..CommonMark::FULL };
// REPLACE: the longest message. Where the platform says only "characters", `Limit::utf16` is the safe reading.
const LIMIT: Limit = Limit::chars(4000);
// REPLACE: the published rate limits.
const RATE: Rate = Rate {
    calls: &[Call::Post, Call::Edit],
    scope: RateScope::Room,
    shared_only: false,
    count: 1,
    per: Duration::from_secs(1),
    burst: 5,
};

/// A bot on Acme Chat.
pub struct AcmeChat {
    pub(crate) api: Api,
    signatures: HmacSha256,
    profile: Profile,
    me: Live<Author>,
}

impl AcmeChat {
    /// A bot set up by the variables that [`AcmeChatConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(AcmeChatConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: AcmeChatConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: AcmeChatConfig, env: &Env) -> Result<Self, ConfigError> {
        let token = required_secret(config.token.as_ref(), env, TOKEN)?;
        let secret = required_secret(config.webhook_secret.as_ref(), env, WEBHOOK_SECRET)?;
        let url = api_url(config.api_url.as_deref(), env, API_URL, DEFAULT_API_URL)?;
        let mut profile = Profile::new(FACTORY.kind, "Acme Chat");
        profile.rates = vec![RATE];
        // REPLACE: if the platform has no idempotency key, remove this and implement `ReadBack`.
        profile.idempotent_sends = true;
        // REPLACE: the platform's authentication.
        let api = Api::new(profile.name, url)?.bearer(&token, TOKEN)?.errors(failure::reason);
        Ok(Self { api, signatures: HmacSha256::new(secret.expose_secret()), profile, me: Live::default() })
    }
}

#[async_trait]
impl Adapter for AcmeChat {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _thread: &ThreadRef) -> Abilities<'_> {
        // REPLACE: set `cards`, `file_bytes` or `streaming` once they work. Until then the runtime uses text.
        Abilities::new(&DIALECT, LIMIT)
    }

    async fn start(&self, _cx: AdapterCx) -> PlatformResult<Started> {
        // REPLACE: the call that checks the token and says who the bot is. Nothing here may change the platform.
        let me = decode::author(&self.api.get(&["me"]).read().await?);
        let me = me.ok_or_else(|| Failure::Rejected.because("the API did not say who the bot is: check api_url"))?;
        let started =
            Started { summary: format!("{}, webhook", me.name), handle: Some(me.name.clone()), links: vec![] };
        self.me.set(me);
        Ok(started)
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        webhook::posted(&request)?;
        decode::verify(&self.signatures, &request)?;
        Ok(Received::events(decode::event(&webhook::json(&request.body)?, &*self.me.for_request()?)))
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await
    }

    // REPLACE: each optional ability is a method like this one. With an editor, replies can stream.
    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn downloads(&self) -> Option<&dyn Downloads> {
        Some(self)
    }

    fn setup(&self) -> Option<&dyn Setup> {
        Some(self)
    }
}
