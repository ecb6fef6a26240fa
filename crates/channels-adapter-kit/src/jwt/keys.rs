//! The keys that tokens are checked against.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use channels_core::{ConfigError, ExposeSecret, SecretString};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey};
use serde::Deserialize;
use serde_json::Value;

use super::JwtError;
use super::remote::{Document, Remote};

/// RFC 7518's minimum for HS256. Anyone who holds a token can guess at a shorter secret offline.
const MIN_SECRET_BYTES: usize = 32;

/// Where a [`super::Verifier`]'s keys come from. Clones share what was fetched.
///
/// Published keys are fetched when first needed, once for all who wait. They are fetched again after an hour, and
/// for a token that names an unknown key, at most every 30 seconds. While their server is down, the last ones stay.
#[derive(Clone)]
pub struct Keys(Source);

#[derive(Clone)]
enum Source {
    Fixed(Arc<Key>),
    Remote(Arc<Remote>),
}

impl Keys {
    /// A secret of at least 32 bytes that the issuer shares.
    pub fn secret(secret: &SecretString) -> Result<Self, ConfigError> {
        let secret = secret.expose_secret().trim();
        if secret.len() < MIN_SECRET_BYTES {
            return Err(ConfigError::new("the secret must be at least 32 bytes: run `openssl rand -base64 32`"));
        }
        Ok(Self::fixed(DecodingKey::from_secret(secret.as_bytes())))
    }

    /// An RSA, ECDSA or Ed25519 public key in PEM.
    pub fn pem(pasted: &str) -> Result<Self, ConfigError> {
        let pem = tidy_pem(pasted).unwrap_or_default();
        if pem.contains("PRIVATE KEY-") {
            return Err(ConfigError::new("this is a private key: give the public one, from `openssl pkey -pubout`"));
        }
        let readers = [DecodingKey::from_rsa_pem, DecodingKey::from_ec_pem, DecodingKey::from_ed_pem];
        readers.iter().find_map(|read| read(pem.as_bytes()).ok()).map(Self::fixed).ok_or_else(|| {
            ConfigError::new("not an RSA, ECDSA or Ed25519 public key: give all the text of the PEM file, not its path")
        })
    }

    /// The JSON Web Key Set at this URL, which is `https` or on loopback.
    pub fn jwks(url: &str) -> Result<Self, ConfigError> {
        Remote::new(url, Document::KeySet).map(Source::Remote).map(Self)
    }

    /// The key set that the OpenID metadata at this URL names in `jwks_uri`.
    pub fn openid(url: &str) -> Result<Self, ConfigError> {
        Remote::new(url, Document::Metadata).map(Source::Remote).map(Self)
    }

    fn fixed(material: DecodingKey) -> Self {
        Self(Source::Fixed(Arc::new(Key { material, published: Arc::default() })))
    }

    pub(super) async fn keep_fresh(&self) {
        if let Source::Remote(remote) = &self.0 {
            remote.keep_fresh().await;
        }
    }

    /// The keys that may have signed a token with this `kid`.
    pub(super) async fn named(&self, id: Option<&str>) -> Result<Vec<Arc<Key>>, JwtError> {
        match &self.0 {
            Source::Fixed(key) => Ok(vec![key.clone()]),
            Source::Remote(remote) => remote.named(id).await,
        }
    }
}

impl std::fmt::Debug for Keys {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Keys").finish_non_exhaustive()
    }
}

pub(super) struct Key {
    material: DecodingKey,
    pub published: Arc<Value>,
}

impl Key {
    /// An entry of a key set, unless it is of an unknown kind, is not for signatures, or is a secret that anyone
    /// could read there.
    pub fn from_entry(mut entry: Value) -> Option<Self> {
        let material = DecodingKey::from_jwk(&Deserialize::deserialize(&entry).ok()?).ok()?;
        let usable = material.family() != AlgorithmFamily::Hmac && entry.get("use").is_none_or(|used| used == "sig");
        // Certificate chains repeat the key, and are most of a set's size.
        entry.as_object_mut()?.remove("x5c");
        usable.then(|| Self { material, published: Arc::new(entry) })
    }

    /// The key decides the kind of algorithm, so a public key is never taken for a shared secret.
    pub fn signed(&self, algorithm: Algorithm, message: &str, signature: &str) -> bool {
        algorithm.family() == self.material.family()
            && self.published["alg"].as_str().is_none_or(|only| only.parse() == Ok(algorithm))
            && jsonwebtoken::crypto::verify(signature, message.as_bytes(), &self.material, algorithm) == Ok(true)
    }
}

/// PEM from a key as it comes out of a form or a variable: in quotes, with `\n` or spaces for its line ends, or in
/// Base64.
pub fn tidy_pem(pasted: &str) -> Option<String> {
    let mut text = pasted.replace("\\r", "").replace("\\n", "\n");
    if !text.contains("-----") {
        text.retain(|c| !c.is_whitespace() && !"\"'".contains(c));
        text = String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()?;
    }
    let [_, begin, body, end, _] = text.split("-----").collect::<Vec<_>>()[..] else { return None };
    let body: String = body.split_whitespace().collect();
    Some(format!("-----{begin}-----\n{body}\n-----{end}-----\n"))
}
