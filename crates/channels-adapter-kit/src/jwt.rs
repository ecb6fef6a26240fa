//! JSON Web Tokens: checking those that come as bearer tokens, and signing a client's own.
//!
//! ```no_run
//! # async fn example(request: channels_core::adapter::Request) -> Result<(), Box<dyn std::error::Error>> {
//! use channels_adapter_kit::jwt::{Algorithm, Keys, Verifier};
//!
//! // Once, when the adapter is built. Nothing is fetched yet.
//! let keys = Keys::openid("https://login.example.com/.well-known/openid-configuration")?;
//! let verifier =
//!     Verifier::new(keys).algorithms([Algorithm::RS256]).issuers(["https://login.example.com"]).audiences(["my-app"]);
//!
//! let verified = verifier.verify_request(&request).await?; // as a `Refusal`: 401, or 503 with no keys
//! println!("{}", verified.claims["sub"]);
//! # Ok(()) }
//! ```

#[cfg(feature = "jwt-fake")]
pub mod fake;
mod keys;
mod remote;
mod sign;

use std::sync::{Arc, Weak};
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use channels_core::Timestamp;
use channels_core::adapter::{Refusal, Request};
pub use jsonwebtoken::Algorithm;
use quick_cache::sync::Cache;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use self::keys::Key;
pub use self::keys::{Keys, tidy_pem};
pub use self::sign::Signer;
use crate::verify::bearer;

const MAX_TOKEN_BYTES: usize = 16 << 10;
const REMEMBERED_TOKENS: usize = 1024;

/// Why a token was not accepted. As a [`Refusal`], a bad token is 401 and missing keys are 503.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JwtError {
    /// The token is at fault, for this reason, which holds nothing from it.
    #[error("{0}")]
    Invalid(&'static str),
    /// The token may be good, but the key server cannot be read. The cause is in the log.
    #[error("the keys that verify tokens cannot be fetched")]
    KeysUnavailable,
}

impl From<JwtError> for Refusal {
    fn from(error: JwtError) -> Self {
        match error {
            JwtError::Invalid(why) => Self::unverified(why),
            JwtError::KeysUnavailable => Self::unavailable(error.to_string()),
        }
    }
}

/// A token that passed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Verified {
    /// All its claims.
    pub claims: Value,
    /// The published entry of the key that signed it, with any fields of the issuer's own. Null for a fixed key.
    pub key: Arc<Value>,
}

/// Checks a token's signature, algorithm, issuer, audience and times. A token must have an expiry.
///
/// Up to 1,024 tokens that passed are remembered until they expire or the keys are fetched anew.
pub struct Verifier {
    keys: Keys,
    algorithms: Option<Vec<Algorithm>>,
    issuers: Option<Vec<String>>,
    audiences: Vec<String>,
    skew: Duration,
    /// By each token's digest.
    passed: Cache<Box<[u8]>, Passed>,
}

/// A token that passed, with the key that signed it.
type Passed = (Weak<Key>, Arc<Verified>);

/// Read here because jsonwebtoken's own refuses extra fields that are not strings, which some issuers send.
#[derive(Deserialize)]
struct Header {
    alg: Algorithm,
    kid: Option<String>,
    crit: Option<IgnoredAny>,
}

impl Verifier {
    /// Accepts what these keys sign, by the algorithms of each key's own kind, from any issuer, with no audience.
    pub fn new(keys: Keys) -> Self {
        install_provider();
        let (skew, passed) = (Duration::from_secs(60), Cache::new(REMEMBERED_TOKENS));
        Self { keys, algorithms: None, issuers: None, audiences: Vec::new(), skew, passed }
    }

    /// Accepts only these algorithms.
    pub fn algorithms(self, algorithms: impl IntoIterator<Item = Algorithm>) -> Self {
        Self { algorithms: Some(algorithms.into_iter().collect()), ..self }
    }

    /// Requires `iss` to be one of these.
    pub fn issuers(self, issuers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { issuers: Some(issuers.into_iter().map(Into::into).collect()), ..self }
    }

    /// Requires `aud` to name one of these. With none, a token that names an audience is meant for someone else.
    pub fn audiences(self, audiences: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { audiences: audiences.into_iter().map(Into::into).collect(), ..self }
    }

