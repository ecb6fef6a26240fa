//! Access tokens that expire.

use std::time::Duration;

use channels_core::adapter::{PlatformError, PlatformResult};
use channels_core::{BoxFuture, ExposeSecret, SecretString, Timestamp, async_trait};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::vault::Credential;

/// How long before it expires a token is renewed, unless that is more than half of its life.
const MARGIN: Duration = Duration::from_secs(300);
/// How long a token that still works is used after a renewal has failed.
const RESPITE: Duration = Duration::from_secs(10);
/// Stands in for a life with no end, or one that the clock cannot hold.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// Where an [`Api`](crate::api::Api) gets its bearer token.
#[async_trait]
pub trait Tokens: Send + Sync {
    /// A token that works now. If another can be had, it is not the one that the platform has just `refused`.
    async fn token(&self, refused: Option<&SecretString>) -> PlatformResult<SecretString>;
}

#[async_trait]
impl Tokens for SecretString {
    async fn token(&self, _: Option<&SecretString>) -> PlatformResult<SecretString> {
        Ok(self.clone())
    }
}

#[async_trait]
impl<T: Tokens + ?Sized> Tokens for std::sync::Arc<T> {
    async fn token(&self, refused: Option<&SecretString>) -> PlatformResult<SecretString> {
        (**self).token(refused).await
    }
}

/// What a platform grants. It has no `Debug` on purpose.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grant {
    /// The token for calls.
    pub access_token: String,
    /// What gets the next one, if the app's own credentials do not.
    pub refresh_token: Option<String>,
    /// When the token stops working, if it ever does.
    pub expires_at: Option<Timestamp>,
}

impl Grant {
    /// A token that works for this long from now.
    pub fn new(access_token: impl Into<String>, lifetime: Option<Duration>) -> Self {
        let expires_at = lifetime.map(|lifetime| Timestamp::now() + lifetime);
        Self { access_token: access_token.into(), refresh_token: None, expires_at }
    }
}

impl Credential for Grant {
    fn expires_at(&self) -> Option<Timestamp> {
        self.expires_at
    }
}

/// A token that this process keeps, and fetches again near its end or when it is refused. Callers that need it at the
/// same time share one fetch, and its failure. For a refresh token that works only once, use
/// [`StoredToken`](crate::oauth::StoredToken).
pub struct Token {
    fetch: Box<dyn Fn() -> BoxFuture<'static, PlatformResult<Grant>> + Send + Sync>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    held: Option<Held>,
    /// When the last fetch ended, if it failed.
    failed: Option<(std::time::Instant, PlatformError)>,
}

struct Held {
    token: SecretString,
    renew_at: Instant,
    ends_at: Instant,
}

impl Token {
    /// A token that `fetch` gets, first when a call needs it.
    pub fn new<F>(fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = PlatformResult<Grant>> + Send + 'static,
    {
        Self { fetch: Box::new(move || Box::pin(fetch())), kept: Mutex::default() }
    }
}

#[async_trait]
impl Tokens for Token {
    async fn token(&self, refused: Option<&SecretString>) -> PlatformResult<SecretString> {
        let asked = std::time::Instant::now();
        let mut kept = self.kept.lock().await;
        let is_refused = |held: &Held| refused.is_some_and(|token| token.expose_secret() == held.token.expose_secret());
        kept.held.take_if(|held| is_refused(held));
        match (&kept.held, &kept.failed) {
            (Some(held), _) if Instant::now() < held.renew_at => return Ok(held.token.clone()),
            (None, Some((ended, error))) if *ended > asked => return Err(error.clone()),
            _ => {}
        }
        let (outcome, now) = ((self.fetch)().await, Instant::now());
        match (outcome, kept.held.take().filter(|held| now < held.ends_at)) {
            (Ok(grant), _) => {
                let life = grant.expires_at.map_or(LONGEST, |end| end.since(Timestamp::now()).min(LONGEST));
                let (token, renew_at) = (grant.access_token.into(), now + life - MARGIN.min(life / 2));
                Ok(kept.held.insert(Held { token, renew_at, ends_at: now + life }).token.clone())
            }
            (Err(error), Some(held)) => {
                tracing::warn!(%error, "cannot renew a token that expires soon");
                Ok(kept.held.insert(Held { renew_at: held.ends_at.min(now + RESPITE), ..held }).token.clone())
            }
            (Err(error), None) => Err(kept.failed.insert((std::time::Instant::now(), error)).1.clone()),
        }
    }
}
