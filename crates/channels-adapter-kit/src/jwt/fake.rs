//! An issuer for tests: keys made on the spot, and a server on loopback that publishes them.

use std::sync::{Arc, LazyLock};

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use channels_core::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::AbortHandle;

use super::Signer;
use crate::verify::HmacSha256;

/// What PKCS#8 puts before the PKCS#1 form of a 2048-bit key.
const WRAPPING: usize = 26;

/// Now, in the seconds that claims use.
pub fn now() -> u64 {
    Timestamp::now().0 / 1000
}

/// An HS256 token with exactly these claims.
pub fn sign_with_secret(secret: &str, claims: &Value) -> String {
    sign_with_header(secret, &json!({ "alg": "HS256", "typ": "JWT" }), claims)
}

/// A token signed as HS256, whatever its header says.
pub fn sign_with_header(secret: &str, header: &Value, claims: &Value) -> String {
    let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(HmacSha256::new(secret).sign(&[signed.as_bytes()])))
}

/// An RSA key pair.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestKey {
    /// The private key as `PRIVATE KEY`, the PKCS#8 form.
    pub private_pem: String,
    /// The private key as `RSA PRIVATE KEY`, the PKCS#1 form.
    pub rsa_private_pem: String,
    /// The public key.
    pub public_pem: String,
    /// Its entry in a key set. A clone of it can take fields of the issuer's own.
    pub jwk: Value,
    signer: Signer,
}

fn pem(label: &str, der: &[u8]) -> String {
    let text = BASE64_STANDARD.encode(der);
    let lines: Vec<_> = text.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

impl TestKey {
    /// One key for the whole process, since making one takes a while. Its id is `shared`.
    pub fn shared() -> &'static Self {
        static KEY: LazyLock<TestKey> = LazyLock::new(|| TestKey::generate("shared"));
        &KEY
    }

    /// A new key with this `kid`. With the id of a published key, it signs forgeries.
    ///
    /// # Panics
    /// If the system gives no random bytes.
    pub fn generate(id: &str) -> Self {
        let make = || {
            let pair = KeyPair::generate(KeySize::Rsa2048).ok()?;
            let (private, public) = (pair.as_der().ok()?, pair.public_key());
            let [n, e] = [public.modulus().big_endian_without_leading_zero(), &[1, 0, 1]]
                .map(|number| BASE64_URL_SAFE_NO_PAD.encode(number));
            let private_pem = pem("PRIVATE KEY", private.as_ref());
            Some(Self {
                signer: Signer::rsa(&private_pem, Some(id))?,
                private_pem,
                rsa_private_pem: pem("RSA PRIVATE KEY", private.as_ref().get(WRAPPING..)?),
                public_pem: pem("PUBLIC KEY", public.as_der().ok()?.as_ref()),
                jwk: json!({ "kty": "RSA", "use": "sig", "kid": id, "n": n, "e": e }),
            })
        };
        make().unwrap_or_else(|| panic!("cannot make an RSA key"))
    }

    /// An RS256 token with exactly these claims.
    pub fn sign(&self, claims: &Value) -> String {
        self.signer.sign(claims).unwrap_or_default()
    }

    /// The claims of an RS256 token that this key signed and that has not expired, for a fake that checks a client.
    pub fn claims_of(&self, token: &str) -> Option<Value> {
        let key = jsonwebtoken::DecodingKey::from_rsa_pem(self.public_pem.as_bytes()).ok()?;
        let mut rules = jsonwebtoken::Validation::new(jsonwebtoken::Algorithm::RS256);
        rules.validate_aud = false;
        Some(jsonwebtoken::decode(token, &key, &rules).ok()?.claims)
    }
}

#[derive(Debug, Default)]
struct Published {
    keys: Vec<Value>,
    down: bool,
    fetches: usize,
}

/// Serves a key set and the OpenID metadata that names it, until it is dropped.
#[derive(Debug)]
pub struct KeyServer {
    base: String,
    published: Arc<Mutex<Published>>,
    task: AbortHandle,
}

async fn key_set(State(published): State<Arc<Mutex<Published>>>) -> Result<Json<Value>, StatusCode> {
    let mut published = published.lock();
    published.fetches += 1;
    if published.down { Err(StatusCode::SERVICE_UNAVAILABLE) } else { Ok(Json(json!({ "keys": published.keys }))) }
}

impl KeyServer {
    /// Publishes these entries, each a [`TestKey::jwk`].
    pub async fn start(keys: impl IntoIterator<Item = Value>) -> std::io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let base = format!("http://{}", listener.local_addr()?);
        let published = Arc::new(Mutex::new(Published { keys: keys.into_iter().collect(), ..Published::default() }));
        let metadata = Json(json!({ "jwks_uri": format!("{base}/keys") }));
        let routes = Router::new()
            .route("/keys", get(key_set))
            .route("/.well-known/openid-configuration", get(metadata))
            .with_state(published.clone());
        let task = tokio::spawn(async { axum::serve(listener, routes).await }).abort_handle();
        Ok(Self { base, published, task })
    }

    /// For [`super::Keys::jwks`].
    pub fn jwks_url(&self) -> String {
        format!("{}/keys", self.base)
    }

    /// For [`super::Keys::openid`].
    pub fn openid_url(&self) -> String {
        format!("{}/.well-known/openid-configuration", self.base)
    }

    /// Replaces the published entries.
    pub fn publish(&self, keys: impl IntoIterator<Item = Value>) {
        self.published.lock().keys = keys.into_iter().collect();
    }

    /// Whether the key set is answered with 503.
    pub fn set_down(&self, down: bool) {
        self.published.lock().down = down;
    }

    /// How often the key set was asked for.
    pub fn fetches(&self) -> usize {
        self.published.lock().fetches
    }
}

impl Drop for KeyServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}
