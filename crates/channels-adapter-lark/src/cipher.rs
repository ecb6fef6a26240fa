//! What the Encrypt Key does: it signs a webhook, and encrypts its body.

use aws_lc_rs::cipher::{AES_256, DecryptionContext, PaddedBlockDecryptingKey, UnboundCipherKey};
use aws_lc_rs::digest::{Context, Digest, SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_core::{ExposeSecret, SecretString};

pub(crate) struct Cipher {
    secret: SecretString,
    key: Digest,
}

impl Cipher {
    pub fn new(secret: SecretString) -> Self {
        Self { key: digest(&SHA256, secret.expose_secret().as_bytes()), secret }
    }

    /// A plain SHA-256 in hex, and no HMAC.
    pub fn sign(&self, time: &str, nonce: &str, body: &[u8]) -> String {
        let mut context = Context::new(&SHA256);
        [time, nonce, self.secret.expose_secret()].iter().for_each(|part| context.update(part.as_bytes()));
        context.update(body);
        hex::encode(context.finish())
    }

    pub fn key(&self) -> Option<UnboundCipherKey> {
        UnboundCipherKey::new(&AES_256, self.key.as_ref()).ok()
    }

    /// Base64 of the IV and then AES-256-CBC.
    pub fn decrypt(&self, text: &str) -> Option<Vec<u8>> {
        let mut bytes = STANDARD.decode(text).ok()?;
        let (iv, blocks) = bytes.split_first_chunk_mut::<16>()?;
        let key = PaddedBlockDecryptingKey::cbc_pkcs7(self.key()?).ok()?;
        Some(key.decrypt(blocks, DecryptionContext::Iv128((*iv).into())).ok()?.to_vec())
    }
}
