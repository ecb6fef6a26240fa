//! Reading a platform's request, and the ways of signing one that several platforms share.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_core::adapter::{Received, Refusal, Request};
use channels_core::http::{Method, StatusCode};
use channels_core::{ConfigError, ExposeSecret, SecretString, Timestamp};
use serde_json::Value;
use url::form_urlencoded;

use crate::verify::{HmacSha256, same_secret};

/// How far a signature's time may usually be from ours, so that an old request cannot be replayed.
pub const TOLERANCE: Duration = Duration::from_secs(300);

/// Refuses anything but a POST to the path `webhook`.
pub fn posted(request: &Request) -> Result<(), Refusal> {
    match (request.path.as_str(), &request.method) {
        ("webhook", &Method::POST) => Ok(()),
        ("webhook", _) => Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "events are posted")),
        _ => Err(Refusal::not_found()),
    }
}

/// A JSON object, to read with [`Fields`](crate::json::Fields). The refusal does not quote it.
pub fn json(body: &[u8]) -> Result<Value, Refusal> {
    let object = serde_json::from_slice(body).ok().filter(Value::is_object);
    object.ok_or_else(|| Refusal::malformed("the payload is not a JSON object"))
}

/// A form, as an object of strings.
pub fn form(body: &[u8]) -> Value {
    form_urlencoded::parse(body).collect()
}

/// One argument of the query.
pub fn query(request: &Request, name: &str) -> Option<String> {
    form_urlencoded::parse(request.query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// Refuses with 401 unless the signature is right.
pub fn signed(is_right: bool) -> Result<(), Refusal> {
    if is_right { Ok(()) } else { Err(Refusal::unverified("the signature is missing or wrong")) }
}

/// Refuses with 401 unless the request gave the secret itself.
pub fn knows(secret: &SecretString, given: Option<&str>) -> Result<(), Refusal> {
    let is_right = given.is_some_and(|given| same_secret(secret.expose_secret(), given));
    if is_right { Ok(()) } else { Err(Refusal::unverified("the secret token is missing or wrong")) }
}

/// Refuses with 401 unless a signed time is within `tolerance` of ours, either way.
pub fn fresh(at: Option<Timestamp>, tolerance: Duration) -> Result<(), Refusal> {
    match at {
        Some(at) if Duration::from_millis(at.0.abs_diff(Timestamp::now().0)) <= tolerance => Ok(()),
        _ => Err(Refusal::unverified("the timestamp is too far from this server's clock")),
    }
}

/// A time that is written in seconds.
pub fn seconds(text: &str) -> Option<Timestamp> {
    text.parse::<u64>().ok()?.checked_mul(1000).map(Timestamp)
}

/// Checks `X-Hub-Signature-256`: `sha256=` and the body's HMAC in hex.
pub fn hub_signature(key: &HmacSha256, request: &Request) -> Result<(), Refusal> {
    let signature = request.header("x-hub-signature-256").and_then(|header| header.strip_prefix("sha256="));
    signed(signature.is_some_and(|signature| key.verify_hex(&[&request.body], signature)))
}

/// Answers the GET that subscribes a webhook with its `hub.challenge`, or with 403 unless `hub.verify_token` is right.
pub fn hub_challenge(verify_token: &SecretString, request: &Request) -> Result<Received, Refusal> {
    let is_right = query(request, "hub.mode").as_deref() == Some("subscribe")
        && knows(verify_token, query(request, "hub.verify_token").as_deref()).is_ok();
    let challenge = query(request, "hub.challenge").filter(|_| is_right);
    let wrong = || Refusal::new(StatusCode::FORBIDDEN, "the verify token is missing or wrong");
    Ok(Received::reply("text/plain", challenge.ok_or_else(wrong)?))
}

/// The Standard Webhooks scheme, under its own headers (`webhook-id`) or those of Svix (`svix-id`).
#[derive(Debug)]
pub struct StandardWebhooks(HmacSha256);

impl StandardWebhooks {
    /// `secret` is Base64, usually after `whsec_`. Errors name `variable`.
    pub fn new(secret: &SecretString, variable: &str) -> Result<Self, ConfigError> {
        let text = secret.expose_secret();
        let key = STANDARD.decode(text.strip_prefix("whsec_").unwrap_or(text)).ok().filter(|key| !key.is_empty());
        let key = key.ok_or_else(|| ConfigError::new(format!("{variable} must be whsec_ and then Base64")))?;
        Ok(Self(HmacSha256::new(key)))
    }

    /// Refuses with 401 unless one of the request's signatures is right and fresh.
    pub fn check(&self, request: &Request) -> Result<(), Refusal> {
        let header = |own, svix| request.header(own).or(request.header(svix)).unwrap_or_default();
        let (id, time) = (header("webhook-id", "svix-id"), header("webhook-timestamp", "svix-timestamp"));
        let right = self.sign(id, time, &request.body);
        signed(header("webhook-signature", "svix-signature").split(' ').any(|given| same_secret(&right, given)))?;
        fresh(seconds(time), TOLERANCE)
    }

    /// The signature's header for a delivery with this id, at this time in seconds.
    pub fn sign(&self, id: &str, time: &str, body: &[u8]) -> String {
        format!("v1,{}", self.0.sign_base64(&[id.as_bytes(), b".", time.as_bytes(), b".", body]))
    }
}
