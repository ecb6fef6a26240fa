//! The authorization server: asking it for a grant, renewing one and giving one back. rmcp speaks the protocol.

use std::time::Duration;

use channels_adapter_kit::http::{self, CALL_TIMEOUT};
use channels_adapter_kit::vault::Credential;
use channels_core::{ExposeSecret, Result, Timestamp};
use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationCallback, AuthorizationManager, AuthorizationMetadata, CredentialStore,
    InMemoryCredentialStore, InMemoryStateStore, OAuthClientConfig, StateStore, StoredAuthorizationState,
    StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::OAuthConfig;

/// Who we are to an authorization server. It is stored, so that a token only ever goes back to where it came from.
#[derive(Clone, Serialize, Deserialize)]
struct Client {
    server: AuthorizationMetadata,
    id: String,
    secret: Option<String>,
    redirect_uri: String,
}

/// A sign-in that waits for the browser to come back.
#[derive(Serialize, Deserialize)]
pub(super) struct Attempt {
    client: Client,
    state: StoredAuthorizationState,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Grant {
    /// The MCP server that it is for.
    pub resource: String,
    pub token: String,
    pub refresh_token: Option<String>,
    received: Timestamp,
    lifetime: Option<Duration>,
    client: Client,
    credentials: StoredCredentials,
}

impl Credential for Grant {
    fn expires_at(&self) -> Option<Timestamp> {
        self.lifetime.map(|lifetime| self.received + lifetime)
    }
}

impl Grant {
    /// A token that lives for minutes is not renewed the moment it comes, nor one that cannot be before it ends.
    pub fn lasts(&self, time: Duration) -> bool {
        let most = self.lifetime.filter(|_| self.refresh_token.is_some()).unwrap_or_default() / 4;
        self.expires_at().is_none_or(|end| end > Timestamp::now() + time.min(most))
    }
}

pub(super) struct Authority {
    /// The MCP server's URL.
    pub resource: String,
    pub config: OAuthConfig,
}

impl Authority {
    /// Discovery also tells the manager the name by which tokens for this server are asked for.
    async fn discover(&self) -> Result<(AuthorizationManager, AuthorizationMetadata)> {
        // rmcp's own client needs the default TLS provider that this installs.
        http::tls()?;
        let manager = match self.config.private_addresses {
            true => AuthorizationManager::new_allowing_private_addresses(&self.resource).await?,
            false => AuthorizationManager::new(&self.resource).await?,
        };
        let found = manager.resolve_metadata().await?.metadata;
        Ok((manager, found))
    }

    /// A manager for this client, and where it keeps its tokens.
    async fn manager_for(&self, client: &Client) -> Result<(AuthorizationManager, InMemoryCredentialStore)> {
        let (mut manager, tokens) = (self.discover().await?.0, InMemoryCredentialStore::new());
        let mut config = OAuthClientConfig::new(&client.id, &client.redirect_uri);
        config.client_secret = self.secret_of(client);
        manager.set_metadata(client.server.clone());
        manager.set_credential_store(tokens.clone());
        manager.configure_client(config)?;
        Ok((manager, tokens))
    }

    /// The one in the settings may have been changed since the sign-in.
    fn secret_of(&self, client: &Client) -> Option<String> {
        let set = self.config.client_secret.as_ref().filter(|_| self.config.client_id.as_ref() == Some(&client.id));
        set.map(|secret| secret.expose_secret().to_owned()).or_else(|| client.secret.clone())
    }

