//! What the app needs in Slack: its scopes, its events and its request URLs.

mod connect;
mod manifest;

use channels_core::adapter::PlatformResult;
use channels_core::setup::{Finding, Setup};
use channels_core::{ExposeSecret, InstallId, async_trait};

pub(crate) use connect::CONNECT;

use crate::Slack;
use crate::api::{Scoped, submit};

/// Without one of these, some messages are never heard or never answered.
const VITAL: [&str; 4] = ["app_mentions:read", "channels:history", "chat:write", "im:history"];

impl Slack {
    pub(crate) async fn auth_test(&self, token: &str) -> PlatformResult<Scoped> {
        submit(&self.api.http, Some(token), "auth.test", &[]).await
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
        let opened = submit(&self.api.http, Some(&token.token_value.0), "apps.connections.open", &[]).await;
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
