//! The adapter itself: what it holds, how it starts, and what it can do.

use std::sync::Arc;

use channels_adapter_kit::live::Live;
use channels_adapter_kit::seal::Sealer;
use channels_adapter_kit::vault::Vault;
use channels_core::adapter::{
    Abilities, Acknowledger, AdapterCx, DirectMessages, Downloads, Editor, Failure, History, Listener, PlatformResult,
    Post, Profile, Reactions, ReadBack, Received, Refusal, Request, Started, Status, Streaming, Threads,
};
use channels_core::setup::{Registrar, Setup};
use channels_core::{
    Adapter, ConfigError, Env, Event, ExposeSecret, InstallId, MessageId, SecretString, ThreadRef, async_trait,
};
use slack_morphism::SlackApiToken;
use slack_morphism::signature_verifier::SlackEventSignatureVerifier;

use crate::api::{Api, Client};
use crate::config::{Access, AppEditor, SlackConfig};
use crate::decode::Roots;
use crate::installs::{Install, Installs};
use crate::names::{self, Names};
use crate::oauth::OAuth;
use crate::{limits, thread};

/// The Slack adapter.
pub struct Slack {
    profile: Profile,
    credentials: Credentials,
    pub(crate) live: Live<Running>,
    pub(crate) api: Api,
    pub(crate) verifier: Option<SlackEventSignatureVerifier>,
    pub(crate) app_token: Option<SlackApiToken>,
    pub(crate) editor: Option<AppEditor>,
    /// The scopes that the bot token should have.
    pub(crate) scopes: Vec<String>,
    pub(crate) agent_view: bool,
    pub(crate) command: Option<String>,
    pub(crate) names: Names,
    pub(crate) roots: Roots,
}

enum Credentials {
    One(SecretString),
    Many(Arc<OAuth>, Arc<Sealer>),
}

/// What is known once the adapter has started.
pub(crate) struct Running {
    pub cx: AdapterCx,
    pub installs: Installs,
    /// What a mention of the bot reads as: one word.
    pub handle: String,
}

impl std::fmt::Debug for Slack {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Slack").field("socket_mode", &self.app_token.is_some()).finish_non_exhaustive()
    }
}

impl Slack {
    /// Reads every setting from the environment.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(SlackConfig::default())
    }

    /// Takes what `config` leaves out from the environment.
    pub fn new(config: SlackConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// Takes what `config` leaves out from `env`.
    pub fn with_env(config: SlackConfig, env: &Env) -> Result<Self, ConfigError> {
        let config = config.check(env)?;
        let api = Api::new(config.api_url)?;
        let credentials = match config.access {
            Access::One(token) => Credentials::One(token),
            Access::Many(app) => {
                let sealer = Sealer::new(&app.encryption_key, "SLACK_ENCRYPTION_KEY")?;
                Credentials::Many(OAuth::new(app, &api.http)?.into(), sealer.into())
            }
        };
        Ok(Self {
            profile: limits::profile(matches!(credentials, Credentials::Many(..))),
            credentials,
            live: Live::default(),
            api,
            verifier: config.signing_secret.map(|key| SlackEventSignatureVerifier::new(&key.expose_secret().into())),
            app_token: config.app_token.map(|token| SlackApiToken::new(token.expose_secret().into())),
            editor: config.editor,
            scopes: config.scopes,
            agent_view: config.agent_view,
            command: config.command,
            names: names::cache(),
            roots: Roots::default(),
        })
    }

    /// The slack-morphism client, for your own calls. It neither paces nor retries.
    ///
    /// ```no_run
    /// # async fn example(slack: &channels_adapter_slack::Slack, thread: &channels_core::ThreadRef) -> channels_core::Result<()> {
    /// let token = slack.token(&thread.id.install).await?;
    /// let me = slack.client().open_session(&token).auth_test().await?;
    /// # Ok(()) }
    /// ```
    pub fn client(&self) -> &Client {
        &self.api.client
    }

    /// A bot token that works now. With many workspaces, the adapter must have started.
    pub async fn token(&self, install: &InstallId) -> PlatformResult<SlackApiToken> {
        match &self.credentials {
            Credentials::One(token) => Ok(SlackApiToken::new(token.expose_secret().into())),
            Credentials::Many(..) => Ok(self.install(install).await?.token()),
        }
    }

    pub(crate) fn has_many_workspaces(&self) -> bool {
        matches!(self.credentials, Credentials::Many(..))
    }
}

