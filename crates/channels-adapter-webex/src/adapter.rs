//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{api_url, required_secret};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::live::Live;
use channels_adapter_kit::lookups::Lookups;
use channels_adapter_kit::read_back::Confirmed;
use channels_adapter_kit::verify::HmacSha1;
use channels_adapter_kit::webhook;
use channels_core::adapter::{
    Abilities, AdapterCx, DirectMessages, Downloads, Editor, Failure, History, PlatformResult, Post, Profile, ReadBack,
    Received, Refusal, Request, Started,
};
use channels_core::markdown::{CommonMark, Limit};
use channels_core::setup::{Registrar, Setup};
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, Event, ExposeSecret, MessageId, SecretString, ThreadRef, UserId,
    async_trait, from_settings,
};
use serde_json::Value;

use crate::config::{API_URL, DEFAULT_API_URL, SECRET, TOKEN};
use crate::{WebexConfig, failure, setup};

/// Builds [`Webex`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "webex",
    schema: || schemars::schema_for!(WebexConfig),
    build: |settings, env| Ok(Webex::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

pub(crate) const DIALECT: CommonMark = CommonMark {
    tables: false,
    headings: true,
    images: false,
    joins_lines: true,
    mass_mentions: &["<@all", "<@groupMention"],
};
pub(crate) const LIMIT: Limit = Limit::bytes(7439);
const FILE_BYTES: u64 = 100_000_000;
const HOUR: Duration = Duration::from_secs(3600);

/// A bot on Webex.
pub struct Webex {
    pub(crate) api: Api,
    pub(crate) secret: SecretString,
    pub(crate) me: Live<Me>,
    pub(crate) names: Lookups<UserId, String>,
    /// How often each preview has been edited.
    pub(crate) edits: Lookups<MessageId, u8>,
    pub(crate) confirmed: Confirmed,
    signatures: HmacSha1,
    profile: Profile,
}

pub(crate) struct Me {
    pub id: String,
    pub is_bot: bool,
    /// What this channel's webhooks are called, so that those of other programs are left alone.
    pub webhook_name: String,
}

impl Webex {
    /// A bot set up by the variables that [`WebexConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(WebexConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: WebexConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: WebexConfig, env: &Env) -> Result<Self, ConfigError> {
        let token = required_secret(config.bot_token.as_ref(), env, TOKEN)?;
        let secret = required_secret(config.webhook_secret.as_ref(), env, SECRET)?;
        let url = api_url(config.api_url.as_deref(), env, API_URL, DEFAULT_API_URL)?;
        let mut profile = Profile::new(FACTORY.kind, "Webex");
        // A message takes only ten edits.
        profile.update_interval = Duration::from_secs(3);
        Ok(Self {
            api: Api::new(profile.name, url)?.bearer(&token, TOKEN)?.errors(failure::reason),
            signatures: HmacSha1::new(secret.expose_secret()),
            me: Live::default(),
            names: Lookups::new(HOUR),
            edits: Lookups::new(HOUR),
            confirmed: Confirmed::default(),
            secret,
            profile,
        })
    }

    /// The API with the bot's token, for calls that the adapter does not make.
    pub fn api(&self) -> &Api {
        &self.api
    }
}

#[async_trait]
impl Adapter for Webex {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&DIALECT, LIMIT);
        (abilities.cards, abilities.file_bytes) = (true, FILE_BYTES);
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        let me: Value = self.api.get(&["people", "me"]).read().await?;
        let id =
            me.given("id").ok_or_else(|| Failure::Rejected.because("the API did not name the bot: check api_url"))?;
        let (name, address) = (me.string("displayName"), me["emails"][0].as_str().unwrap_or_default());
        let webhook_name = format!("Channels {}", cx.prefix());
        self.me.set(Me { id: id.to_owned(), is_bot: me["type"] == "bot", webhook_name });
        Ok(Started { summary: format!("{name} ({address}), webhook"), handle: Some(name.to_owned()), links: vec![] })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        webhook::posted(&request)?;
        let signature = request.header("x-spark-signature").unwrap_or_default();
        webhook::signed(self.signatures.verify_hex(&[&request.body], signature))?;
        let (payload, me) = (webhook::json(&request.body)?, self.me.for_request()?);
        Ok(Received::events(match (payload.string("resource"), payload.string("event")) {
            ("messages", "created") => self.message_event(&payload["data"], &me).await,
            ("attachmentActions", "created") => self.press_event(&payload["data"], &me).await?,
            _ => None,
        }))
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await
    }

    async fn enrich(&self, event: &mut Event) -> PlatformResult<()> {
        self.complete(event).await
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn read_back(&self) -> Option<&dyn ReadBack> {
        Some(self)
    }

    fn history(&self) -> Option<&dyn History> {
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

    fn registrar(&self) -> Option<&dyn Registrar> {
        Some(self)
    }
}
