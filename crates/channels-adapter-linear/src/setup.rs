//! What `channels connect` asks, what `channels doctor` checks, and the webhook of an admin's key.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::PlatformResult;
use channels_core::setup::{Finding, Question, Registered, Registrar, Session, Setup, Step, webhook_url};
use channels_core::{ExposeSecret, InstallId, Result, async_trait};
use serde_json::{Value, json};

use crate::config::{API_KEY, CLIENT_ID, CLIENT_SECRET, ENCRYPTION_KEY, WEBHOOK_SECRET};
use crate::workspaces::Served;
use crate::{Linear, LinearConfig, failure, graphql};

pub(crate) const CONNECT: &[Step] = &[
    Step::Run(|session| Box::pin(gather(session))),
    Step::PasteWebhook("In Linear, under Settings > API, set the URL of the application's or the workspace's webhook"),
];

async fn gather(session: &mut Session) -> Result<()> {
    let kind = Question::new("kind", "Who the bot is")
        .choice("app", "An application, which people mention and delegate issues to")
        .choice("key", "A member with an API key, who answers comments");
    let secret = |name, label| Question::new(name, label).secret();
    if session.person().ask(&kind).await? == "key" {
        session.person().tell("Sign in as the bot's own member. Create a key under Settings > Security & access.");
        session.set(CLIENT_ID, "");
        session.ask_variable(secret(API_KEY, "The API key")).await?;
        let label = "The signing secret of a webhook for Comments (none if the member is an admin)";
        session.ask_variable(secret(WEBHOOK_SECRET, label).optional()).await?;
        session.generate(WEBHOOK_SECRET);
        return Ok(());
    }
    session.person().tell(
        "Create an application at https://linear.app/settings/api/applications/new. \
         Turn on Client credentials and Webhooks, and choose Agent session events.",
    );
    session.ask_variable(Question::new(CLIENT_ID, "Its client ID")).await?;
    session.ask_variable(secret(CLIENT_SECRET, "Its client secret")).await?;
    session.ask_variable(secret(WEBHOOK_SECRET, "Its webhook signing secret")).await?;
    if !session.config::<LinearConfig>()?.workspaces.is_empty() {
        session.generate(ENCRYPTION_KEY);
    }
    Ok(())
}

impl Linear {
    fn label(&self) -> PlatformResult<String> {
        Ok(format!("Channels {}", self.live.get()?.cx.prefix()))
    }

    /// The webhook with this URL, or else the one that we made.
    async fn own_webhook(&self, url: Option<&str>) -> PlatformResult<Hook> {
        let found = match self.call(&InstallId::default(), graphql::WEBHOOKS, Value::Null).await {
            Err(failed) if failed.code == failure::FORBIDDEN => return Ok(Hook::Hidden),
            found => found?,
        };
        let (all, label) = (found["webhooks"].list("nodes"), self.label()?);
        let same = all.iter().find(|hook| url.is_some() && hook.given("url") == url);
        Ok(same.or(all.iter().find(|hook| hook["label"] == *label)).cloned().map_or(Hook::Missing, Hook::Found))
    }
}

enum Hook {
    Found(Value),
    Missing,
    /// The key lacks the Admin permission.
    Hidden,
}

#[async_trait]
impl Setup for Linear {
    async fn check(&self) -> PlatformResult<Vec<Finding>> {
        let live = self.live.get()?;
        let Served::One(me) = &live.served else {
            let no_url =
                Finding::broken("no workspace can install without a public URL", "Set `public_url` under [server].");
            return Ok(live.cx.public_url().is_none().then_some(no_url).into_iter().collect());
        };
        if me.is_app {
            return Ok(Vec::new());
        }
        let mut findings =
            vec![Finding::fine(format!("the bot is the member {}, and never answers that member", me.name))];
        if me.is_admin
            && let Hook::Found(hook) = self.own_webhook(webhook_url(&*live.cx).as_deref()).await?
        {
            if hook["enabled"] == false {
                findings.push(Finding::broken("the webhook is disabled", "Start `channels serve`, which enables it."));
            }
            if !hook.list("resourceTypes").contains(&"Comment".into()) {
                findings.push(Finding::broken("the webhook sends no comments", "Choose Comments in its settings."));
            }
        }
        Ok(findings)
    }
}

#[async_trait]
impl Registrar for Linear {
    async fn register(&self, url: &str) -> PlatformResult<()> {
        let mut input = json!({ "url": url, "secret": self.secret.expose_secret(), "enabled": true });
        let (mutation, variables) = match self.own_webhook(Some(url)).await? {
            Hook::Found(hook) => (graphql::WEBHOOK_UPDATE, json!({ "id": hook["id"], "input": input })),
            Hook::Missing => {
                (input["label"], input["resourceTypes"]) = (self.label()?.into(), json!(["Comment"]));
                input["allPublicTeams"] = true.into();
                (graphql::WEBHOOK_CREATE, json!({ "input": input }))
            }
            Hook::Hidden => {
                tracing::warn!("the key lacks the Admin permission, so the webhook has to be set by hand");
                return Ok(());
            }
        };
        self.graphql(&InstallId::default(), mutation, variables).await.map(drop)
    }

    async fn registered(&self) -> PlatformResult<Registered> {
        Ok(match self.own_webhook(webhook_url(&*self.live.get()?.cx).as_deref()).await? {
            Hook::Found(hook) => hook.string("url").into(),
            Hook::Missing => Registered::Nowhere,
            Hook::Hidden => Registered::Unknown,
        })
    }

    fn calls_back(&self) -> bool {
        false
    }
}
