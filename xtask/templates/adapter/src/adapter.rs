//! The adapter, and the facts that it states. The runtime splits, paces, retries and deduplicates.

use std::sync::OnceLock;
use std::time::Duration;

use channels_adapter_kit::verify::HmacSha256;
use channels_core::adapter::{
    Abilities, AdapterCx, Call, Editor, PlatformResult, Post, Profile, Rate, RateScope, Received, Refusal, Request,
    Started,
};
use channels_core::http::Method;
use channels_core::markdown::{CommonMark, Limit};
use channels_core::setup::Step;
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, ExposeSecret, MessageId, ThreadRef, async_trait, from_settings,
};

use crate::api::Api;
use crate::decode::{self, User};
use crate::{AcmeChatConfig, verify};

/// Builds [`AcmeChat`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "acme-chat",
    schema: || schemars::schema_for!(AcmeChatConfig),
    build: |settings, env| Ok(AcmeChat::with_env(from_settings(settings)?, env)?.into()),
    // REPLACE: what `channels connect` says and asks. If an API sets the webhook, implement `Registrar`.
    connect: &[
        Step::Tell("Create a bot in the platform's settings."),
        Step::AskSecret("ACME_CHAT_TOKEN", "The bot's token"),
        Step::AskSecret("ACME_CHAT_WEBHOOK_SECRET", "The secret that its webhooks are signed with"),
        Step::PasteWebhook("In the bot's settings, set the webhook's URL"),
    ],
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
    me: OnceLock<User>,
}

impl AcmeChat {
    /// A bot set up by the variables that [`AcmeChatConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::with_env(AcmeChatConfig::default(), &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: AcmeChatConfig, env: &Env) -> Result<Self, ConfigError> {
        let settings = config.resolve(env)?;
        let mut profile = Profile::new(FACTORY.kind, "Acme Chat");
        profile.rates = vec![RATE];
        // REPLACE: if the platform has no idempotency key, remove this and implement `ReadBack`.
        profile.idempotent_sends = true;
        let signatures = HmacSha256::new(settings.webhook_secret.expose_secret());
        Ok(Self { api: Api::new(settings.api_url, settings.token)?, signatures, profile, me: OnceLock::new() })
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
        // REPLACE: the call that checks the token and says who the bot is.
        let me: User = self.api.call(self.api.request(Method::GET, &["me"])).await?;
        let me = self.me.get_or_init(|| me);
        Ok(Started { summary: format!("{}, webhook", me.name), handle: Some(me.name.clone()), ..Started::default() })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        if request.path != "webhook" || request.method != Method::POST {
            return Err(Refusal::not_found());
        }
        verify::check(&self.signatures, &request)?;
        let me = self.me.get().ok_or_else(|| Refusal::unavailable("the adapter has not started yet"))?;
        decode::event(&request.body, me).map(Received::events)
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await.map(Some)
    }

    // REPLACE: each optional ability is a method like this one. With an editor, replies can stream.
    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }
}
