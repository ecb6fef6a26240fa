//! Events and card callbacks that come by request.

use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::verify::same_secret;
use channels_adapter_kit::webhook;
use channels_core::Timestamp;
use channels_core::adapter::{Received, Refusal, Request};
use serde_json::{Value, json};

use crate::Lark;
use crate::cipher::Cipher;

/// Lark tries an event again for about seven hours. A replay within this time is recognised by its key.
const OLDEST: Duration = Duration::from_secs(24 * 3600);
/// Several times a real one.
const MAX_CHALLENGE: usize = 1024;
const JSON: &str = "application/json";

fn open(cipher: &Cipher, body: &[u8]) -> Result<Value, Refusal> {
    let outer = webhook::json(body)?;
    let Some(sealed) = outer.given("encrypt") else { return Ok(outer) };
    webhook::json(&cipher.decrypt(sealed).ok_or_else(|| Refusal::malformed("the payload cannot be decrypted"))?)
}

fn answer_challenge(payload: &Value) -> Option<Received> {
    let challenge = payload.given("challenge").filter(|_| payload.string("type") == "url_verification")?;
    Some(Received::reply(JSON, json!({ "challenge": challenge }).to_string()))
}

/// The request that tries a new URL is encrypted, but not signed. Every fault gets one answer, which tells nothing of
/// the padding.
fn unsigned(cipher: &Cipher, body: &[u8]) -> Option<Received> {
    let outer = webhook::json(Some(body).filter(|body| body.len() <= MAX_CHALLENGE)?).ok()?;
    answer_challenge(&webhook::json(&cipher.decrypt(outer.given("encrypt")?)?).ok()?)
}

impl Lark {
    pub(crate) async fn webhook(&self, request: &Request) -> Result<Received, Refusal> {
        webhook::posted(request)?;
        let cipher = self.cipher.as_ref().ok_or_else(|| Refusal::unverified("LARK_ENCRYPT_KEY is not set"))?;
        let Some(signature) = request.header("x-lark-signature") else {
            let refusal = || Refusal::unverified("the request is not signed with the app's Encrypt Key");
            return unsigned(cipher, &request.body).ok_or_else(refusal);
        };
        let [time, nonce] =
            ["x-lark-request-timestamp", "x-lark-request-nonce"].map(|name| request.header(name).unwrap_or_default());
        webhook::signed(same_secret(cipher.sign(time, nonce, &request.body), signature))?;
        let payload = open(cipher, &request.body)?;
        if let Some(answer) = answer_challenge(&payload) {
            return Ok(answer);
        }
        let header = &payload["header"];
        if header.given("app_id").is_some_and(|app| app != self.api.app.id) {
            return Err(Refusal::unverified("the event is for another app"));
        }
        // Events give milliseconds, and card callbacks microseconds.
        if let Some(made) = header.given("create_time") {
            webhook::fresh(made.get(..13).and_then(|millis| millis.parse().ok()).map(Timestamp), OLDEST)?;
        }
        let event = self.decode(&*self.me.for_request()?, &payload).await;
        let events = Vec::from_iter(event.map_err(|error| Refusal::unavailable(error.detail))?);
        // A card callback shows an error unless its answer is JSON.
        Ok(Received { events, ..Received::reply(JSON, "{}") })
    }
}
