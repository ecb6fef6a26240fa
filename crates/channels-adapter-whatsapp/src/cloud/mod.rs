//! The Cloud API's messages, whoever serves them: Meta, or a provider that passes them on.

mod card;
mod content;
mod decode;
mod failure;
mod media;
mod send;
mod thread;

use std::time::Duration;

use channels_adapter_kit::api::Api;
use channels_core::ConfigError;
use channels_core::ThreadRef;
use channels_core::adapter::{Abilities, Call, Invitations, LateFailures, Profile, Rate, RateScope, StatusKind};
use channels_core::markdown::{Limit, Markers};
use channels_core::settings::ToolDisplayMode;
pub use decode::{message, status};
pub use failure::reason;
pub use media::Files;

use crate::Template;

const DIALECT: Markers = Markers { mass_mentions: &[], ..Markers::BASIC };
const TEXT: Limit = Limit::utf16(4096);
/// Failures come within seconds, and are redelivered for a week if the server is down.
const REPORTS: LateFailures = LateFailures::ByKey(channels_meta::DEDUPE_TTL);

const fn rate(scope: RateScope, count: u32, seconds: u64, burst: u32) -> Rate {
    let (calls, per) = (&[Call::Post, Call::React], Duration::from_secs(seconds));
    Rate { calls, scope, shared_only: false, count, per, burst }
}

/// The facts of WhatsApp, for the adapter of this kind.
pub fn profile(kind: &'static str) -> Profile {
    let mut profile = Profile::new(kind, "WhatsApp");
    profile.rates = vec![rate(RateScope::Install, 80, 1, 80), rate(RateScope::Room, 1, 6, 45)];
    profile.late_failures = Some(REPORTS);
    profile.dedupe_ttl = channels_meta::DEDUPE_TTL;
    // Each message rings a phone, and none can be edited.
    (profile.joins_steps, profile.tool_display) = (true, ToolDisplayMode::Hidden);
    profile
}

/// What can be done in a thread.
pub fn abilities(thread: &ThreadRef) -> Abilities<'static> {
    let mut abilities = Abilities::new(&DIALECT, TEXT);
    // Groups take neither interactive messages nor the typing indicator.
    abilities.cards = thread.is_direct();
    abilities.action_bytes = card::ACTION_BYTES;
    abilities.file_bytes = media::LARGEST;
    let typing = StatusKind { refresh: Some(Duration::from_secs(20)), needs_clearing: false, shows_text: false };
    abilities.status = (thread.is_direct() && thread.route(thread::LATEST).is_some()).then_some(typing);
    abilities
}

/// One business number.
pub struct Number {
    api: Api,
    files: Files,
    id: String,
    template: Option<Template>,
}

impl Number {
    /// The number with this id, which came from this variable.
    pub fn new(
        api: Api,
        files: Files,
        (id, variable): (String, &str),
        template: Option<Template>,
    ) -> Result<Self, ConfigError> {
        if !id.bytes().all(|byte| byte.is_ascii_digit()) {
            let why =
                format!("expected the number's id, which is all digits and not the number, here or in {variable}");
            return Err(ConfigError::at("phone_number_id", why));
        }
        if template.as_ref().is_some_and(|template| template.name.is_empty() || template.language.is_empty()) {
            return Err(ConfigError::at("template", "expected a `name` and a `language` that are not empty"));
        }
        Ok(Self { api, files, id, template })
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its API, for calls that the adapter does not make.
    pub fn api(&self) -> &Api {
        &self.api
    }

    /// The template that invites people to write.
    pub fn template(&self) -> Option<&Template> {
        self.template.as_ref()
    }

    /// The way to invite them, if there is a template.
    pub fn invitations(&self) -> Option<&dyn Invitations> {
        self.template.is_some().then_some(self)
    }
}
