//! Events for the application. Each is a record, written in the same commit as what it tells of, and deleted once the
//! application has taken it.

mod queue;
mod send;

use std::time::{Duration, UNIX_EPOCH};

use channels_adapter_kit::webhook::StandardWebhooks;
use channels_core::admin::{AppEvent, Topic};
use channels_core::state::{Record, RecordKey};
use channels_core::{ConfigError, ExposeSecret, SecretString, Timestamp};
use humantime_serde::re::humantime::format_rfc3339_millis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Notify;
use url::Url;

pub use queue::{discard, list, retry};
pub use send::{keep_sending, send_due};

use crate::stored::{encode, unique};

/// Its records are named by when they are due, so the work is at the start of the list.
pub const SPACE: &str = "channels/event";
/// 24 bytes in Base64, the least that Standard Webhooks allows.
const SHORTEST_SECRET: usize = 32;

/// Where the application is told of hand-overs, approvals, parked work, installs and usage.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EventSettings {
    /// The URL that each event is posted to.
    pub url: String,
    /// Signs them: `whsec_`, then at least 24 random bytes in Base64.
    #[schemars(with = "String")]
    pub secret: SecretString,
    /// Which of "handover", "approval", "work", "install" and "usage" to send. All by default.
    pub topics: Option<Vec<Topic>>,
}

impl EventSettings {
    /// Sends every topic.
    pub fn new(url: impl Into<String>, secret: impl Into<SecretString>) -> Self {
        Self { url: url.into(), secret: secret.into(), topics: None }
    }

    /// Sends only these.
    pub fn topics(self, topics: impl IntoIterator<Item = Topic>) -> Self {
        Self { topics: Some(Vec::from_iter(topics)), ..self }
    }
}

/// The application's endpoint.
pub struct Outlet {
    url: Url,
    signer: StandardWebhooks,
    topics: Option<Vec<Topic>>,
    client: reqwest::Client,
    has_news: Notify,
    /// Held during a round, so that a request which keeps the host awake waits for the one under way.
    sending: tokio::sync::Mutex<()>,
}

impl Outlet {
    pub fn new(settings: &EventSettings) -> Result<Self, ConfigError> {
        let url = Url::parse(&settings.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| ConfigError::at("server.events.url", "must be an http(s) URL"))?;
        let secret = settings.secret.expose_secret().trim();
        let signer = StandardWebhooks::new(&secret.into(), "").ok();
        let signer =
            signer.filter(|_| secret.trim_start_matches("whsec_").len() >= SHORTEST_SECRET).ok_or_else(|| {
                let rule = "must be whsec_, then at least 24 bytes in Base64: run `openssl rand -base64 32`";
                ConfigError::at("server.events.secret", rule)
            })?;
        let client = channels_adapter_kit::http::client()?;
        Ok(Self {
            url,
            signer,
            topics: settings.topics.clone(),
            client,
            has_news: Notify::new(),
            sending: Default::default(),
        })
    }

    /// The event as it is stored, unless the application does not want it.
    pub fn queued(&self, event: &AppEvent, now: Timestamp) -> Option<Queued> {
        if self.topics.as_ref().is_some_and(|topics| !topics.contains(&event.topic())) {
            return None;
        }
        let mut body = json!(event);
        body["timestamp"] = format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(now.0)).to_string().into();
        let id = format!("evt_{:012x}{}", now.0, unique());
        Some(Queued { id, body, due: Some(now), held_until: Timestamp::default(), failures: 0, problem: None })
    }

    /// Says that an event has been stored.
    pub fn wake(&self) {
        self.has_news.notify_one();
    }
}

/// An event in the store.
#[derive(Clone, Serialize, Deserialize)]
pub struct Queued {
    id: String,
    body: Value,
    /// `None` once it has been given up on.
    due: Option<Timestamp>,
    /// Until then, some instance is sending it.
    held_until: Timestamp,
    failures: usize,
    problem: Option<String>,
}

impl Queued {
    pub fn key(&self) -> RecordKey {
        RecordKey::new(SPACE, format!("{:016x}-{}", self.due.map_or(u64::MAX, |due| due.0), self.id))
    }

    /// With the owner and person of `tags`.
    pub fn record(&self, tags: &Record) -> Record {
        Record { value: encode(self), ..tags.clone() }
    }
}