    /// How far the issuer's clock may be off. A minute by default.
    pub fn skew(self, skew: Duration) -> Self {
        Self { skew, ..self }
    }

    /// Fetches the keys, if they are published and not at hand.
    pub async fn check_keys(&self) -> Result<(), JwtError> {
        self.keys.named(None).await.map(drop)
    }

    /// Checks the token in `Authorization: Bearer`.
    pub async fn verify_request(&self, request: &Request) -> Result<Arc<Verified>, JwtError> {
        self.verify(bearer(request).ok_or(JwtError::Invalid("the request has no bearer token"))?).await
    }

    /// Checks a token.
    pub async fn verify(&self, token: &str) -> Result<Arc<Verified>, JwtError> {
        if token.len() > MAX_TOKEN_BYTES {
            return Err(JwtError::Invalid("the token is longer than 16 KiB"));
        }
        let id = digest(&SHA256, token.as_bytes());
        if let Some((key, verified)) = self.passed.get(id.as_ref()) {
            // A fetch drops the old keys, so a token does not outlive one that its issuer withdraws.
            self.keys.keep_fresh().await;
            if key.strong_count() > 0 {
                return self.check_times(&verified.claims).map(|()| verified);
            }
        }
        let (key, claims) = self.check_signature(token).await?;
        self.check_times(&claims)?;
        self.check_parties(&claims)?;
        let verified = Arc::new(Verified { claims, key: key.published.clone() });
        self.passed.insert(id.as_ref().into(), (Arc::downgrade(&key), verified.clone()));
        Ok(verified)
    }

    async fn check_signature(&self, token: &str) -> Result<(Arc<Key>, Value), JwtError> {
        let (signed, signature) = token.rsplit_once('.').ok_or(NO_JWT)?;
        let (header, claims) = signed.split_once('.').ok_or(NO_JWT)?;
        let Header { alg, kid, crit: None } = part(header)? else { return Err(NO_JWT) };
        if self.algorithms.as_ref().is_some_and(|allowed| !allowed.contains(&alg)) {
            return Err(JwtError::Invalid("the token's algorithm is not accepted"));
        }
        let keys = self.keys.named(kid.as_deref()).await?;
        let key = keys.into_iter().find(|key| key.signed(alg, signed, signature));
        Ok((key.ok_or(JwtError::Invalid("the token's signature is wrong"))?, part(claims)?))
    }

    fn check_times(&self, claims: &Value) -> Result<(), JwtError> {
        let (now, skew) = (Timestamp::now().0 as f64 / 1000.0, self.skew.as_secs_f64());
        if claims["exp"].as_f64().ok_or(JwtError::Invalid("the token has no expiry (`exp`)"))? + skew <= now {
            return Err(JwtError::Invalid("the token has expired"));
        }
        if claims.get("nbf").is_some_and(|start| start.as_f64().is_none_or(|start| start - skew > now)) {
            return Err(JwtError::Invalid("the token is not valid yet"));
        }
        Ok(())
    }

    fn check_parties(&self, claims: &Value) -> Result<(), JwtError> {
        let among = |known: &[String], claim: &Value| known.iter().any(|known| claim == known);
        if self.issuers.as_ref().is_some_and(|issuers| !among(issuers, &claims["iss"])) {
            return Err(JwtError::Invalid("the token is from another issuer (`iss`)"));
        }
        let is_for_us = match &claims["aud"] {
            Value::Null => self.audiences.is_empty(),
            Value::Array(named) => named.iter().any(|one| among(&self.audiences, one)),
            one => among(&self.audiences, one),
        };
        is_for_us.then_some(()).ok_or(JwtError::Invalid("the token is for another audience (`aud`)"))
    }
}

impl std::fmt::Debug for Verifier {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Verifier").field("issuers", &self.issuers).finish_non_exhaustive()
    }
}

const NO_JWT: JwtError = JwtError::Invalid("the token is not a signed JWT");

fn part<T: DeserializeOwned>(encoded: &str) -> Result<T, JwtError> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(encoded).map_err(|_| NO_JWT)?).map_err(|_| NO_JWT)
}

/// If another crate turns on a second provider, jsonwebtoken panics unless one is the default.
fn install_provider() {
    let _ = jsonwebtoken::crypto::aws_lc::DEFAULT_PROVIDER.install_default();
}
