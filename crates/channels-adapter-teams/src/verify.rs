//! Whether a request comes from Teams, for this bot, in a tenant that it serves.

use std::time::Duration;

use channels_adapter_kit::api::Url;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::jwt::{Algorithm, JwtError, Keys, Verifier};
use channels_adapter_kit::webhook;
use channels_core::ConfigError;
use channels_core::adapter::{Refusal, Request};
use channels_core::http::StatusCode;
use serde_json::Value;

use crate::Teams;
use crate::decode::tenant;

const CHANNEL: &str = "msteams";

pub(crate) fn verifier(openid_url: &str, issuer: &str, app_id: &str) -> Result<Verifier, ConfigError> {
    let keys = Keys::openid(openid_url).map_err(|error| ConfigError::at("openid_url", error.message))?;
    let verifier = Verifier::new(keys).algorithms([Algorithm::RS256]).issuers([issuer]).audiences([app_id]);
    Ok(verifier.skew(Duration::from_secs(300)))
}

/// The Bot Framework asks for 403.
fn require(holds: bool, otherwise: &str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::new(StatusCode::FORBIDDEN, otherwise)) }
}

impl Teams {
    /// The request's activity. The body is not signed, so what decides where our token goes is held against the token.
    pub(crate) async fn verified(&self, request: &Request) -> Result<Value, Refusal> {
        let token = self.verifier.verify_request(request).await.map_err(|error| match error {
            JwtError::Invalid(why) => Refusal::new(StatusCode::FORBIDDEN, why),
            error => error.into(),
        })?;
        let activity = webhook::json(&request.body)?;
        // On the same bot's other channels, such as Web Chat, the sender chooses their own id.
        require(activity["channelId"] == CHANNEL, "only the Microsoft Teams channel is served")?;
        require(token.key.list("endorsements").iter().any(|id| id == CHANNEL), "the key is not endorsed for Teams")?;

        let service = activity.string("serviceUrl");
        let signed = token.claims.string("serviceurl");
        require(signed.trim_end_matches('/') == service.trim_end_matches('/'), "the token is for another service URL")?;
        let is_trusted = Url::parse(service).is_ok_and(|url| self.api.owns(&url, &[]));
        require(is_trusted, "the service URL is not in this bot's cloud: check `cloud` and `api_url`")?;

        // Any organisation can install a bot whose id it knows, even a single-tenant one.
        let is_served = self.serves_any_tenant || self.tenant.as_deref() == Some(tenant(&activity));
        require(is_served, "this bot serves another tenant: check `tenant_id` and `other_tenants`")?;
        Ok(activity)
    }
}
