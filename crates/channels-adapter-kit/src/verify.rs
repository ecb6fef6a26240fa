//! Checking that a request comes from the platform.

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_core::adapter::Request;
use subtle::ConstantTimeEq;

/// The token in a request's `Authorization: Bearer` header.
pub fn bearer(request: &Request) -> Option<&str> {
    let (scheme, token) = request.header("authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Compares a secret with what a request gave, in a time that does not tell where they differ.
pub fn same_secret(expected: impl AsRef<[u8]>, given: impl AsRef<[u8]>) -> bool {
    expected.as_ref().ct_eq(given.as_ref()).into()
}

/// Makes and checks HMAC signatures of this many bits. The key is prepared once.
#[derive(Debug)]
pub struct Hmac<const BITS: usize>(hmac::Key);

/// HMAC-SHA256.
pub type HmacSha256 = Hmac<256>;

/// HMAC-SHA1.
pub type HmacSha1 = Hmac<160>;

impl HmacSha256 {
    /// With this shared secret.
    pub fn new(secret: impl AsRef<[u8]>) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret.as_ref()))
    }
}

impl HmacSha1 {
    /// With this shared secret.
    pub fn new(secret: impl AsRef<[u8]>) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret.as_ref()))
    }
}

impl<const BITS: usize> Hmac<BITS> {
    /// The signature of these parts, one after another.
    pub fn sign(&self, parts: &[&[u8]]) -> impl AsRef<[u8]> + use<BITS> {
        let mut context = hmac::Context::with_key(&self.0);
        parts.iter().for_each(|part| context.update(part));
        context.sign()
    }

    /// The same in lower-case hex.
    pub fn sign_hex(&self, parts: &[&[u8]]) -> String {
        hex::encode(self.sign(parts))
    }

    /// The same in Base64.
    pub fn sign_base64(&self, parts: &[&[u8]]) -> String {
        STANDARD.encode(self.sign(parts))
    }

    /// Whether these bytes are the signature, found in constant time.
    pub fn verify(&self, parts: &[&[u8]], signature: &[u8]) -> bool {
        same_secret(self.sign(parts), signature)
    }

    /// The same for a signature in hex.
    pub fn verify_hex(&self, parts: &[&[u8]], signature: &str) -> bool {
        hex::decode(signature).is_ok_and(|signature| self.verify(parts, &signature))
    }

    /// The same for a signature in Base64.
    pub fn verify_base64(&self, parts: &[&[u8]], signature: &str) -> bool {
        STANDARD.decode(signature).is_ok_and(|signature| self.verify(parts, &signature))
    }
}
