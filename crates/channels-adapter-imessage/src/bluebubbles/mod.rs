//! The adapter for a BlueBubbles server, and the facts that it states.

mod decode;
mod poll;
mod send;

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_adapter_kit::config::{required_secret, required_text, url};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::live::Live;
use channels_adapter_kit::texting::{self, Posted};
use channels_core::adapter::{
    Abilities, AdapterCx, DirectMessages, Downloads, Failure, History, LateFailures, Listener, PlatformResult, Post,
    Profile, Reactions, ReadBack, Received, Refusal, Request, Started, Status,
};
use channels_core::settings::{Allow, ChannelSettings};
use channels_core::setup::{Finding, Setup};
use channels_core::{Adapter, ConfigError, Env, MessageId, ThreadRef, async_trait};
use serde_json::Value;

use crate::config::{PASSWORD, SERVER_URL};
use crate::{FACTORY, IMessageConfig};

/// Apple publishes no limits, so these are ours.
const TEXT_UNITS: usize = 4000;
const FILE_BYTES: u64 = 50_000_000;
/// How far back a server that was down catches up.
const CATCH_UP: Duration = Duration::from_secs(7 * 24 * 3600);
/// How long a send is watched for a failure.
const WATCH: Duration = Duration::from_secs(3600);

/// A bot on the Apple Account of a Mac that runs BlueBubbles.
///
/// The room of a direct message is the person's number or address, and that of a group is the chat's GUID.
pub struct BlueBubbles {
    profile: Profile,
    api: Api,
    interval: Duration,
    posted: Posted,
    live: Live<Mac>,
}

/// What the server said of itself at the start.
struct Mac {
    bot_name: String,
    /// The account's own, if the server knows it.
    address: Option<String>,
    has_private_api: bool,
}

impl BlueBubbles {
    pub(crate) fn new(config: &IMessageConfig, env: &Env) -> Result<Self, ConfigError> {
        let mut base = url("server_url", SERVER_URL, &required_text(config.server_url.as_deref(), env, SERVER_URL)?)?;
        base.set_path(&format!("{}/api/v1", base.path().trim_end_matches('/')));
        let password = required_secret(config.password.as_ref(), env, PASSWORD)?;
        let api = Api::new("BlueBubbles", base)?.secret_query("password", &password, PASSWORD).errors(send::reason);
        let interval = config.poll_interval.unwrap_or(Duration::from_secs(1));
        if interval.is_zero() {
            return Err(ConfigError::at("poll_interval", "it must be more than zero"));
        }
        let mut profile = texting::profile(FACTORY.kind, "iMessage");
        (profile.dedupe_ttl, profile.late_failures) = (CATCH_UP + WATCH, Some(LateFailures::ById(WATCH)));
        Ok(Self { profile, api, interval, posted: Posted::default(), live: Live::default() })
    }

    /// The server's API under `/api/v1`, with the password, for your own calls. It neither paces nor retries.
    pub fn api(&self) -> &Api {
        &self.api
    }

    fn has_private_api(&self) -> bool {
        self.live.get().is_ok_and(|mac| mac.has_private_api)
    }

    async fn info(&self) -> PlatformResult<Value> {
        let info = self.api.get(&["server", "info"]).read::<Value>().await?["data"].clone();
        let wrong = || Failure::Rejected.because(format!("{SERVER_URL} is no BlueBubbles server"));
        info["server_version"].is_string().then_some(info).ok_or_else(wrong)
    }
}

#[async_trait]
impl Adapter for BlueBubbles {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, thread: &ThreadRef) -> Abilities<'_> {
        let mut abilities = texting::abilities(thread, TEXT_UNITS, self.has_private_api());
        abilities.file_bytes = FILE_BYTES;
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        if !cx.gateway() {
            return Err(Failure::Rejected.because("BlueBubbles is polled, so it needs `gateway` and a lasting process"));
        }
        let info = self.info().await?;
        // The Mac's iCloud account may be another one: that of its owner, who writes to the bot.
        let address = info.given("detected_imessage").map(str::to_lowercase);
        let who = address.as_deref().unwrap_or("a Mac");
        let summary = format!("{who} through BlueBubbles {}, by polling", info.string("server_version"));
        let has_private_api = info["private_api"] == true && info["helper_connected"] == true;
        self.live.set(Mac { bot_name: cx.user_name().to_owned(), address, has_private_api });
        Ok(Started { summary, ..Started::default() })
    }

    async fn receive(&self, _: Request) -> Result<Received, Refusal> {
        Err(Refusal::not_found())
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.post(thread, post).await
    }

    /// The account may be a person's, and their friends did not write to a bot.
    fn adjust_defaults(&self, settings: &mut ChannelSettings) {
        settings.allow = Some(Allow::Only(Vec::new()));
    }

    fn listener(&self) -> Option<&dyn Listener> {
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
        self.has_private_api().then_some(self)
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

#[async_trait]
impl Setup for BlueBubbles {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let (info, fix) = (self.info().await?, "See Settings > Private API in the BlueBubbles server.");
        Ok(vec![match (info["private_api"] == true, info["helper_connected"] == true) {
            (true, true) => Finding::fine("the Private API is on"),
            (true, false) => Finding::warning("the Private API is on, and its helper is not connected", fix),
            (false, _) => Finding::warning("without the Private API there are no tapbacks and no typing bubble", fix),
        }])
    }
}
