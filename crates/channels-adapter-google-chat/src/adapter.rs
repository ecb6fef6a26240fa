//! The adapter, and the facts that it states.

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{api_url, required_secret, required_text, url};
use channels_adapter_kit::live::Live;
use channels_adapter_kit::token::Token;
use channels_adapter_kit::webhook;
use channels_core::adapter::{
    Abilities, Acknowledger, AdapterCx, Call, DirectMessages, Downloads, Editor, History, PlatformResult, Post,
    Profile, Rate, RateScope, Received, Refusal, Request, Started,
};
use channels_core::markdown::{CommonMark, Limit};
use channels_core::setup::{Setup, webhook_url};
use channels_core::{Adapter, AdapterFactory, ConfigError, Env, MessageId, ThreadRef, async_trait, from_settings};

use crate::account::Account;
use crate::config::{API_URL, CREDENTIALS, DEFAULT_API_URL, PROJECT_NUMBER};
use crate::verify::{Gate, Issuers};
use crate::{GoogleChatConfig, decode, failure, setup};

/// Builds [`GoogleChat`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "google-chat",
    schema: || schemars::schema_for!(GoogleChatConfig),
    build: |settings, env| Ok(GoogleChat::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

/// Messages are sent as Markdown. Chat's older markup has no escapes, so literal text could not stay literal.
pub(crate) const DIALECT: CommonMark = CommonMark {
    tables: false,
    headings: false,
    images: false,
    joins_lines: true,
    mass_mentions: &["<users/all", "<chat-user"],
};
/// A whole message holds 32,000 bytes.
const TEXT: Limit = Limit::bytes(28_000);
/// Leaves room for escapes.
const PLAIN: Limit = Limit::bytes(14_000);

/// An app on Google Chat.
pub struct GoogleChat {
    pub(crate) api: Api,
    /// The token that lists messages, if `history` is on.
    pub(crate) reader: Option<Token>,
    pub(crate) session: Live<Session>,
    /// The app's user id, which only its own posts reveal.
    pub(crate) me: Live<String>,
    email: String,
    endpoint: Option<String>,
    issuers: Issuers,
    profile: Profile,
}

pub(crate) struct Session {
    pub endpoint: Option<String>,
    pub gate: Gate,
}

impl GoogleChat {
    /// An app set up by the variables that [`GoogleChatConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(GoogleChatConfig::default())
    }

    /// An app with these settings. What they leave out comes from the process's environment.
    pub fn new(config: GoogleChatConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// An app with these settings. What they leave out comes from `env`.
    pub fn with_env(config: GoogleChatConfig, env: &Env) -> Result<Self, ConfigError> {
        let account = Account::read(&required_secret(config.credentials.as_ref(), env, CREDENTIALS)?, env)?;
        let project = required_text(config.project_number.map(|it| it.to_string()).as_deref(), env, PROJECT_NUMBER)?;
        let not_a_number = |_| ConfigError::new(format!("{PROJECT_NUMBER} must be the project's number, not its id"));
        let endpoint = config.endpoint_url.map(|given| given.trim().to_owned());
        endpoint.as_deref().map(|given| url("endpoint_url", "public_url", given)).transpose()?;

        let rate = |scope, count| {
            let (calls, per) = (&[Call::Post, Call::Edit], Duration::from_secs(60));
            Rate { calls, scope, shared_only: false, count, per, burst: count / 20 }
        };
        let mut profile = Profile::new(FACTORY.kind, "Google Chat");
        (profile.open_to_strangers, profile.idempotent_sends) = (config.public, true);
        profile.rates = vec![rate(RateScope::Room, 60), rate(RateScope::Install, 3000)];
        // All apps in a space share its one write a second.
        profile.update_interval = Duration::from_secs(2);
        // The body is read before its token is checked.
        profile.max_body = 1 << 20;

        let api = Api::new(profile.name, api_url(config.api_url.as_deref(), env, API_URL, DEFAULT_API_URL)?)?;
        let token = account.token(&api, "chat.bot");
        Ok(Self {
            reader: config.history.then(|| account.token(&api, "chat.app.messages.readonly")),
            api: api.tokens(token).errors(failure::reason),
            issuers: Issuers::new(project.parse().map_err(not_a_number)?, config.keys_url.as_deref())?,
            session: Live::default(),
            me: Live::default(),
            email: account.email,
            endpoint,
            profile,
        })
    }

    /// The API with the app's token, for calls that the adapter does not make. Paths start with `v1`.
    pub fn api(&self) -> &Api {
        &self.api
    }
}

#[async_trait]
impl Adapter for GoogleChat {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _: &ThreadRef) -> Abilities<'_> {
        let mut abilities = Abilities::new(&DIALECT, TEXT);
        (abilities.cards, abilities.plain_limit) = (true, PLAIN);
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        // It fails unless the project has turned the API on and configured an app.
        self.api.get(&["v1", "spaces"]).query(&[("pageSize", "1")]).send().await?;
        let endpoint = self.endpoint.clone().or_else(|| webhook_url(&*cx));
        self.session.set(Session { gate: self.issuers.gate(endpoint.as_deref()), endpoint });
        Ok(Started { summary: format!("{}, webhook", self.email), ..Started::default() })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        webhook::posted(&request)?;
        let payload = webhook::json(&request.body);
        self.session.for_request()?.gate.check(&request, payload.as_ref().unwrap_or(&serde_json::Value::Null)).await?;
        // With any other answer, Chat tells the person that the app is not responding.
        Ok(Received { events: Vec::from_iter(decode::event(&payload?)), ..Received::reply("application/json", "{}") })
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.create(thread, self.body(post.content)?, Some(post.key)).await
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn history(&self) -> Option<&dyn History> {
        self.reader.as_ref().map(|_| self as _)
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
