//! Requests from Slack: events, presses and slash commands all come to one URL.

use channels_adapter_kit::webhook;
use channels_core::adapter::{Received, Refusal, Request};
use serde_json::Value;
use slack_morphism::signature_verifier::{SlackEventSignatureVerifier as Verifier, SlackEventSignatureVerifierError};

use crate::Slack;
use crate::adapter::Running;
use crate::decode::Fields;

impl Slack {
    pub(crate) async fn webhook(&self, live: &Running, request: &Request) -> Result<Received, Refusal> {
        let payload = parse(request, self.verified(request)?)?;
        if payload.string("type") == "url_verification" {
            return Ok(Received::reply("text/plain", payload.string("challenge").to_owned()));
        }
        Ok(Received::events(self.decode(live, &payload).await?))
    }

    fn verified<'a>(&self, request: &'a Request) -> Result<&'a str, Refusal> {
        let verifier = self.verifier.as_ref();
        let verifier = verifier.ok_or_else(|| Refusal::unverified("webhooks need SLACK_SIGNING_SECRET"))?;
        let wrong = || Refusal::unverified("the signature is missing or wrong");
        let signature = request.header(Verifier::SLACK_SIGNED_HASH_HEADER).ok_or_else(wrong)?;
        let timestamp = request.header(Verifier::SLACK_SIGNED_TIMESTAMP).ok_or_else(wrong)?;
        let body = str::from_utf8(&request.body).map_err(|_| Refusal::malformed("the body is not UTF-8"))?;
        match verifier.verify(signature, body, timestamp) {
            Ok(()) => Ok(body),
            Err(SlackEventSignatureVerifierError::IncorrectOrExpiredTimestampError(_)) => {
                Err(Refusal::unverified("the timestamp is more than five minutes from this server's clock"))
            }
            Err(_) => Err(wrong()),
        }
    }
}

/// A form becomes the object that Socket Mode sends for the same thing.
fn parse(request: &Request, body: &str) -> Result<Value, Refusal> {
    if !request.header("content-type").is_some_and(|kind| kind.starts_with("application/x-www-form-urlencoded")) {
        return webhook::json(body.as_bytes());
    }
    let form = webhook::form(body.as_bytes());
    match form["payload"].as_str() {
        Some(payload) => webhook::json(payload.as_bytes()),
        None => Ok(form),
    }
}
