//! Runs an adapter's steps.

use super::examine::check;
use super::{Finding, GET_PUBLIC_URL, Level, Question, Session, Step, needs_webhook, paste_webhook};
use crate::Result;
use crate::adapter::{PlatformError, Started};

/// How a set-up ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Connected {
    /// What the adapter learned when it started.
    pub started: Started,
    /// Whether the credentials that were there already worked, so that none were asked for.
    pub kept_credentials: bool,
    /// What the adapter's checks found wrong, each with its fix.
    pub problems: Vec<Finding>,
    /// What is left for a person, in order.
    pub left: Vec<String>,
}

/// Gathers credentials, starts the adapter with them, saves them, and does what the platform's API allows.
/// With `afresh` they are gathered even if the present ones work.
pub async fn connect(steps: &[Step], session: &mut Session, afresh: bool) -> Result<Connected> {
    let working = if afresh { None } else { try_present(session).await? };
    let kept_credentials = working.is_some();
    let started = match working {
        Some(started) => started,
        None => {
            gather(steps, session).await?;
            session.verify().await?
        }
    };
    session.save()?;

    if let Some(setup) = session.channel()?.adapter.setup() {
        setup.prepare().await?;
    }
    for step in steps {
        if let Step::Finish(run) = step {
            run(session).await?;
            session.save()?;
        }
    }
    arrange_webhook(steps, session).await?;
    for step in steps {
        if let Step::ByHand(task) = step {
            session.leave(fill(task, session));
        }
    }
    let mut problems = check(session.channel()?).await;
    problems.retain(|finding| finding.level != Level::Fine);
    Ok(Connected { started, kept_credentials, problems, left: std::mem::take(&mut session.left) })
}

async fn try_present(session: &mut Session) -> Result<Option<Started>> {
    match session.verify().await.map_err(|error| error.downcast::<PlatformError>()) {
        Ok(started) => Ok(Some(started)),
        // A platform that is down says nothing of the credentials, and gathering new ones may create a second app.
        Err(Ok(error)) if error.failure.may_pass() => Err(error),
        Err(Ok(error)) => {
            session.person().tell(&format!("The present settings do not work: {error}"));
            Ok(None)
        }
        Err(Err(_)) => Ok(None),
    }
}

async fn gather(steps: &[Step], session: &mut Session) -> Result<()> {
    for step in steps {
        match *step {
            Step::Tell(text) => session.person().tell(&fill(text, session)),
            Step::Ask(name, label) => session.ask_variable(Question::new(name, label)).await?,
            Step::AskSecret(name, label) => session.ask_variable(Question::new(name, label).secret()).await?,
            Step::AskOptional(name, label) => session.ask_variable(Question::new(name, label).optional()).await?,
            Step::Generate(name) => session.generate(name),
            Step::Run(run) => run(session).await?,
            Step::Finish(_) | Step::PasteWebhook(_) | Step::ByHand(_) => {}
        }
    }
    Ok(())
}

async fn arrange_webhook(steps: &[Step], session: &mut Session) -> Result<()> {
    let channel = session.channel()?.clone();
    if !needs_webhook(&channel) {
        return Ok(());
    }
    match (channel.adapter.registrar(), session.webhook_url()) {
        (Some(_), None) => session.leave(format!("{GET_PUBLIC_URL}. The server then registers its webhook.")),
        (Some(registrar), Some(_)) if registrar.calls_back() => {
            session.leave("Run `channels serve`, which registers the webhook: the platform tries it first.");
        }
        (Some(registrar), Some(url)) => {
            registrar.register(&url).await?;
            session.person().tell(&format!("Registered the webhook {url}"));
        }
        (None, url) => {
            if url.is_none() {
                session.leave(format!("{GET_PUBLIC_URL}, so that the platform can reach the server."));
            }
            session.left.extend(paste_webhook(steps, url.as_deref().unwrap_or(UNKNOWN_URL)));
        }
    }
    Ok(())
}

const UNKNOWN_URL: &str = "the webhook that `channels serve` prints";

/// One pass, so that a value stays text. Braces round anything else are kept.
fn fill(text: &str, session: &Session) -> String {
    let (env, url) = (session.env(), session.webhook_url());
    let value = |name: &str| match name {
        "webhook_url" => Some(url.as_deref().unwrap_or(UNKNOWN_URL)),
        name => env.get(name),
    };
    let mut pieces = text.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        filled
            .extend(piece.split_once('}').and_then(|(name, rest)| Some([value(name)?, rest])).unwrap_or(["{", piece]));
    }
    filled
}
