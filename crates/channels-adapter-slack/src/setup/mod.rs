//! What the app needs in Slack: its scopes, its events and its request URLs.

mod connect;
mod manifest;

use channels_adapter_kit::http::{CALL_TIMEOUT, retry_after, transport_error};
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::setup::{Finding, Setup};
use channels_core::{ExposeSecret, InstallId, async_trait};
use serde_json::Value;
use url::Url;

pub(crate) use connect::CONNECT;

use crate::Slack;
use crate::decode::Fields;
use crate::failure::{refused, status};

/// Without one of these, some messages are never heard or never answered.
const VITAL: [&str; 4] = ["app_mentions:read", "channels:history", "chat:write", "im:history"];

/// An answer, and the scopes of the token if Slack named them.
pub(crate) struct Scoped {
    pub body: Value,
    scopes: Option<String>,
}

/// slack-morphism drops the header that names a token's scopes, and the details of a refused manifest.
async fn call(
    http: &reqwest::Client,
    api: &Url,
    token: &str,
    method: &str,
    form: &[(&str, &str)],
) -> PlatformResult<Scoped> {
    let request = http.post(format!("{}/{method}", api.as_str().trim_end_matches('/'))).bearer_auth(token);
    let response = request.form(form).timeout(CALL_TIMEOUT).send().await.map_err(transport_error)?;
    if !response.status().is_success() {
        return Err(status(method, response.status().as_u16(), retry_after(response.headers())));
    }
    let scopes = response.headers().get("x-oauth-scopes").and_then(|value| value.to_str().ok()).map(str::to_owned);
    let body: Value = response.json().await.map_err(transport_error)?;
    match (body["ok"] == true, body.given("error")) {
        (true, _) => Ok(Scoped { body, scopes }),
        (false, None) => Err(Failure::Unknown.because(format!("{method}: the response is not one of Slack's"))),
        (false, Some(code)) => {
            let mut error = refused(method, code, body.given("needed")).error;
            for fault in body["errors"].as_array().into_iter().flatten() {
                error.detail += &format!("; {} {}", fault.string("pointer"), fault.string("message"));
            }
            Err(error)
        }
    }
}

impl Slack {
    pub(crate) async fn auth_test(&self, token: &str) -> PlatformResult<Scoped> {
        call(&self.http, &self.api.url, token, "auth.test", &[]).await
    }

    /// The scopes that the token lacks, if any.
    pub(crate) fn missing_scopes(&self, answer: &Scoped) -> Option<Finding> {
        let granted: Vec<_> = answer.scopes.as_ref()?.split(',').map(str::trim).collect();
        let missing: Vec<_> = self.scopes.iter().map(String::as_str).filter(|scope| !granted.contains(scope)).collect();
        let level = if missing.iter().any(|scope| VITAL.contains(scope)) { Finding::broken } else { Finding::warning };
        let fix = "Add that under OAuth & Permissions, and reinstall the app.";
        (!missing.is_empty()).then(|| level(format!("the bot token lacks {}", missing.join(", ")), fix))
    }

    /// Asking for a socket's address opens none.
    async fn check_app_token(&self) -> PlatformResult<()> {
        let Some(token) = &self.app_token else { return Ok(()) };
        let opened = call(&self.http, &self.api.url, &token.token_value.0, "apps.connections.open", &[]).await;
        opened
            .map(drop)
            .map_err(|error| error.failure.because(format!("SLACK_APP_TOKEN opens no socket: {}", error.detail)))
    }
}

#[async_trait]
impl Setup for Slack {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let mut findings = Vec::new();
        // With many workspaces, each install asks for the scopes itself.
        if !self.has_many_workspaces() {
            let answer = self.auth_test(&self.token(&InstallId::default()).await?.token_value.0).await?;
            let complete = answer.scopes.as_ref().map(|_| Finding::fine("the bot token has its scopes"));
            findings.extend(self.missing_scopes(&answer).or(complete));
        }
        if let Err(error) = self.check_app_token().await {
            let fix = "Generate an app-level token with connections:write, and run `channels connect slack --again`.";
            findings.push(Finding::broken(error.detail, fix));
        }
        if let Some(editor) = &self.editor {
            let manifest = self.export(editor.token.expose_secret(), &editor.app_id).await?;
            findings.push(manifest::check_events(&manifest, self.agent_view));
        }
        Ok(findings)
    }
}
