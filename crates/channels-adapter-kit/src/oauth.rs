//! An OAuth 2 token endpoint: client credentials, service accounts, codes and refresh tokens.

use std::sync::Arc;
use std::time::Duration;

use channels_core::adapter::{Failure, PlatformResult};
use channels_core::{ExposeSecret, SecretString, Timestamp, async_trait};
use serde_json::Value;

use crate::api::{Answer, Api, Reason};
use crate::json::Fields;
use crate::token::{Grant, Token, Tokens};
use crate::vault::Vault;

/// A token endpoint, and the client that asks it. It is cheap to clone.
#[derive(Clone)]
pub struct OAuth(Arc<Endpoint>);

struct Endpoint {
    api: Api,
    client: Option<(String, SecretString)>,
}

/// Only the code is kept: a description can quote the token that it refuses.
fn reason(answer: &Answer) -> Option<Reason> {
    let reason = Reason::code(answer.value().given("error")?);
    Some(match answer.status.as_u16() {
        _ if reason.is("temporarily_unavailable") || reason.is("server_error") => reason.means(Failure::Transient),
        200 | 400 => reason.means(Failure::Credentials),
        _ => reason,
    })
}

impl OAuth {
    /// The endpoint at the base of `api`, for a client that needs no secret or that `api` sends with
    /// [`Api::basic`].
    pub fn new(api: Api) -> Self {
        Self(Arc::new(Endpoint { api: api.errors(reason), client: None }))
    }

    /// The same, for a client whose id and secret go in the form. Errors name `variable`.
    pub fn with_client(api: Api, id: &str, secret: &SecretString, variable: &'static str) -> Self {
        let api = api.errors(reason).hiding(secret, variable);
        Self(Arc::new(Endpoint { api, client: Some((id.to_owned(), secret.clone())) }))
    }

    /// Asks for a token with these fields. Gives the whole answer too.
    pub async fn grant(&self, fields: &[(&str, &str)]) -> PlatformResult<(Grant, Value)> {
        let mut form = fields.to_vec();
        if let Some((id, secret)) = &self.0.client {
            form.extend([("client_id", id.as_str()), ("client_secret", secret.expose_secret())]);
        }
        let answer = self.0.api.post(&[]).form(&form).without_effect().read::<Value>().await.map_err(|failed| {
            // Whatever the endpoint objects to, it is not the message that waits for the token.
            let failure = Some(failed.error.failure).filter(Failure::may_pass).unwrap_or(Failure::Credentials);
            failure.because(format!("no access token: {}", failed.error.detail))
        })?;
        let token = answer.given("access_token").ok_or_else(|| Failure::Credentials.because("no token was granted"))?;
        let seconds = answer["expires_in"].as_u64().or_else(|| answer.string("expires_in").parse().ok());
        let refresh_token = answer.given("refresh_token").map(str::to_owned);
        Ok((Grant { refresh_token, ..Grant::new(token, seconds.map(Duration::from_secs)) }, answer))
    }

    /// The next grant. It keeps the refresh token unless it comes with another.
    pub async fn refresh(&self, old: &Grant) -> PlatformResult<Grant> {
        let token = old.refresh_token.as_deref();
        let token = token.ok_or_else(|| Failure::Credentials.because("the token has ended: install the app again"))?;
        let (new, _) = self.grant(&[("grant_type", "refresh_token"), ("refresh_token", token)]).await?;
        Ok(Grant { refresh_token: new.refresh_token.or_else(|| old.refresh_token.clone()), ..new })
    }

    /// The client's own token for `scope`.
    pub fn client_credentials(&self, scope: &str) -> Token {
        let scope = scope.to_owned();
        self.token("client_credentials", "scope", move || Ok(scope.clone()))
    }

    /// A service account's token. `sign` makes the JSON Web Token that asks for each.
    pub fn assertions(&self, sign: impl Fn() -> PlatformResult<String> + Send + Sync + 'static) -> Token {
        self.token("urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion", sign)
    }

    fn token(
        &self,
        kind: &'static str,
        field: &'static str,
        value: impl Fn() -> PlatformResult<String> + Send + Sync + 'static,
    ) -> Token {
        let oauth = self.clone();
        Token::new(move || {
            let (oauth, value) = (oauth.clone(), value());
            async move { Ok(oauth.grant(&[("grant_type", kind), (field, &value?)]).await?.0) }
        })
    }

    /// The token of the grant that `vault` holds under `key`.
    pub fn stored(&self, vault: &Arc<Vault<Grant>>, key: impl Into<String>) -> StoredToken {
        StoredToken { oauth: self.clone(), vault: vault.clone(), key: key.into() }
    }
}

/// A token that lives in the store. One caller among all instances spends its refresh token.
pub struct StoredToken {
    oauth: OAuth,
    vault: Arc<Vault<Grant>>,
    key: String,
}

#[async_trait]
impl Tokens for StoredToken {
    async fn token(&self, refused: Option<&SecretString>) -> PlatformResult<SecretString> {
        let (oauth, refused) = (self.oauth.clone(), refused.cloned());
        let lasts = move |grant: &Grant, time| {
            refused.as_ref().is_none_or(|refused| refused.expose_secret() != grant.access_token)
                && grant.expires_at.is_none_or(|end| end > Timestamp::now() + time)
        };
        let renew = move |old: Arc<Grant>| async move { oauth.refresh(&old).await };
        let grant = self.vault.fresh_by(&self.key, lasts, renew).await?;
        let missing = || Failure::Credentials.because(format!("the app is not installed: there is no {}", self.key));
        Ok(grant.ok_or_else(missing)?.access_token.as_str().into())
    }
}
