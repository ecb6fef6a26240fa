//! Users whom the application's own sign-in vouches for, with a JSON Web Token.

use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::jwt::{Keys, Verifier};
use channels_core::adapter::{Refusal, Request};
use channels_core::{Author, ConfigError, SecretString, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// OpenID Connect's limit for `sub`.
const MAX_ID_BYTES: usize = 255;
/// How far the site's clock may be off.
const SKEW: Duration = Duration::from_secs(60);

/// How the tokens of a site's signed-in users are checked. Give exactly one source of keys.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Jwt {
    /// The secret, of at least 32 bytes, that the site signs tokens with.
    #[schemars(with = "Option<String>")]
    secret: Option<SecretString>,
    /// The site's RSA, ECDSA or Ed25519 public key, in PEM.
    public_key: Option<String>,
    /// The URL of the issuer's JSON Web Key Set.
    jwks_url: Option<String>,
    /// What `iss` must be. With no other source of keys, they are found through this URL's OpenID metadata.
    issuer: Option<String>,
    /// What `aud` must name. Without it, only tokens with no audience pass.
    audience: Option<String>,
    /// The claim that holds the user's id. "sub" by default.
    user_claim: Option<String>,
    /// The claim that lists the user's roles, which access lists name as `role:NAME`. None by default.
    roles_claim: Option<String>,
}

impl Jwt {
    /// Tokens signed with a shared secret of at least 32 bytes.
    pub fn secret(secret: impl Into<SecretString>) -> Self {
        Self { secret: Some(secret.into()), ..Self::default() }
    }

    /// Tokens signed by the owner of this RSA, ECDSA or Ed25519 public key, in PEM.
    pub fn public_key(pem: impl Into<String>) -> Self {
        Self { public_key: Some(pem.into()), ..Self::default() }
    }

    /// Tokens of this issuer, whose JSON Web Key Set is at `url`.
    pub fn jwks(url: impl Into<String>, issuer: impl Into<String>) -> Self {
        Self { jwks_url: Some(url.into()), ..Self::openid(issuer) }
    }

    /// Tokens of this issuer, a URL whose OpenID metadata names the keys.
    pub fn openid(issuer: impl Into<String>) -> Self {
        Self::default().issuer(issuer)
    }

    /// What `iss` must be.
    pub fn issuer(self, issuer: impl Into<String>) -> Self {
        Self { issuer: Some(issuer.into()), ..self }
    }

    /// What `aud` must name. Without it, only tokens with no audience pass.
    pub fn audience(self, audience: impl Into<String>) -> Self {
        Self { audience: Some(audience.into()), ..self }
    }

    /// The claim that holds the user's id, in place of `sub`.
    pub fn user_claim(self, claim: impl Into<String>) -> Self {
        Self { user_claim: Some(claim.into()), ..self }
    }

    /// The claim that lists the user's roles.
    pub fn roles_claim(self, claim: impl Into<String>) -> Self {
        Self { roles_claim: Some(claim.into()), ..self }
    }

    fn keys(&self) -> Result<Keys, ConfigError> {
        let (setting, keys) = match (&self.secret, &self.public_key, &self.jwks_url, &self.issuer) {
            (Some(secret), None, None, _) => ("jwt.secret", Keys::secret(secret)),
            (None, Some(pem), None, _) => ("jwt.public_key", Keys::pem(pem)),
            (None, None, Some(url), Some(_)) => ("jwt.jwks_url", Keys::jwks(url)),
            (None, None, Some(_), None) => {
                ("jwt", Err(ConfigError::new("set `issuer` too, since one key set may sign for many sites")))
            }
            (None, None, None, Some(issuer)) => {
                let metadata = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
                ("jwt.issuer", Keys::openid(&metadata))
            }
            _ => {
                let why = "give one of `secret`, `public_key` and `jwks_url`, or only an OpenID `issuer`";
                ("jwt", Err(ConfigError::new(why)))
            }
        };
        keys.map_err(|error| ConfigError::at(setting, error.message))
    }
}

pub(crate) struct JwtUsers {
    pub verifier: Verifier,
    user_claim: String,
    roles_claim: Option<String>,
}

impl JwtUsers {
    pub fn new(settings: Jwt) -> Result<Self, ConfigError> {
        let keys = settings.keys()?;
        let mut verifier = Verifier::new(keys).skew(SKEW).audiences(settings.audience);
        if let Some(issuer) = settings.issuer {
            verifier = verifier.issuers([issuer]);
        }
        let user_claim = settings.user_claim.unwrap_or_else(|| "sub".to_owned());
        Ok(Self { verifier, user_claim, roles_claim: settings.roles_claim })
    }

    /// The token's user, and when it stops passing.
    pub async fn author(&self, request: &Request) -> Result<(Author, Timestamp), Refusal> {
        let verified = self.verifier.verify_request(request).await?;
        let claims = &verified.claims;
        let id = match &claims[&self.user_claim] {
            Value::String(id) => id.clone(),
            // A larger or fractional number is rounded, and could stand for two users.
            Value::Number(id) if !id.is_f64() => id.to_string(),
            _ => String::new(),
        };
        if id.is_empty() || id.len() > MAX_ID_BYTES || id.contains(char::is_control) {
            let why = format!("the token's `{}` must be a user's id of 1 to {MAX_ID_BYTES} bytes", self.user_claim);
            return Err(Refusal::unverified(why));
        }
        let mut author = Author::new(id.as_str(), claims.given("name").unwrap_or(&id));
        author.locale = claims.given("locale").map(str::to_owned);
        let roles = self.roles_claim.as_ref().map_or(&Value::Null, |claim| &claims[claim]);
        let roles = roles.as_array().map_or(std::slice::from_ref(roles), Vec::as_slice);
        author.roles = roles.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        let expiry = Timestamp((claims["exp"].as_f64().unwrap_or_default() * 1000.0) as u64);
        Ok((author, expiry + SKEW))
    }
}
