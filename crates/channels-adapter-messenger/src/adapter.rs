//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::config::{api_url, required_secret};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::live::Live;
use channels_adapter_kit::lookups::Lookups;
use channels_core::adapter::{
    Abilities, AdapterCx, Call, DirectMessages, Downloads, Failure, History, PlatformResult, Post, Profile, Rate,
    RateScope, Reactions, ReadBack, Received, Refusal, Request, Started, Status, StatusKind,
};
use channels_core::markdown::{Limit, Plain};
use channels_core::settings::ToolDisplayMode;
use channels_core::setup::{Registrar, Setup};
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, Event, MessageId, ThreadRef, UserId, async_trait, from_settings,
};
use channels_meta::{App, Credentials, DEDUPE_TTL, GRAPH_URL};
use serde_json::Value;

use crate::config::{API_URL, APP_SECRET, PAGE_ACCESS_TOKEN, VERIFY_TOKEN};
use crate::{MessengerConfig, card, decode, failure, setup};

/// Builds [`Messenger`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "messenger",
    schema: || schemars::schema_for!(MessengerConfig),
    build: |settings, env| Ok(Messenger::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

pub(crate) const TEXT: Limit = Limit::utf16(2000);

const fn each_second(calls: &'static [Call], count: u32) -> Rate {
    Rate { calls, scope: RateScope::Install, shared_only: false, count, per: Duration::from_secs(1), burst: count }
}

/// A Facebook Page on Messenger.
pub struct Messenger {
    pub(crate) app: App,
    /// The Page's id.
    pub(crate) page: Live<String>,
    names: Lookups<UserId, String>,
    registers: bool,
    profile: Profile,
}

impl Messenger {
    /// A Page set up by the variables that [`MessengerConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(MessengerConfig::default())
    }

    /// A Page with these settings. What they leave out comes from the process's environment.
    pub fn new(config: MessengerConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A Page with these settings. What they leave out comes from `env`.
    pub fn with_env(config: MessengerConfig, env: &Env) -> Result<Self, ConfigError> {
        let credentials = Credentials {
            token: (required_secret(config.page_access_token.as_ref(), env, PAGE_ACCESS_TOKEN)?, PAGE_ACCESS_TOKEN),
            app_secret: (required_secret(config.app_secret.as_ref(), env, APP_SECRET)?, APP_SECRET),
            verify_token: required_secret(config.verify_token.as_ref(), env, VERIFY_TOKEN)?,
        };
        let url = api_url(config.api_url.as_deref(), env, API_URL, GRAPH_URL)?;
        let mut profile = Profile::new(FACTORY.kind, "Messenger");
        profile.rates = vec![each_second(&[Call::Post, Call::React], 300), each_second(&[Call::Read], 2)];
        profile.dedupe_ttl = DEDUPE_TTL;
        // Each message rings a phone, and none can be edited.
        (profile.joins_steps, profile.tool_display) = (true, ToolDisplayMode::Hidden);
        Ok(Self {
            app: App::new(profile.name, "page", url, credentials, failure::reason)?,
            page: Live::default(),
            names: Lookups::new(Duration::from_secs(24 * 3600)),
            registers: config.register_webhook.unwrap_or(true),
            profile,
        })
    }

    /// An app that may not read names is not asked again for a day.
    async fn name(&self, user: &UserId) -> PlatformResult<String> {
        match self.app.api.get(&[user]).query(&[("fields", "first_name,last_name")]).read::<Value>().await {
            Ok(person) => Ok(format!("{} {}", person.string("first_name"), person.string("last_name")).trim().into()),
            Err(failed) if failed.error.failure.may_pass() => Err(failed.into()),
            Err(_) => Ok(String::new()),
        }
    }
}

#[async_trait]
impl Adapter for Messenger {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&Plain, TEXT);
        (abilities.cards, abilities.action_bytes, abilities.file_bytes) = (true, card::ACTION_BYTES, 25_000_000);
        let refresh = Some(Duration::from_secs(15));
        abilities.status = Some(StatusKind { refresh, needs_clearing: true, shows_text: false });
        abilities
    }

    async fn start(&self, _cx: AdapterCx) -> PlatformResult<Started> {
        let me: Value = self.app.api.get(&["me"]).query(&[("fields", "id,name")]).read().await?;
        let id = me.given("id").ok_or_else(|| Failure::Rejected.because("Meta did not say whose token this is"))?;
        self.page.set(id.to_owned());
        Ok(Started { summary: format!("{}, webhook", me.string("name")), ..Started::default() })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        let page = self.page.for_request()?;
        self.app.receive(&request, |entry, events| decode::entry(entry, &page, events))
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post.content).await
    }

    async fn enrich(&self, event: &mut Event) -> PlatformResult<()> {
        let user = &event.author.id;
        if !user.is_empty() {
            event.author.name = self.names.briefly(user, || self.name(user)).await.unwrap_or_default();
        }
        Ok(())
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
        self.registers.then_some(self)
    }
}
