//! The adapter: a number that is reached through Meta's own Graph API.

use channels_adapter_kit::config::{api_url, required_secret, required_text, text};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{
    Abilities, AdapterCx, DirectMessages, Downloads, Failure, Invitations, PlatformResult, Post, Profile, Reactions,
    Received, Refusal, Request, Started, Status,
};
use channels_core::setup::{Registrar, Setup};
use channels_core::{Adapter, AdapterFactory, ConfigError, Env, MessageId, ThreadRef, async_trait, from_settings};
use channels_meta::{App, Credentials, FILE_HOSTS, GRAPH_URL};
use serde_json::Value;

use crate::cloud::{self, Files, Number};
use crate::config::{ACCESS_TOKEN, API_URL, APP_SECRET, BUSINESS_ACCOUNT_ID, PHONE_NUMBER_ID, VERIFY_TOKEN};
use crate::{WhatsAppConfig, setup};

/// Builds [`WhatsApp`] from a configuration file.
pub const FACTORY: AdapterFactory = AdapterFactory {
    kind: "whatsapp",
    schema: || schemars::schema_for!(WhatsAppConfig),
    build: |settings, env| Ok(WhatsApp::with_env(from_settings(settings)?, env)?.into()),
    connect: setup::CONNECT,
};

/// A number on the WhatsApp Business Cloud API.
pub struct WhatsApp {
    pub(crate) app: App,
    pub(crate) number: Number,
    pub(crate) account: Option<String>,
    registers: bool,
    profile: Profile,
}

impl WhatsApp {
    /// A number set up by the variables that [`WhatsAppConfig`] names.
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new(WhatsAppConfig::default())
    }

    /// A number with these settings. What they leave out comes from the process's environment.
    pub fn new(config: WhatsAppConfig) -> Result<Self, ConfigError> {
        Self::with_env(config, &Env::process())
    }

    /// A number with these settings. What they leave out comes from `env`.
    pub fn with_env(config: WhatsAppConfig, env: &Env) -> Result<Self, ConfigError> {
        let token = required_secret(config.access_token.as_ref(), env, ACCESS_TOKEN)?;
        let credentials = Credentials {
            token: (token.clone(), ACCESS_TOKEN),
            app_secret: (required_secret(config.app_secret.as_ref(), env, APP_SECRET)?, APP_SECRET),
            verify_token: required_secret(config.verify_token.as_ref(), env, VERIFY_TOKEN)?,
        };
        let id = required_text(config.phone_number_id.as_deref(), env, PHONE_NUMBER_ID)?;
        let url = api_url(config.api_url.as_deref(), env, API_URL, GRAPH_URL)?;
        let profile = cloud::profile(FACTORY.kind);
        let app = App::new(profile.name, "whatsapp_business_account", url.clone(), credentials, cloud::reason)?;
        // A file's address is signed, so nothing may be added to its query.
        let files = Files { api: app.api.beside(url).bearer(&token, ACCESS_TOKEN)?, hosts: FILE_HOSTS };
        Ok(Self {
            number: Number::new(app.api.clone(), files, (id, PHONE_NUMBER_ID), config.template)?,
            account: text(config.business_account_id.as_deref(), env, BUSINESS_ACCOUNT_ID),
            registers: config.register_webhook.unwrap_or(true),
            app,
            profile,
        })
    }

    /// The number's own calls.
    pub fn number(&self) -> &Number {
        &self.number
    }
}

#[async_trait]
impl Adapter for WhatsApp {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, thread: &ThreadRef) -> Abilities<'_> {
        cloud::abilities(thread)
    }

    async fn start(&self, _cx: AdapterCx) -> PlatformResult<Started> {
        let call = self.app.api.get(&[self.number.id()]).query(&[("fields", "display_phone_number,verified_name")]);
        let me: Value = call.read().await.map_err(|mut failed| {
            if failed.code == "100" && failed.error.failure == Failure::Rejected {
                failed.error.detail += &format!(". Check {PHONE_NUMBER_ID}: it is the number's id, not the number");
            }
            failed
        })?;
        let summary = format!("{} ({}), webhook", me.string("verified_name"), me.string("display_phone_number"));
        Ok(Started { summary, ..Started::default() })
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        self.app.receive(&request, |entry, events| self.number.decode_entry(entry, events))
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.number.post(thread, post).await
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(&self.number)
    }

    fn reactions(&self) -> Option<&dyn Reactions> {
        Some(&self.number)
    }

    fn downloads(&self) -> Option<&dyn Downloads> {
        Some(&self.number)
    }

    fn direct_messages(&self) -> Option<&dyn DirectMessages> {
        Some(&self.number)
    }

    fn invitations(&self) -> Option<&dyn Invitations> {
        self.number.invitations()
    }

    fn setup(&self) -> Option<&dyn Setup> {
        Some(self)
    }

    fn registrar(&self) -> Option<&dyn Registrar> {
        self.registers.then_some(self)
    }
}
