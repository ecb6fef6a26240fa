//! What `channels connect` asks and `channels doctor` checks.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::setup::{Finding, Question, Session, Setup, Step};
use channels_core::{ExposeSecret, Result, async_trait};
use serde_json::{Value, json};

use crate::config::{AGENT_ID, API_KEY, WEBHOOK_SECRET};
use crate::{AgentPhone, AgentPhoneConfig};

pub(crate) const CONNECT: &[Step] = &[
    Step::Tell("At https://agentphone.ai, create an agent, give it a number, and create an API key."),
    Step::AskSecret(API_KEY, "The API key"),
    Step::Ask(AGENT_ID, "The agent's id"),
    Step::Run(|session| Box::pin(set_webhook(session))),
    Step::PasteWebhook("Whenever the server's address changes, set the agent's webhook"),
];

/// AgentPhone chooses the secret as the webhook is set, so a running server cannot do this.
async fn set_webhook(session: &mut Session) -> Result<()> {
    let Some(url) = session.webhook_url() else {
        return session.ask_variable(Question::new(WEBHOOK_SECRET, "The secret of the agent's webhook").secret()).await;
    };
    let (api, agent) = session.config::<AgentPhoneConfig>()?.api(&session.env())?;
    let hook: Value = api.post(&["v1", "agents", &agent, "webhook"]).json(&json!({ "url": url })).read().await?;
    session.set(WEBHOOK_SECRET, hook.string("secret"));
    session.save()
}

#[async_trait]
impl Setup for AgentPhone {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let hook = match self.api.get(&["v1", "agents", &self.agent, "webhook"]).read::<Value>().await {
            Err(failed) if failed.status == 404 => Value::Null,
            hook => hook?,
        };
        let fix = "Run `channels connect agentphone` with --again and --public-url.";
        let mut findings = vec![match hook.given("secret") {
            None => Finding::warning("the agent has no webhook of its own", fix),
            Some(secret) if secret == self.secret.expose_secret() => Finding::fine("the webhook's secret is ours"),
            Some(_) => Finding::broken(format!("the webhook's secret is not {WEBHOOK_SECRET}"), fix),
        }];
        if self.me.get()?.lines.is_empty() {
            findings.push(Finding::broken("the agent has no number", "Attach one in AgentPhone's dashboard."));
        }
        Ok(findings)
    }
}
