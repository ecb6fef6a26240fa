//! Keys that an issuer publishes.

use std::sync::Arc;
use std::time::Duration;

use channels_core::ConfigError;
use parking_lot::RwLock;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::{Host, Url};

use super::JwtError;
use super::keys::Key;
use crate::http;
use crate::json::Fields;

const FRESH_FOR: Duration = Duration::from_secs(3600);
/// Anyone can send a token with an unknown key, and must not be able to make us flood the issuer.
const PAUSE: Duration = Duration::from_secs(30);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(3);
/// Two of these fit in the time that platforms give a webhook.
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: u64 = 8 << 20;

/// What a URL holds.
#[derive(PartialEq)]
pub(super) enum Document {
    KeySet,
    Metadata,
}

pub(super) struct Remote {
    url: Url,
    document: Document,
    client: reqwest::Client,
    held: RwLock<Held>,
    /// When the next fetch may start. A running fetch holds the lock.
    next: Arc<Mutex<Instant>>,
}

#[derive(Default)]
struct Held {
    keys: Vec<Arc<Key>>,
    fetched: Option<Instant>,
    failing: bool,
}

/// Whoever can change the keys on their way can sign anything.
fn safe_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim()).map_err(|error| format!("the keys' URL cannot be read: {error}"))?;
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    let is_safe = url.scheme() == "https" || (url.scheme() == "http" && is_loopback);
    is_safe.then_some(url).ok_or_else(|| "the keys' URL must start with https://".to_owned())
}

impl Remote {
    pub fn new(url: &str, document: Document) -> Result<Arc<Self>, ConfigError> {
        let (url, next) = (safe_url(url).map_err(ConfigError::new)?, Arc::new(Mutex::new(Instant::now())));
        Ok(Arc::new(Self { url, document, client: http::client()?, held: RwLock::default(), next }))
    }

    pub async fn named(self: &Arc<Self>, id: Option<&str>) -> Result<Vec<Arc<Key>>, JwtError> {
        self.keep_fresh().await;
        if let Ok(keys) = self.held_under(id) {
            return Ok(keys);
        }
        self.start_fetch();
        drop(self.next.lock().await);
        self.held_under(id)
    }

    fn held_under(&self, id: Option<&str>) -> Result<Vec<Arc<Key>>, JwtError> {
        let held = self.held.read();
        let keys: Vec<_> =
            held.keys.iter().filter(|key| id.is_none_or(|id| key.published["kid"] == id)).cloned().collect();
        if !keys.is_empty() {
            Ok(keys)
        } else if held.failing || held.fetched.is_none() {
            Err(JwtError::KeysUnavailable)
        } else {
            Err(JwtError::Invalid("the token is signed by an unknown key"))
        }
    }

    /// Renews old keys. A request waits for that only after a long quiet, and never during an outage.
    pub async fn keep_fresh(self: &Arc<Self>) {
        let (age, failing) = {
            let held = self.held.read();
            (held.fetched.map(|at| at.elapsed()).unwrap_or_default(), held.failing)
        };
        if age > FRESH_FOR {
            self.start_fetch();
        }
        if age > 2 * FRESH_FOR && !failing {
            drop(self.next.lock().await);
        }
    }

    /// In a task of its own, so that a request that is dropped does not cancel it for the others.
    fn start_fetch(self: &Arc<Self>) {
        let Some(mut next) = self.next.clone().try_lock_owned().ok().filter(|next| **next <= Instant::now()) else {
            return;
        };
        let this = self.clone();
        tokio::spawn(async move {
            let pause = match this.fetch().await {
                Ok(keys) => {
                    *this.held.write() = Held { keys, fetched: Some(Instant::now()), failing: false };
                    PAUSE
                }
                Err(error) => {
                    tracing::warn!(host = this.url.host_str(), %error, "cannot fetch the keys that verify tokens");
                    this.held.write().failing = true;
                    PAUSE_AFTER_FAILURE
                }
            };
            *next = Instant::now() + pause;
        });
    }

    async fn fetch(&self) -> Result<Vec<Arc<Key>>, String> {
        let mut json = self.get(self.url.clone()).await?;
        if self.document == Document::Metadata {
            json = self.get(safe_url(json.given("jwks_uri").ok_or("the metadata has no `jwks_uri`")?)?).await?;
        }
        let keys: Vec<_> = json.list("keys").iter().cloned().filter_map(Key::from_entry).map(Arc::new).collect();
        if keys.is_empty() { Err("the answer lists no signing key under `keys`".to_owned()) } else { Ok(keys) }
    }

    async fn get(&self, url: Url) -> Result<Value, String> {
        let response = self.client.get(url).timeout(TIMEOUT).send().await;
        let response = response.map_err(|error| http::causes(&error.without_url()))?;
        if !response.status().is_success() {
            return Err(format!("the server answered {}", response.status()));
        }
        let body = http::read_capped(response, MAX_BYTES).await.map_err(|error| error.to_string())?;
        serde_json::from_slice(&body).map_err(|error| format!("the answer is not JSON: {error}"))
    }
}
