//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{required_secret, required_text, text, url};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::live::Live;
use channels_adapter_kit::lookups::Lookups;
use channels_adapter_kit::verify::HmacSha256;
use channels_adapter_kit::webhook;
use channels_core::adapter::{
    Abilities, AdapterCx, DirectMessages, Downloads, Editor, Failure, History, Listener, PlatformResult, Post, Profile,
    Reactions, ReadBack, Received, Refusal, Request, Started, Status, StatusKind,
};
use channels_core::setup::Setup;
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, Event, ExposeSecret, MessageId, SecretString, ThreadRef, async_trait,
    from_settings,
};
use serde_json::Value;

use crate::config::{BASE_URL, BOT_TOKEN, CALLBACK_URL, MOST_CATCH_UP};
use crate::dialect::{MattermostMarkdown, PLAIN_LIMIT, TEXT_LIMIT};
use crate::{MattermostConfig, buttons, failure, setup};

/// Builds [`Mattermost`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "mattermost",
    schema: || schemars::schema_for!(MattermostConfig),
    build: |settings, env| Ok(Mattermost::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

/// The server's default.
const FILE_BYTES: u64 = 100 << 20;
/// Clients show it for five seconds.
const TYPING: StatusKind =
    StatusKind { refresh: Some(Duration::from_secs(4)), needs_clearing: false, shows_text: false };
const KEEP_LOOKUPS: Duration = Duration::from_secs(3600);

/// A bot on Mattermost.
pub struct Mattermost {
    pub(crate) api: Api,
    pub(crate) token: SecretString,
    /// Signs what buttons carry.
    pub(crate) signer: HmacSha256,
    pub(crate) threads: bool,
    pub(crate) catch_up: Duration,
    pub(crate) live: Live<Site>,
    /// User names, by id.
    pub(crate) names: Lookups<String, String>,
    /// Whether a channel is a DM.
    pub(crate) directs: Lookups<String, bool>,
    /// A post's root, or nothing if it is one.
    pub(crate) roots: Lookups<String, String>,
    callback_url: Option<String>,
    profile: Profile,
}

/// What start-up learned.
pub(crate) struct Site {
    pub id: String,
    pub username: String,
    pub is_bot: bool,
    /// Where presses go, if there can be buttons.
    pub webhook: Option<String>,
    /// What the server signs presses with.
    pub public_key: Vec<u8>,
    pub is_open: bool,
    pub file_bytes: u64,
}

impl Mattermost {
    /// A bot set up by the variables that [`MattermostConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(MattermostConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: MattermostConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: MattermostConfig, env: &Env) -> Result<Self, ConfigError> {
        let mut base = url("base_url", BASE_URL, &required_text(config.base_url.as_deref(), env, BASE_URL)?)?;
        base.set_path(&format!("{}/api/v4", base.path().trim_end_matches('/').trim_end_matches("/api/v4")));
        let token = required_secret(config.bot_token.as_ref(), env, BOT_TOKEN)?;
        let callback_url = text(config.callback_url.as_deref(), env, CALLBACK_URL);
        callback_url.as_deref().map(|text| url("callback_url", CALLBACK_URL, text)).transpose()?;
        if config.catch_up > MOST_CATCH_UP {
            return Err(ConfigError::at("catch_up", "it can be 24 hours at most"));
        }
        // It counts as open to strangers, since a site's sign-up can be opened at any time.
        let profile = Profile::new(FACTORY.kind, "Mattermost");
        Ok(Self {
            api: Api::new(profile.name, base)?.bearer(&token, BOT_TOKEN)?.errors(failure::reason),
            signer: HmacSha256::new(token.expose_secret()),
            token,
            threads: config.threads,
            catch_up: config.catch_up,
            live: Live::default(),
            names: Lookups::new(KEEP_LOOKUPS),
            directs: Lookups::new(KEEP_LOOKUPS),
            roots: Lookups::new(KEEP_LOOKUPS),
            callback_url,
            profile,
        })
    }

    /// The REST API with the bot's token, for calls of your own. Paths are under `/api/v4`.
    pub fn api(&self) -> &Api {
        &self.api
    }
}

#[async_trait]
impl Adapter for Mattermost {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&MattermostMarkdown, TEXT_LIMIT);
        (abilities.plain_limit, abilities.status) = (PLAIN_LIMIT, Some(TYPING));
        (abilities.cards, abilities.file_bytes) = match self.live.get() {
            Ok(site) => (site.webhook.is_some(), site.file_bytes),
            Err(_) => (self.callback_url.is_some(), FILE_BYTES),
        };
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        if !cx.gateway() {
            return Err(Failure::Rejected.because("Mattermost's messages come by WebSocket, so `gateway` must stay on"));
        }
        let elsewhere = || Failure::Rejected.because(format!("no Mattermost answers there. Check {BASE_URL}"));
        let me = match self.api.get(&["users", "me"]).send().await {
            Err(failed) if matches!(failed.status, 300..400 | 404) => return Err(elsewhere()),
            answer => answer?.value(),
        };
        let (id, username) = me.given("id").zip(me.given("username")).ok_or_else(elsewhere)?;
        // Servers before version 11 need the format.
        let config: Value = self.api.get(&["config", "client"]).query(&[("format", "old")]).read().await?;
        let public_key = buttons::public_key(config.string("AsymmetricSigningPublicKey"));
        let origin = self.callback_url.as_deref().or(cx.public_url()).filter(|_| public_key.is_some());
        let webhook = origin.map(|origin| format!("{}{}/webhook", origin.trim_end_matches('/'), cx.prefix()));
        let summary = format!("@{username}, WebSocket, {}", if webhook.is_some() { "buttons" } else { "no buttons" });
        let file_bytes = config.string("MaxFileSize").parse().unwrap_or(FILE_BYTES);
        self.live.set(Site {
            id: id.to_owned(),
            username: username.to_owned(),
            is_bot: me["is_bot"] == true,
            webhook,
            public_key: public_key.unwrap_or_default(),
            is_open: config["EnableOpenServer"] == "true",
            file_bytes: if config["EnableFileAttachments"] == "false" { 0 } else { file_bytes },
        });
        Ok(Started { summary, handle: Some(username.to_owned()), links: vec![] })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        webhook::posted(&request)?;
        let event = self.press(&webhook::json(&request.body)?, &*self.live.for_request()?)?;
        Ok(Received { events: vec![event], ..Received::reply("application/json", "{}") })
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await
    }

    async fn enrich(&self, event: &mut Event) -> PlatformResult<()> {
        self.name(&mut event.author).await;
        Ok(())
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
}
