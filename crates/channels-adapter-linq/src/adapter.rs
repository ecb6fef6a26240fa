//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::required_secret;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::live::Live;
use channels_adapter_kit::lookups::Lookups;
use channels_adapter_kit::texting;
use channels_adapter_kit::webhook::StandardWebhooks;
use channels_core::adapter::{
    Abilities, AdapterCx, DirectMessages, Downloads, Failure, History, LateFailures, PlatformResult, Post, Profile,
    Reactions, Received, Refusal, Request, Started, Status,
};
use channels_core::setup::{Registrar, Setup, Step};
use channels_core::{Adapter, AdapterFactory, ConfigError, Env, MessageId, ThreadRef, async_trait, from_settings};
use serde_json::Value;

use crate::config::WEBHOOK_SECRET;
use crate::{LinqConfig, gather};

/// Builds [`Linq`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "linq",
    schema: || schemars::schema_for!(LinqConfig),
    build: |settings, env| Ok(Linq::with_env(from_settings(settings)?, env)?.into()),
    connect: &[Step::Run(|session| Box::pin(async move { gather(session.config()?, session).await }))],
};

const DAY: Duration = Duration::from_secs(24 * 3600);
const TEXT_UNITS: usize = 10_000;
const FILE_BYTES: u64 = 100_000_000;

/// A bot on the numbers of a Linq account.
///
/// The room of a direct message is the person's number or address, and that of a group is Linq's id for the chat.
pub struct Linq {
    profile: Profile,
    pub(crate) api: Api,
    pub(crate) signatures: StandardWebhooks,
    pub(crate) numbers: Vec<String>,
    /// The thread of each chat, for events that give only its id. None if it is on a number that is not served.
    pub(crate) chats: Lookups<String, Option<ThreadRef>>,
    pub(crate) live: Live<Running>,
}

pub(crate) struct Running {
    pub cx: AdapterCx,
    /// All of the account's numbers.
    pub lines: Vec<String>,
}

impl Linq {
    /// A bot set up by the variables that [`LinqConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(LinqConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: LinqConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: LinqConfig, env: &Env) -> Result<Self, ConfigError> {
        let api = config.api(env)?;
        let secret = required_secret(config.webhook_secret.as_ref(), env, WEBHOOK_SECRET)?;
        let mut profile = texting::profile(FACTORY.kind, "Linq");
        (profile.idempotent_sends, profile.late_failures) = (true, Some(LateFailures::ById(DAY)));
        let signatures = StandardWebhooks::new(&secret, WEBHOOK_SECRET)?;
        let numbers = config.phone_numbers.iter().map(|number| texting::address(number)).collect();
        Ok(Self { profile, api, signatures, numbers, chats: Lookups::new(DAY), live: Live::default() })
    }

    /// Gives it another [`Profile::kind`] and [`Profile::name`], for an adapter that offers Linq among other services.
    #[must_use]
    pub fn known_as(mut self, kind: &'static str, name: &'static str) -> Self {
        (self.profile.kind, self.profile.name) = (kind, name);
        self
    }

    /// Linq's API with the key, for your own calls, such as `post(&["v3", "chats"])`. It neither paces nor retries.
    pub fn api(&self) -> &Api {
        &self.api
    }

    pub(crate) fn serves(&self, line: &str) -> bool {
        self.numbers.is_empty() || self.numbers.iter().any(|number| number == line)
    }

    pub(crate) async fn lines(&self) -> PlatformResult<Vec<Value>> {
        Ok(self.api.get(&["v3", "phone_numbers"]).read::<Value>().await?.list("phone_numbers").to_vec())
    }
}

#[async_trait]
impl Adapter for Linq {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = texting::abilities(thread, TEXT_UNITS, true);
        abilities.file_bytes = FILE_BYTES;
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        let lines: Vec<_> = self.lines().await?.iter().map(|line| line.string("phone_number").to_owned()).collect();
        if let Some(other) = self.numbers.iter().find(|number| !lines.contains(number)) {
            let has = lines.join(", ");
            return Err(Failure::Rejected.because(format!("phone_numbers: the account has {has}, and not {other}")));
        }
        let served = if self.numbers.is_empty() { &lines } else { &self.numbers };
        let summary = format!("{} through Linq, by webhook", served.join(", "));
        self.live.set(Running { cx, lines });
        Ok(Started { summary, ..Started::default() })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        self.webhook(&request).await
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await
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

    fn registrar(&self) -> Option<&dyn Registrar> {
        Some(self)
    }
}
