//! Checks a channel, and changes nothing.

use super::{GET_PUBLIC_URL, Registered, Step, needs_webhook, paste_webhook, webhook_url};
use crate::Channel;
use crate::adapter::{AdapterCx, PlatformError};

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// It works.
    Fine,
    /// The bot answers, with something missing; or it cannot be told from here.
    Warning,
    /// Messages will go unanswered.
    Broken,
}

/// The result of one check. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub level: Level,
    /// What was found.
    pub what: String,
    /// What to do about it. Empty if it is fine.
    pub fix: String,
}

impl Finding {
    /// Something that works.
    pub fn fine(what: impl Into<String>) -> Self {
        Self { level: Level::Fine, what: what.into(), fix: String::new() }
    }

    /// See [`Level::Warning`].
    pub fn warning(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Warning, what: what.into(), fix: fix.into() }
    }

    /// See [`Level::Broken`].
    pub fn broken(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Broken, what: what.into(), fix: fix.into() }
    }
}

/// Starts the adapter, and runs its checks and that of its webhook.
pub async fn examine(channel: &Channel, steps: &[Step], cx: AdapterCx) -> Vec<Finding> {
    let mut findings = match channel.adapter.start(cx.clone()).await {
        Ok(started) => vec![Finding::fine(started.summary)],
        Err(error) => return vec![failed(channel, error)],
    };
    findings.extend(check(channel).await);
    if needs_webhook(channel) {
        findings.push(webhook(channel, steps, webhook_url(&*cx)).await);
    }
    findings
}

pub(super) async fn check(channel: &Channel) -> Vec<Finding> {
    let Some(setup) = channel.adapter.setup() else { return Vec::new() };
    setup.check().await.unwrap_or_else(|error| vec![failed(channel, error)])
}

fn failed(channel: &Channel, error: PlatformError) -> Finding {
    let profile = channel.adapter.profile();
    let fix = if error.failure.may_pass() {
        format!("Check that this machine can reach {}, then try again.", profile.name)
    } else {
        format!("Run `channels connect {}`.", profile.kind)
    };
    Finding::broken(error.detail, fix)
}

async fn webhook(channel: &Channel, steps: &[Step], ours: Option<String>) -> Finding {
    let registrar = channel.adapter.registrar();
    let registered = match registrar {
        Some(registrar) => registrar.registered().await,
        None => Ok(Registered::Unknown),
    };
    let fix = match (&ours, registrar) {
        (None, _) => format!("{GET_PUBLIC_URL}."),
        (Some(_), Some(_)) => "Start `channels serve`, which registers it.".to_owned(),
        (Some(url), None) => paste_webhook(steps, url).unwrap_or(format!("Set the platform's webhook to {url}")),
    };
    match (registered, ours) {
        (Err(error), _) => failed(channel, error),
        (Ok(Registered::At(theirs)), Some(ours)) if theirs.split('?').next() == Some(&ours) => {
            Finding::fine(format!("the webhook is {ours}"))
        }
        (Ok(Registered::At(theirs)), Some(ours)) => {
            Finding::broken(format!("the webhook is at {}, and should be {ours}", host(&theirs)), fix)
        }
        (Ok(Registered::At(theirs)), None) => {
            Finding::warning(format!("the webhook is at {}, which may not be this server", host(&theirs)), fix)
        }
        (Ok(Registered::Nowhere), _) => Finding::broken("no webhook is registered", fix),
        (Ok(Registered::Unknown), Some(_)) => Finding::warning("the platform does not say where its webhook is", fix),
        (Ok(Registered::Unknown), None) => Finding::warning("events come by webhook, and there is no public URL", fix),
    }
}

/// The rest of someone else's URL can hold their secret.
fn host(url: &str) -> String {
    let url = url.parse::<http::Uri>().ok();
    url.as_ref().and_then(http::Uri::host).unwrap_or("another address").to_owned()
}
