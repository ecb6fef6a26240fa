//! The adapter, and the facts that it states.

use std::sync::Arc;
use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{api_url, required_secret, text, url};
use channels_adapter_kit::http::without_effect;
use channels_adapter_kit::live::Live;
use channels_adapter_kit::oauth::OAuth;
use channels_adapter_kit::seal::Sealer;
use channels_adapter_kit::vault::Vault;
use channels_adapter_kit::verify::HmacSha256;
use channels_core::adapter::{
    Abilities, AdapterCx, Call, Downloads, Editor, Failure, History, PlatformResult, Post, Profile, Rate, RateScope,
    Reactions, Received, Refusal, Request, Started, Status, StatusKind,
};
use channels_core::markdown::Limit;
use channels_core::settings::{ChannelSettings, ToolDisplayMode};
use channels_core::setup::{Registrar, Setup};
use channels_core::{
    Adapter, AdapterFactory, ConfigError, Env, Event, EventKind, ExposeSecret, MessageId, SecretString, ThreadRef,
    async_trait, from_settings,
};

use crate::config::{ACCESS_TOKEN, API_KEY, CLIENT_SECRET, Credentials, ENCRYPTION_KEY, WEBHOOK_SECRET};
use crate::sessions::{Sessions, session_of};
use crate::text::{DIALECT, LIMIT};
use crate::workspaces::{Installable, Running, Served};
use crate::{LinearConfig, Mode, failure, setup};

