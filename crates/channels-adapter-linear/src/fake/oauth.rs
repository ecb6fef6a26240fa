//! The fake's token endpoint. Its one code is `fake-code`, and a refresh token works once.

use channels_adapter_kit::json::Fields;
use channels_fake::{Answer, Call, Reply};
use serde_json::json;

use super::{CLIENT_ID, CLIENT_SECRET, World};

pub(super) const TOKEN_PREFIX: &str = "lin_oauth_";

impl World {
    pub(super) fn grant(&mut self, call: &Call) -> Answer {
        let (form, refuse) = (&call.body, |error: &str| Err(Reply::new(400, json!({ "error": error }))));
        if call.header("content-type") != "application/x-www-form-urlencoded" {
            return refuse("invalid_request");
        }
        if form["client_id"] != CLIENT_ID || form["client_secret"] != CLIENT_SECRET {
            return refuse("invalid_client");
        }
        let renews = match form.string("grant_type") {
            "client_credentials" if form.string("scope").split(',').any(|scope| scope == "read") => false,
            "authorization_code" if form["code"] == "fake-code" && form.given("redirect_uri").is_some() => true,
            "refresh_token" if self.refresh_tokens.remove(form.string("refresh_token")) => true,
            _ => return refuse("invalid_grant"),
        };
        let (token, next) = (self.next_id(TOKEN_PREFIX), renews.then(|| self.next_id("lin_refresh_")));
        self.tokens.insert(token.clone());
        self.refresh_tokens.extend(next.clone());
        let life = if renews { 86_399 } else { 2_591_999 };
        Ok(json!({ "access_token": token, "token_type": "Bearer", "expires_in": life, "refresh_token": next }).into())
    }
}
