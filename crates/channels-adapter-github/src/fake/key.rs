//! The App's key, made anew by each process.

use channels_adapter_kit::jwt::fake::{TestKey, now};

use super::APP_ID;

/// The App's private key, as GitHub's download has it.
pub fn private_key() -> &'static str {
    &TestKey::shared().rsa_private_pem
}

/// Whether this is a JWT of the App's that is good now, and for at most ten minutes.
pub(super) fn is_app(token: &str) -> bool {
    TestKey::shared().claims_of(token).is_some_and(|claims| {
        let is_by = |claim: &str, latest: u64| claims[claim].as_u64().is_some_and(|at| at <= latest);
        claims["iss"] == APP_ID && is_by("iat", now()) && is_by("exp", now() + 600)
    })
}
