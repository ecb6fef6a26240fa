//! Installing the app in a workspace, and renewing its token.

use std::time::Duration;

use channels_adapter_kit::api::Api as Http;
use channels_adapter_kit::install;
use channels_adapter_kit::vault::Vault;
use channels_core::adapter::{AdapterCx, Failure, PlatformResult, Received, Refusal, Request};
use channels_core::{ConfigError, Timestamp};
use serde_json::Value;

use crate::api::{Api, submit};
use crate::config::App;
use crate::decode::Fields;
use crate::installs::{Install, key};

pub(crate) struct OAuth {
    app: App,
    /// With the app's own credentials.
    http: Http,
}

impl OAuth {
    pub fn new(app: App, http: &Http) -> Result<Self, ConfigError> {
        Ok(Self { http: http.clone().basic(&app.client_id, &app.client_secret, "SLACK_CLIENT_SECRET")?, app })
    }

    /// Sends the browser to Slack. With no public URL, Slack sends it back to the app's first redirect URL.
    pub async fn begin(&self, cx: &AdapterCx, request: &Request) -> Result<Received, Refusal> {
        let mut page = self.http.base().clone();
        page.set_path("/oauth/v2/authorize");
        page.query_pairs_mut().extend_pairs([("client_id", &self.app.client_id), ("scope", &self.app.scopes)]);
        install::begin(cx, request, page).await
    }

    /// Trades the code that the browser brought back for a token, and stores it.
    pub async fn finish(
        &self,
        cx: &AdapterCx,
        vault: &Vault<Install>,
        api: &Api,
        request: &Request,
    ) -> Result<Received, Refusal> {
        let code = install::code(cx, request).await?;
        self.install(cx, vault, api, &code).await.map(|()| install::done()).map_err(install::failed)
    }

    async fn install(&self, cx: &AdapterCx, vault: &Vault<Install>, api: &Api, code: &str) -> PlatformResult<()> {
        let redirect = install::redirect_uri(cx);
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
        Ok(granted(old.clone(), &self.exchange(&[("grant_type", "refresh_token"), ("refresh_token", token)]).await?))
    }

    /// slack-morphism has no refresh grant, and puts the code in a URL that it logs.
    async fn exchange(&self, form: &[(&str, &str)]) -> PlatformResult<Value> {
        let grant = submit(&self.http, None, "oauth.v2.access", form).await?.body;
        grant.given("access_token").ok_or_else(|| Failure::Rejected.because("no bot token was granted"))?;
        Ok(grant)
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