/// Builds [`Linear`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "linear",
    schema: || schemars::schema_for!(LinearConfig),
    build: |settings, env| Ok(Linear::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

/// What the free plan takes.
const FILE_BYTES: u64 = 10_000_000;
/// A session goes stale after 30 quiet minutes.
const STATUS: StatusKind =
    StatusKind { refresh: Some(Duration::from_secs(600)), needs_clearing: false, shows_text: false };

/// A bot on Linear.
///
/// A thread's room is the id of its issue, or of whatever else was commented on. Its topic is the id of the first
/// comment, or `session:` and the session's id.
pub struct Linear {
    profile: Profile,
    pub(crate) mode: Mode,
    pub(crate) api: Api,
    pub(crate) uploads: Api,
    pub(crate) secret: SecretString,
    pub(crate) signatures: HmacSha256,
    pub(crate) other_name: Option<String>,
    pub(crate) installable: Option<Installable>,
    pub(crate) sessions: Sessions,
    pub(crate) live: Live<Running>,
}

fn profile(credentials: &Credentials) -> Profile {
    let hourly = if matches!(credentials, Credentials::ApiKey(_)) { 2500 } else { 5000 };
    let mut profile = Profile::new(FACTORY.kind, "Linear");
    profile.open_to_strangers = false;
    profile.idempotent_sends = true;
    // A response ends a session's work, and a comment notifies the issue's subscribers.
    profile.joins_steps = true;
    profile.tool_display = ToolDisplayMode::Hidden;
    profile.update_interval = Duration::from_secs(3);
    profile.rates = vec![Rate {
        calls: &[Call::Post, Call::Edit, Call::React, Call::Status],
        scope: RateScope::Install,
        shared_only: false,
        // The rest is left for look-ups.
        count: hourly * 3 / 4,
        per: Duration::from_secs(3600),
        burst: hourly / 5,
    }];
    profile
}

impl Linear {
    /// A bot set up by the variables that [`LinearConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(LinearConfig::default())
    }

    /// A bot with these settings. What they leave out comes from the process's environment.
    pub fn new(config: LinearConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A bot with these settings. What they leave out comes from `env`.
    pub fn with_env(config: LinearConfig, env: &Env) -> Result<Self, ConfigError> {
        let credentials = config.credentials(env)?;
        let mode = config.mode_with(&credentials)?;
        let secret = required_secret(config.webhook_secret.as_ref(), env, WEBHOOK_SECRET)?;
        let endpoint = api_url(config.api_url.as_deref(), env, "LINEAR_API_URL", "https://api.linear.app/graphql")?;
        let uploads = text(config.uploads_url.as_deref(), env, "LINEAR_UPLOADS_URL");
        let uploads =
            url("uploads_url", "LINEAR_UPLOADS_URL", uploads.as_deref().unwrap_or("https://uploads.linear.app"))?;
        let api = Api::new("Linear", endpoint)?;
        let (mut apis, mut installable) = ([api.clone().errors(failure::reason), api.beside(uploads)].map(Ok), None);
        match &credentials {
            Credentials::ApiKey(key) => apis = apis.map(|api| api?.secret_header("authorization", "", key, API_KEY)),
            Credentials::AccessToken(token) => apis = apis.map(|api| api?.bearer(token, ACCESS_TOKEN)),
            Credentials::App { id, secret } => {
                let (mut endpoint, scope) = (api.base().clone(), config.scope(mode));
                endpoint.set_path("/oauth/token");
                let oauth = OAuth::with_client(api.beside(endpoint), id, secret, CLIENT_SECRET);
                if config.workspaces.is_empty() {
                    let token = Arc::new(oauth.client_credentials(&scope));
                    apis = apis.map(|api| Ok(api?.tokens(token.clone())));
                } else {
                    let key = required_secret(config.encryption_key.as_ref(), env, ENCRYPTION_KEY)?;
                    let (sealer, workspaces) = (Arc::new(Sealer::new(&key, ENCRYPTION_KEY)?), config.workspaces);
                    installable = Some(Installable { oauth, sealer, client_id: id.clone(), scope, workspaces });
                }
            }
        }
        let [api, uploads] = apis;
        let other_name = text(config.bot_username.as_deref(), env, "LINEAR_BOT_USERNAME");
        Ok(Self {
            profile: profile(&credentials),
            mode,
            api: api?,
            uploads: uploads?,
            signatures: HmacSha256::new(secret.expose_secret()),
            secret,
            other_name: other_name.map(|name| name.trim_start_matches('@').to_owned()),
            installable,
            sessions: Sessions::new(config.thinking),
            live: Live::default(),
        })
    }

    fn in_mode(&self, mode: Mode) -> Option<&Self> {
        (self.mode == mode).then_some(self)
    }
}

#[async_trait]
impl Adapter for Linear {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&DIALECT, LIMIT);
        // Each character may need an escape.
        abilities.plain_limit = Limit::utf16(LIMIT.max / 2);
        abilities.file_bytes = FILE_BYTES;
        if session_of(thread).is_some() {
            (abilities.cards, abilities.action_bytes, abilities.status) = (true, 64, Some(STATUS));
            abilities.needs_answer = true;
        }
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        let way = if self.mode == Mode::Comments { "comments" } else { "agent sessions" };
        if let Some(Installable { sealer, .. }) = &self.installable {
            let (users, grants) = (Vault::new(cx.clone(), sealer.clone()), Vault::new(cx.clone(), sealer.clone()));
            self.live.set(Running { cx, served: Served::Installed { users, grants } });
            let links = vec![("Install".into(), "install".into())];
            return Ok(Started { summary: format!("{way} in each workspace that installs it"), handle: None, links });
        }
        let me = self.identify(None).await.map_err(without_effect)?;
        if self.mode == Mode::AgentSessions && !me.is_app {
            return Err(Failure::Credentials.because("the token is a person's: sessions need one made with actor=app"));
        }
        let summary = format!("@{} in {}, {way} by webhook", me.name, me.workspace_key);
        let handle = Some(me.name.clone());
        self.live.set(Running { cx, served: Served::One(Arc::new(me)) });
        Ok(Started { summary, handle, links: Vec::new() })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        match request.path.as_str() {
            "install" | "oauth/callback" => Box::pin(self.install(&request)).await,
            _ => self.webhook(&request).await,
        }
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        match session_of(thread) {
            Some(session) => self.post_activity(&thread.id.install, session, post).await,
            None => self.post_comment(thread, post).await,
        }
        .map(Some)
    }

    async fn enrich(&self, event: &mut Event) -> PlatformResult<()> {
        let Event { key, thread, kind, .. } = event;
        if let Some(session) = session_of(thread) {
            let is_new = matches!(kind, EventKind::Message(message) if message.starts_thread);
            self.begin_turn(&thread.id.install, session, is_new.then_some(key.as_str())).await;
        }
        let EventKind::Message(message) = kind else { return Ok(()) };
        if message.starts_thread && self.mode == Mode::Comments {
            self.quote_issue(thread, message).await;
        }
        self.type_files(&thread.id.install, message).await;
        Ok(())
    }

    fn adjust_defaults(&self, settings: &mut ChannelSettings) {
        if self.mode == Mode::AgentSessions {
            settings.tool_display = Some(ToolDisplayMode::Cards);
        }
    }

    // Activities never change.
    fn editor(&self) -> Option<&dyn Editor> {
        Some(self.in_mode(Mode::Comments)?)
    }

    // A session comes with its context.
    fn history(&self) -> Option<&dyn History> {
        Some(self.in_mode(Mode::Comments)?)
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(self)
    }

    fn reactions(&self) -> Option<&dyn Reactions> {
        Some(self)
    }

    fn downloads(&self) -> Option<&dyn Downloads> {
        Some(self)
    }

    fn setup(&self) -> Option<&dyn Setup> {
        Some(self)
    }

    fn registrar(&self) -> Option<&dyn Registrar> {
        let is_admin = matches!(&self.live.get().ok()?.served, Served::One(me) if me.is_admin && !me.is_app);
        is_admin.then_some(self)
    }
}
