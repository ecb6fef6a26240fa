//! The adapter, and the facts that it states.

use std::sync::Arc;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{api_url, required_secret, url};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::jwt::Verifier;
use channels_adapter_kit::live::Live;
use channels_adapter_kit::oauth::OAuth;
use channels_adapter_kit::read_back::Confirmed;
use channels_adapter_kit::token::{Token, Tokens};
use channels_adapter_kit::webhook;
use channels_core::adapter::{
    Abilities, Acknowledger, AdapterCx, DirectMessages, Downloads, Editor, History, PlatformResult, Post, Profile,
    Reactions, ReadBack, Received, Refusal, Request, Started, Status, Streaming,
};
use channels_core::setup::Setup;
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, Event, EventKind, InstallId, MessageId, ThreadKind, ThreadRef, UserId,
    async_trait, from_settings,
};

use crate::config::{API_URL, APP_ID, PASSWORD, TENANT, guid};
use crate::graph::Graph;
use crate::stream::Streams;
use crate::{AppType, TeamsConfig, failure, files, limits, setup, verify};

/// Builds [`Teams`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "teams",
    schema: || schemars::schema_for!(TeamsConfig),
    build: |settings, env| Ok(Teams::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

/// A bot on Microsoft Teams.
pub struct Teams {
    pub(crate) app_id: String,
    /// The tenant from the settings.
    pub(crate) tenant: Option<String>,
    /// If so, each tenant is an install.
    pub(crate) serves_any_tenant: bool,
    /// The Bot Connector. It refuses to call a service URL on another origin.
    pub(crate) api: Api,
    pub(crate) graph: Option<Graph>,
    pub(crate) verifier: Verifier,
    pub(crate) openid_url: String,
    pub(crate) storage: &'static [&'static str],
    pub(crate) streams: Streams,
    pub(crate) confirmed: Confirmed,
    pub(crate) cx: Live<AdapterCx>,
    token: Arc<Token>,
    profile: Profile,
}

impl Teams {
    /// A bot set up by the variables that [`TeamsConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(TeamsConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: TeamsConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: TeamsConfig, env: &Env) -> Result<Self, ConfigError> {
        let app_id = guid(config.app_id.as_deref(), "app_id", env, APP_ID)?;
        let app_id = app_id.ok_or_else(|| ConfigError::new(format!("{APP_ID} is not set")))?;
        let password = required_secret(config.app_password.as_ref(), env, PASSWORD)?;
        let tenant = guid(config.tenant_id.as_deref(), "tenant_id", env, TENANT)?;
        let hosts = config.cloud.hosts();
        let issuing_tenant = match (config.app_type, &tenant) {
            (Some(AppType::MultiTenant), _) | (None, None) => hosts.shared_tenant,
            (_, Some(tenant)) => tenant,
            (_, None) => return Err(ConfigError::new(format!("a single-tenant bot needs {TENANT}"))),
        };
        let address = |key, setting: &Option<String>, usual| url(key, key, setting.as_deref().unwrap_or(usual));
        let serves_any_tenant = config.other_tenants || tenant.is_none();
        let profile = limits::profile(serves_any_tenant);

        let api = Api::new(profile.name, api_url(config.api_url.as_deref(), env, API_URL, hosts.service)?)?;
        let login = api.beside(address("login_url", &config.login_url, hosts.login)?);
        let client = app_id.clone();
        let token_of = move |tenant: &str, resource: &str| {
            let mut endpoint = login.base().clone();
            if let Ok(mut path) = endpoint.path_segments_mut() {
                path.pop_if_empty().extend([tenant, "oauth2", "v2.0", "token"]);
            }
            let oauth = OAuth::with_client(login.beside(endpoint), &client, &password, PASSWORD);
            oauth.client_credentials(&format!("{resource}/.default"))
        };
        let token = Arc::new(token_of(issuing_tenant, hosts.issuer));
        let graph = api.beside(address("graph_url", &config.graph_url, hosts.graph)?).errors(failure::of_graph);
        let graph = Graph::new(graph, move |tenant| token_of(tenant, hosts.graph));
        let openid_url = config.openid_url.unwrap_or_else(|| hosts.keys.to_owned());
        Ok(Self {
            api: api.tokens(token.clone()).errors(failure::reason),
            graph: config.graph.unwrap_or(true).then_some(graph),
            verifier: verify::verifier(&openid_url, hosts.issuer, &app_id)?,
            storage: hosts.storage,
            streams: Streams::default(),
            confirmed: Confirmed::default(),
            cx: Live::default(),
            app_id,
            tenant,
            serves_any_tenant,
            openid_url,
            token,
            profile,
        })
    }

    /// The Bot Connector's API with the bot's token, for calls that the adapter does not make.
    pub fn api(&self) -> &Api {
        &self.api
    }

    /// The tenant that an install stands for.
    pub(crate) fn tenant_of<'a>(&'a self, install: &'a InstallId) -> &'a str {
        self.tenant.as_deref().filter(|_| install.is_empty()).unwrap_or(install)
    }

    /// Whether this is the bot's id in an activity.
    pub(crate) fn is_me(&self, id: &str) -> bool {
        id.strip_prefix("28:").is_some_and(|app| app.eq_ignore_ascii_case(&self.app_id))
    }
}

#[async_trait]
impl Adapter for Teams {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&limits::DIALECT, limits::TEXT);
        abilities.cards = true;
        abilities.file_bytes = limits::PICTURE_BYTES;
        abilities.status = (thread.kind != ThreadKind::Thread).then_some(limits::TYPING);
        if thread.is_direct() {
            abilities.file_bytes = limits::FILE_BYTES;
            abilities.streaming =
                Some(Streaming::Native { streamer: self, limit: limits::TEXT, lifetime: limits::STREAM_LIFETIME });
        }
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        self.token.token(None).await?;
        self.cx.set(cx);
        let tenants = self.tenant.as_ref().filter(|_| !self.serves_any_tenant);
        let tenants = tenants.map_or("every tenant".to_owned(), |tenant| format!("tenant {tenant}"));
        Ok(Started { summary: format!("app {} for {tenants}, webhook", self.app_id), ..Started::default() })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        webhook::posted(&request)?;
        let activity = self.verified(&request).await?;
        if (activity.string("type"), activity.string("name")) == ("invoke", "fileConsent/invoke") {
            return self.take_consent(&activity).await.map(|()| Received::events([]));
        }
        Ok(Received::events(self.events(&activity).unwrap_or_default()))
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, &self.activity(thread, post.content, Some(post.key)).await?).await
    }

    async fn enrich(&self, event: &mut Event) -> PlatformResult<()> {
        let EventKind::Message(message) = &mut event.kind else { return Ok(()) };
        self.type_pictures(&mut message.attachments).await
    }

    fn person_of(&self, key: &str) -> Option<(InstallId, UserId)> {
        files::recipient(key)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(self)
    }

    fn read_back(&self) -> Option<&dyn ReadBack> {
        self.graph.as_ref().map(|_| self as _)
    }

    fn history(&self) -> Option<&dyn History> {
        self.graph.as_ref().map(|_| self as _)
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
