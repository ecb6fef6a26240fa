//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{api_url, required_secret, required_text};
use channels_adapter_kit::live::Live;
use channels_adapter_kit::texting::{self, Posted};
use channels_adapter_kit::webhook;
use channels_core::adapter::{
    Abilities, AdapterCx, DirectMessages, History, LateFailures, PlatformResult, Post, Profile, Reactions, ReadBack,
    Received, Refusal, Request, Started, Status,
};
use channels_core::setup::Registrar;
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, MessageId, SecretString, ThreadRef, async_trait, from_settings,
};

use crate::config::{API_KEY, API_SECRET, FROM_NUMBER, WEBHOOK_SECRET};
use crate::{SendblueConfig, send, setup};

/// Builds [`Sendblue`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "sendblue",
    schema: || schemars::schema_for!(SendblueConfig),
    build: |settings, env| Ok(Sendblue::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

const TEXT_UNITS: usize = 18_996;
const FILE_BYTES: u64 = 100_000_000;

/// A bot on one Sendblue number.
///
/// The room of a direct message is the person's number or address, and that of a group is Sendblue's id for it.
pub struct Sendblue {
    profile: Profile,
    pub(crate) api: Api,
    pub(crate) line: String,
    pub(crate) secret: SecretString,
    pub(crate) posted: Posted,
    pub(crate) cx: Live<AdapterCx>,
}

impl Sendblue {
    /// A bot set up by the variables that [`SendblueConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(SendblueConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: SendblueConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: SendblueConfig, env: &Env) -> Result<Self, ConfigError> {
        let url = api_url(config.api_url.as_deref(), env, "SENDBLUE_API_URL", "https://api.sendblue.co")?;
        let api = Api::new("Sendblue", url)?
            .secret_header("sb-api-key-id", "", &required_secret(config.api_key.as_ref(), env, API_KEY)?, API_KEY)?
            .secret_header(
                "sb-api-secret-key",
                "",
                &required_secret(config.api_secret.as_ref(), env, API_SECRET)?,
                API_SECRET,
            )?
            .errors(send::reason);
        let line = texting::address(&required_text(config.from_number.as_deref(), env, FROM_NUMBER)?);
        if !line.starts_with('+') {
            return Err(ConfigError::at(
                "from_number",
                format!("expected + and the country code, here or in {FROM_NUMBER}"),
            ));
        }
        let secret = required_secret(config.webhook_secret.as_ref(), env, WEBHOOK_SECRET)?;
        let mut profile = texting::profile(FACTORY.kind, "Sendblue");
        profile.late_failures = Some(LateFailures::ById(Duration::from_secs(24 * 3600)));
        Ok(Self { profile, api, line, secret, posted: Posted::default(), cx: Live::default() })
    }

    /// Sendblue's API with the keys, for your own calls. It neither paces nor retries.
    pub fn api(&self) -> &Api {
        &self.api
    }
}

#[async_trait]
impl Adapter for Sendblue {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = texting::abilities(thread, TEXT_UNITS, true);
        abilities.file_bytes = FILE_BYTES;
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        // It shows that the keys work.
        self.webhooks().await?;
        self.cx.set(cx);
        Ok(Started { summary: format!("{} through Sendblue, by webhook", self.line), ..Started::default() })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        webhook::posted(&request)?;
        webhook::knows(&self.secret, request.header("sb-signing-secret"))?;
        Ok(Received::events(self.event(&webhook::json(&request.body)?, self.cx.for_request()?.user_name())))
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(self)
    }

    fn read_back(&self) -> Option<&dyn ReadBack> {
        Some(self)
    }

    fn history(&self) -> Option<&dyn History> {
        Some(self)
    }

    fn reactions(&self) -> Option<&dyn Reactions> {
        Some(self)
    }

    fn direct_messages(&self) -> Option<&dyn DirectMessages> {
        Some(self)
    }

    fn registrar(&self) -> Option<&dyn Registrar> {
        Some(self)
    }
}