    /// Where to send the browser, the `state` that it will bring back, and what finishing needs.
    pub async fn begin(&self, name: &str, redirect_uri: &str) -> Result<(String, String, Attempt)> {
        let ((mut manager, server), states) = (self.discover().await?, InMemoryStateStore::new());
        manager.set_metadata(server.clone());
        manager.set_state_store(states.clone());
        let scopes = match &self.config.scopes {
            scopes if scopes.is_empty() => manager.select_initial_scopes(&[]).await,
            scopes => scopes.clone(),
        };
        let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
        // This also sets the kind of application that is registered. The default allows only a loopback callback.
        let id = self.config.client_id.clone().unwrap_or_default();
        let kind = if redirect_uri.starts_with("https:") { "web" } else { "native" };
        let mut config = OAuthClientConfig::new(id, redirect_uri).with_application_type(kind);
        manager.configure_client(config.clone())?;
        if self.config.client_id.is_none() {
            let registered = manager.register_client(name, redirect_uri, &scopes).await;
            config = registered.map_err(|error| format!("{error}; register a client there and set `client_id`"))?;
        }
        let url = Url::parse(&manager.get_authorization_url(&scopes).await?)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err("the authorization endpoint is not a web page".into());
        }
        let token = url.query_pairs().filter(|(key, _)| key == "state").last().unwrap_or_default().1.into_owned();
        let state = states.load(&token).await?.ok_or("the authorization URL has no state")?;
        let client =
            Client { server, id: config.client_id, secret: config.client_secret, redirect_uri: config.redirect_uri };
        Ok((url.into(), token, Attempt { client, state }))
    }

    /// Trades the code in the callback's query for a grant.
    pub async fn finish(&self, Attempt { client, state }: Attempt, query: &str) -> Result<Grant> {
        let back = AuthorizationCallback::from_redirect_url(&format!("{}?{query}", client.redirect_uri))?;
        let ((mut manager, tokens), states) = (self.manager_for(&client).await?, InMemoryStateStore::new());
        states.save(&state.csrf_token.clone(), state).await?;
        manager.set_state_store(states);
        manager.exchange_code_for_token_with_issuer(&back.code, &back.csrf_token, back.issuer.as_deref()).await?;
        self.grant(client, &tokens).await
    }

    /// `None` if the grant is over, so that only a new sign-in helps.
    pub async fn renew(&self, old: &Grant) -> Result<Option<Grant>> {
        let (manager, tokens) = self.manager_for(&old.client).await?;
        tokens.save(old.credentials.clone()).await?;
        match manager.refresh_token().await {
            Ok(_) => self.grant(old.client.clone(), &tokens).await.map(Some),
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => Ok(None),
            // Servers forget the clients that registered themselves.
            Err(AuthError::TokenRefreshFailed(why))
                if why.contains("invalid_client") && self.config.client_id.is_none() =>
            {
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn grant(&self, client: Client, tokens: &InMemoryCredentialStore) -> Result<Grant> {
        let credentials = tokens.load().await?.ok_or("no token was granted")?;
        let granted = json!(credentials.token_response);
        let text = |key: &str| granted[key].as_str().map(str::to_owned);
        Ok(Grant {
            resource: self.resource.clone(),
            token: text("access_token").ok_or("no token was granted")?,
            refresh_token: text("refresh_token"),
            received: Timestamp::now(),
            lifetime: granted["expires_in"].as_u64().map(Duration::from_secs),
            client,
            credentials,
        })
    }

    /// Revokes a grant at its server, if that has an endpoint for it beside the one that gave it out.
    pub async fn revoke(&self, grant: &Grant) -> Result<()> {
        let Client { server, id, .. } = &grant.client;
        let Some(url) = server.additional_fields.get("revocation_endpoint").and_then(|url| url.as_str()) else {
            return Ok(());
        };
        if Url::parse(url)?.origin() != Url::parse(&server.token_endpoint)?.origin() {
            return Err("the revocation endpoint is on another host than the token endpoint".into());
        }
        let form = [("token", grant.refresh_token.as_ref().unwrap_or(&grant.token)), ("client_id", id)];
        let mut request = http::client()?.post(url).form(&form).timeout(CALL_TIMEOUT);
        if let Some(secret) = self.secret_of(&grant.client) {
            request = request.basic_auth(id, Some(secret));
        }
        request.send().await.and_then(reqwest::Response::error_for_status).map_err(http::transport_error)?;
        Ok(())
    }
}
