//! A stand-in on loopback for the Bot Connector, Entra's token endpoint, the key server, Graph and OneDrive.

mod connector;
mod graph;
mod people;
mod platform;
mod world;

pub use people::Place;
pub use world::{Posted, Stream, World};

use channels_adapter_kit::jwt::fake::{TestKey, now};
use channels_core::adapter::Request;
use channels_fake::{Server, webhook};
use serde_json::{Value, json};

/// The bot's application id.
pub const APP: &str = "11111111-2222-3333-4444-555555555555";
/// Its id in activities.
pub const BOT: &str = "28:11111111-2222-3333-4444-555555555555";
/// Its client secret.
pub const PASSWORD: &str = "fake~client.secret";
/// Its tenant.
pub const TENANT: &str = "a1b2c3d4-e5f6-7890-abcd-ef1234567890";

/// Starts a fake on which each conversation is a personal chat.
pub async fn platform() -> std::io::Result<FakeTeams> {
    FakeTeams::start(Place::Personal).await
}

/// A running fake. It stops when it is dropped.
pub struct FakeTeams {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
    place: Place,
    /// Teams sends one token for as long as it lasts.
    token: String,
}

impl FakeTeams {
    /// Starts a fake whose conversations are all of this kind.
    pub async fn start(place: Place) -> std::io::Result<Self> {
        let mut fake = Self { server: Server::start(World::new).await?, place, token: String::new() };
        fake.token = TestKey::shared().sign(&fake.claims());
        Ok(fake)
    }

    /// The service URL of its activities.
    pub fn service_url(&self) -> String {
        format!("{}/amer/", self.server.url())
    }

    /// The claims of a genuine request's token.
    pub fn claims(&self) -> Value {
        let (issuer, service) = ("https://api.botframework.com", self.service_url());
        json!({ "iss": issuer, "aud": APP, "serviceurl": service, "nbf": now() - 60, "exp": now() + 3600 })
    }

    /// The genuine request with this body.
    pub fn request(&self, body: impl ToString) -> Request {
        request(&self.token, body)
    }
}

/// A request with this token.
pub fn request(token: &str, body: impl ToString) -> Request {
    webhook(&[("content-type", "application/json"), ("authorization", &format!("Bearer {token}"))], body.to_string())
}
