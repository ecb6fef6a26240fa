//! Installing the app in a workspace, and renewing its token.

use std::borrow::Cow;
use std::time::Duration;

use channels_adapter_kit::http::{CALL_TIMEOUT, retry_after, transport_error, without_effect};
use channels_adapter_kit::seal::random_token;
use channels_adapter_kit::vault::Vault;
use channels_adapter_kit::verify::same_secret;
use channels_core::adapter::{AdapterCx, Body, Failure, PlatformError, PlatformResult, Received, Refusal, Request};
use channels_core::http::header::{CACHE_CONTROL, COOKIE, LOCATION, SET_COOKIE};
use channels_core::http::{Method, Response, StatusCode};
use channels_core::{Bytes, ExposeSecret, Timestamp};
use serde_json::Value;
use url::Url;

use crate::api::Api;
use crate::config::App;
use crate::decode::Fields;
use crate::failure::{refused, status};
use crate::installs::{Install, key};

const METHOD: &str = "oauth.v2.access";
const STATE_COOKIE: &str = "channels_slack_state=";
const STATE_TTL: Duration = Duration::from_secs(600);
const UNUSED: Bytes = Bytes::from_static(b"unused");

pub(crate) struct OAuth {
    pub app: App,
    pub http: reqwest::Client,
    pub api_url: Url,
}

/// Without it, Slack uses the app's first redirect URL. The `Host` header is never trusted for this.
fn redirect_uri(cx: &AdapterCx) -> Option<String> {
    cx.public_url().map(|url| format!("{url}{}/oauth/callback", cx.prefix()))
}

fn state_key(state: &str) -> String {
    format!("oauth-state:{state}")
}

fn only_get(request: &Request) -> Result<(), Refusal> {
    if request.method == Method::GET { Ok(()) } else { Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "use GET")) }
}

fn not_installed(error: PlatformError) -> Refusal {
    tracing::warn!(%error, "a Slack install failed");
    let status = if error.failure.may_pass() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::BAD_REQUEST };
    Refusal::new(status, "The app was not installed. Start again from the install link; the server's log says why.")
}

impl OAuth {
    /// Sends the browser to Slack, with a state that only this browser can bring back.
    pub async fn begin(&self, cx: &AdapterCx, request: &Request) -> Result<Received, Refusal> {
        only_get(request)?;
        let state = random_token().map_err(not_installed)?;
        cx.set(&state_key(&state), Some(UNUSED), Some(STATE_TTL)).await?;
        let mut url = self.api_url.clone();
        url.set_path("/oauth/v2/authorize");
        url.query_pairs_mut()
            .extend_pairs([("client_id", &self.app.client_id), ("scope", &self.app.scopes), ("state", &state)])
            .extend_pairs(redirect_uri(cx).map(|uri| ("redirect_uri", uri)));
        let secure = if cx.public_url().is_some_and(|url| url.starts_with("https:")) { "; Secure" } else { "" };
        // With no `Path`, the cookie covers this channel's routes wherever the router is nested.
        let cookie = format!("{STATE_COOKIE}{state}; Max-Age={}; HttpOnly; SameSite=Lax{secure}", STATE_TTL.as_secs());
        let response = Response::builder()
            .status(StatusCode::FOUND)
            .header(LOCATION, url.as_str())
            .header(SET_COOKIE, cookie)
            .header(CACHE_CONTROL, "no-store")
            .body(Body::Full(Bytes::new()))
            .map_err(|_| Refusal::unavailable("cannot write the redirect"))?;
        Ok(Received { events: Vec::new(), response })
    }

    /// Trades the code that the browser brought back for a token, and stores it.
    pub async fn finish(
        &self,
        cx: &AdapterCx,
        vault: &Vault<Install>,
        api: &Api,
        request: &Request,
    ) -> Result<Received, Refusal> {
        only_get(request)?;
        let argument = |wanted: &str| -> Option<Cow<'_, str>> {
            form_urlencoded::parse(request.query.as_bytes()).find(|(name, _)| name == wanted).map(|(_, value)| value)
        };
        let state = argument("state").unwrap_or_default();
        let cookies = request.headers.get_all(COOKIE).into_iter().filter_map(|header| header.to_str().ok());
        let mut held = cookies.flat_map(|line| line.split(';')).filter_map(|one| one.trim().strip_prefix(STATE_COOKIE));
        if !held.any(|held| same_secret(held, &*state))
            || !cx.swap(&state_key(&state), Some(UNUSED), None, None).await?
        {
            return Err(Refusal::unverified(
                "This link has expired, was used, or was opened in another browser. Start again from the install link.",
            ));
        }
        let code = argument("code").ok_or_else(|| Refusal::malformed("The install was cancelled."))?;
        self.install(cx, vault, api, &code).await.map_err(not_installed)?;
        Ok(Received::reply("text/plain; charset=utf-8", "The app is installed. You can close this page."))
    }

    async fn install(&self, cx: &AdapterCx, vault: &Vault<Install>, api: &Api, code: &str) -> PlatformResult<()> {
        let redirect = redirect_uri(cx);
        let mut form = vec![("code", code)];
        form.extend(redirect.as_deref().map(|uri| ("redirect_uri", uri)));
        let grant = self.exchange(&form).await?;
        let owner = if grant["is_enterprise_install"] == true { "enterprise" } else { "team" };
        let id = grant[owner].given("id").ok_or_else(|| Failure::Rejected.because("Slack named no workspace"))?;
        let mut install = Install::identify(api, grant.string("access_token")).await?;
        install.installed_at = Timestamp::now();
        vault.put(&key(id), &granted(install, &grant)).await?;
        tracing::info!(install = id, "the Slack app was installed");
        Ok(())
    }

    pub async fn refresh(&self, old: &Install) -> PlatformResult<Install> {
        let token = old.refresh_token.as_deref().unwrap_or_default();
        let grant = self.exchange(&[("grant_type", "refresh_token"), ("refresh_token", token)]).await;
        Ok(granted(old.clone(), &grant.map_err(without_effect)?))
    }

    /// slack-morphism has no refresh grant, and puts the code in a URL that it logs.
    async fn exchange(&self, form: &[(&str, &str)]) -> PlatformResult<Value> {
        let request = self.http.post(format!("{}/{METHOD}", self.api_url.as_str().trim_end_matches('/')));
        let request = request.basic_auth(&self.app.client_id, Some(self.app.client_secret.expose_secret()));
        let response = request.form(form).timeout(CALL_TIMEOUT).send().await.map_err(transport_error)?;
        if !response.status().is_success() {
            return Err(status(METHOD, response.status().as_u16(), retry_after(response.headers())));
        }
        let grant: Value = response.json().await.map_err(transport_error)?;
        match grant.given("access_token") {
            Some(_) => Ok(grant),
            None => Err(refused(METHOD, grant.given("error").unwrap_or("no bot token was granted"), None).into()),
        }
    }
}

fn granted(install: Install, grant: &Value) -> Install {
    Install {
        token: grant.string("access_token").to_owned(),
        refresh_token: grant.given("refresh_token").map(str::to_owned).or(install.refresh_token),
        expires_at: grant["expires_in"].as_u64().map(|seconds| Timestamp::now() + Duration::from_secs(seconds)),
        ..install
    }
}
