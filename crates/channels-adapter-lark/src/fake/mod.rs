//! A stand-in for Lark on loopback, for the suite, tests of the binary and the benchmark.

mod api;
mod cards;
mod people;
mod platform;
mod world;

pub use people::{ANN, GROUP, encrypt, signed};
pub use platform::{FakeLark, platform};
pub use world::{Posted, World};

/// The app's id.
pub const APP_ID: &str = "cli_00000000000000a1";
/// The app's secret.
pub const APP_SECRET: &str = "fake-app-secret";
/// What webhooks are encrypted and signed with.
pub const ENCRYPT_KEY: &str = "fake-encrypt-key";
/// The bot's `open_id`. Its name is `Acme Helper`.
pub const BOT: &str = "ou_bot";
/// How each of the tenant's tokens starts.
const TOKEN: &str = "t-fake-token";

fn refuse(code: u64, message: &str) -> channels_fake::Reply {
    channels_fake::Reply::new(400, serde_json::json!({ "code": code, "msg": message }))
}

fn success(data: serde_json::Value) -> channels_fake::Answer {
    Ok(serde_json::json!({ "code": 0, "msg": "success", "data": data }).into())
}

/// Lark's own fields hold JSON as a string.
fn inner(text: &serde_json::Value) -> serde_json::Value {
    text.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}
