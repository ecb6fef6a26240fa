//! Signing tokens, as a service account does to get an access token.

use channels_core::adapter::{Failure, PlatformResult};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde::Serialize;

use super::{install_provider, tidy_pem};

/// Signs tokens with RS256.
#[derive(Clone)]
pub struct Signer {
    key: EncodingKey,
    header: Header,
}

impl Signer {
    /// With an RSA private key in PEM, and the `kid` that its tokens carry. `None` if it is no such key.
    pub fn rsa(pasted: &str, key_id: Option<&str>) -> Option<Self> {
        install_provider();
        let key = EncodingKey::from_rsa_pem(tidy_pem(pasted)?.as_bytes()).ok()?;
        let header = Header { kid: key_id.map(str::to_owned), ..Header::new(Algorithm::RS256) };
        // A public key is read without complaint, and fails only when it is used.
        Some(Self { key, header }).filter(|signer| signer.sign(&()).is_ok())
    }

    /// A token with exactly these claims.
    pub fn sign(&self, claims: &impl Serialize) -> PlatformResult<String> {
        jsonwebtoken::encode(&self.header, claims, &self.key)
            .map_err(|error| Failure::Credentials.because(format!("cannot sign a token: {error}")))
    }
}

impl std::fmt::Debug for Signer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Signer").field("key_id", &self.header.kid).finish_non_exhaustive()
    }
}
