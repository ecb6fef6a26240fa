//! The part of the Graph API that every fake of it needs: tokens, an app's subscription, and signed webhooks.

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::verify::HmacSha256;
use channels_core::adapter::Request;
use channels_fake::{Answer, Call, Fault, Reply, Trouble, webhook};
use serde_json::{Value, json};

/// The access token.
pub const TOKEN: &str = "EAAfakeAccessToken";
/// The app's secret.
pub const APP_SECRET: &str = "fake0app0secret";
/// What the handshake repeats.
pub const VERIFY_TOKEN: &str = "fake-verify-token";
/// The app's id.
pub const APP: &str = "700100";

/// A refusal as the Graph API words one.
pub fn refuse(code: u64, subcode: Option<u64>, message: &str) -> Reply {
    let mut error = json!({ "message": message, "type": "OAuthException", "code": code, "fbtrace_id": "AbC" });
    subcode.into_iter().for_each(|subcode| error["error_subcode"] = subcode.into());
    Reply::new(if code == 190 { 401 } else { 400 }, json!({ "error": error }))
}

/// Refuses a parameter unless the condition holds.
pub fn require(holds: bool, parameter: &str) -> Result<(), Reply> {
    if holds { Ok(()) } else { Err(refuse(100, None, &format!("(#100) Invalid parameter: {parameter}"))) }
}

/// Refuses a parameter unless it is text of 1 to `most` UTF-16 units.
pub fn require_text(object: &Value, field: &str, most: usize) -> Result<(), Reply> {
    require((1..=most).contains(&object.string(field).encode_utf16().count()), field)
}

/// A trouble in the Graph API's form. `rate_limit` is the platform's code for one.
pub fn fault(trouble: Trouble, rate_limit: u64) -> Fault {
    match trouble {
        Trouble::RateLimit => refuse(rate_limit, None, "Rate limit hit").into(),
        Trouble::Revoked => refuse(190, Some(460), &format!("Error validating access token {TOKEN}")).into(),
        trouble => trouble.into(),
    }
}

/// A delivery of this body, signed with this secret.
pub fn signed(body: &str, secret: &str) -> Request {
    let signature = format!("sha256={}", HmacSha256::new(secret).sign_hex(&[body.as_bytes()]));
    webhook(&[("content-type", "application/json"), ("x-hub-signature-256", &signature)], body.to_owned())
}

/// Deliveries of this body that must be refused.
pub fn forgeries(body: &str) -> Vec<Request> {
    let changed = Request { body: format!("{body} ").into(), ..signed(body, APP_SECRET) };
    vec![signed(body, "another secret"), signed(body, VERIFY_TOKEN), changed]
}

/// What the Graph API keeps of an app and its token. It takes a callback URL without trying it.
#[derive(Default)]
pub struct Graph {
    /// The token's permissions.
    pub scopes: Vec<&'static str>,
    /// When the token expires, in seconds. Zero for never.
    pub expires_at: u64,
    /// The app's subscription, as it is listed.
    pub subscription: Option<Value>,
}

impl Graph {
    /// Refuses a call with the wrong credentials, and answers one about the app. `None` leaves it to the platform.
    /// `path` is what follows the version.
    pub fn answer(&mut self, call: &Call, path: &[&str]) -> Option<Answer> {
        let token = call.query.given("access_token").unwrap_or(call.bearer());
        let is_app = token == format!("{APP}|{APP_SECRET}");
        let is_proof = |proof| HmacSha256::new(APP_SECRET).verify_hex(&[token.as_bytes()], proof);
        Some(match (call.method.as_str(), path) {
            _ if token != TOKEN && !is_app => Err(refuse(190, None, "Invalid OAuth access token")),
            _ if !call.query.given("appsecret_proof").is_none_or(is_proof) => {
                Err(refuse(100, None, "Invalid appsecret_proof provided in the API argument"))
            }
            ("GET", ["app"]) => Ok(json!({ "id": APP, "name": "Acme" }).into()),
            ("GET", ["debug_token"]) if is_app && call.query["input_token"] == TOKEN => {
                Ok(json!({ "data": { "app_id": APP, "scopes": self.scopes, "expires_at": self.expires_at } }).into())
            }
            ("GET", [APP, "subscriptions"]) if is_app => {
                Ok(json!({ "data": Vec::from_iter(&self.subscription) }).into())
            }
            ("POST", [APP, "subscriptions"]) if is_app => self.subscribe(&call.body),
            (_, [APP, ..] | ["debug_token"]) => Err(refuse(15, None, "(#15) This method needs an app access_token")),
            _ if is_app => Err(refuse(102, None, "A user access token is required to request this resource")),
            _ => return None,
        })
    }

    fn subscribe(&mut self, form: &Value) -> Answer {
        require(form.string("callback_url").starts_with("https://"), "callback_url")?;
        require(form["verify_token"] == VERIFY_TOKEN, "verify_token")?;
        let fields: Vec<_> = form.string("fields").split(',').map(|name| json!({ "name": name })).collect();
        self.subscription = Some(
            json!({ "object": form["object"], "callback_url": form["callback_url"], "active": true, "fields": fields }),
        );
        Ok(json!({ "success": true }).into())
    }
}