#[async_trait]
impl Adapter for Slack {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, thread: &ThreadRef) -> Abilities<'_> {
        let in_thread = thread::root(thread).is_some();
        let streams = in_thread && (thread.is_direct() || thread::recipient(thread).is_some());
        let mut abilities = Abilities::new(&limits::DIALECT, limits::MARKDOWN);
        abilities.plain_limit = limits::PLAIN;
        abilities.streaming = streams.then_some(Streaming::Native {
            streamer: self,
            limit: limits::STREAM,
            lifetime: limits::STREAM_LIFETIME,
        });
        abilities.cards = true;
        abilities.action_bytes = limits::ACTION_BYTES;
        abilities.file_bytes = limits::FILE_BYTES;
        abilities.status =
            in_thread.then_some(if self.agent_view { limits::SESSION_STATUS } else { limits::TEXT_STATUS });
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        let ingress = match (self.app_token.is_some() && cx.gateway(), self.verifier.is_some()) {
            (true, _) => "Socket Mode",
            (false, true) => "webhooks",
            (false, false) => {
                return Err(Failure::Rejected.because("with `gateway` off, webhooks need SLACK_SIGNING_SECRET"));
            }
        };
        let (mut started, mut warning) = (Started::default(), String::new());
        let (installs, name, place) = match &self.credentials {
            Credentials::One(token) => {
                let answer = self.auth_test(token.expose_secret()).await.map_err(|error| {
                    error.failure.because(format!("cannot sign in with SLACK_BOT_TOKEN: {}", error.detail))
                })?;
                if let Some(missing) = self.missing_scopes(&answer) {
                    tracing::warn!("Slack: {}. {}", missing.what, missing.fix);
                    warning = format!("; {}. {}", missing.what, missing.fix);
                }
                let (me, install) = (&answer.body, Install::new(token.expose_secret(), &answer.body));
                let (name, team) = (me["user"].as_str(), me["team"].as_str().unwrap_or("one workspace"));
                (Installs::One(install.into()), name.unwrap_or(cx.user_name()).to_owned(), team.to_owned())
            }
            Credentials::Many(oauth, sealer) => {
                started.links.push(("Add to Slack".to_owned(), "install".to_owned()));
                let installs = Installs::Many(oauth.clone(), Vault::new(cx.clone(), sealer.clone()));
                (installs, cx.user_name().to_owned(), "many workspaces".to_owned())
            }
        };
        let handle = name.replace(char::is_whitespace, "_");
        started.summary = format!("@{handle} in {place}, by {ingress}{warning}");
        started.handle = Some(handle.clone());
        self.live.set(Running { cx, installs, handle });
        Ok(started)
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        let live = self.live.for_request()?;
        match (request.path.as_str(), &live.installs) {
            ("webhook", _) => self.webhook(&live, &request).await,
            ("install", Installs::Many(oauth, _)) => oauth.begin(&live.cx, &request).await,
            ("oauth/callback", Installs::Many(oauth, vault)) => {
                oauth.finish(&live.cx, vault, &self.api, &request).await
            }
            _ => Err(Refusal::not_found()),
        }
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await
    }

    async fn enrich(&self, event: &mut Event) -> PlatformResult<()> {
        self.look_up(event).await
    }

    fn listener(&self) -> Option<&dyn Listener> {
        self.app_token.is_some().then_some(self)
    }

    fn setup(&self) -> Option<&dyn Setup> {
        Some(self)
    }

    /// Not beside a socket, which another instance may hold.
    fn registrar(&self) -> Option<&dyn Registrar> {
        (self.editor.is_some() && self.app_token.is_none()).then_some(self)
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

    fn acknowledger(&self) -> Option<&dyn Acknowledger> {
        Some(self)
    }

    fn threads(&self) -> Option<&dyn Threads> {
        Some(self)
    }

    fn direct_messages(&self) -> Option<&dyn DirectMessages> {
        Some(self)
    }
}

impl Threads for Slack {
    fn under(&self, room: &ThreadRef, message: &MessageId, _title: &str) -> ThreadRef {
        crate::thread::at(&room.id.install, &room.id.room, Some(message), false)
    }
}
