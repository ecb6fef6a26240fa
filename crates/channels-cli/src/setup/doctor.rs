//! `channels doctor`: tries each piece by itself, so that one run shows all that is wrong.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use channels_agent::agent::{ModelErrorKind, Part, PromptMessage};
use channels_agent::setup::{Finding, Level, examine};
use channels_agent::tools::ToolSource;
use channels_agent::{ChannelScope, Env, Prompt, Responder};
use futures_util::StreamExt;
use futures_util::future::join_all;
use serde_json::Value;

use super::host::{IdleHost, Store};
use crate::args::Options;
use crate::chat::TerminalAdapter;
use crate::config::{self, Parts};
use crate::text::{one_line, print};
use crate::{Failure, Registry};

/// Long enough for a model to load or an MCP server to be fetched.
const PATIENCE: Duration = Duration::from_secs(60);
const EDIT: &str = "Correct that setting, or set the variable in .env.";

/// A finding, and what it is about.
type Row = (String, Finding);

pub async fn run(options: &Options, path: Option<&Path>, env: &Env, registry: &Registry) -> Result<(), Failure> {
    let parts = Parts::read(path, options, env, registry)?;
    let (url, store_name) = parts.store()?;
    let doctor = Doctor { store: Store::new(url), public_url: parts.server()?.public_url, parts };
    let agents = join_all(doctor.parts.agent_ids().into_iter().map(|id| doctor.agent(id)));
    let (store, agents) = tokio::join!(patiently(doctor.store(store_name)), agents);

    let mut rows: Vec<Row> = store.into_iter().map(|finding| ("store".to_owned(), finding)).collect();
    rows.extend(agents.into_iter().flatten());
    let whole = match config::load(path, options, env, registry) {
        Ok(_) => Some(Finding::fine(path.map_or("no file, so the defaults".into(), Path::to_string_lossy))),
        Err(error) => {
            let error = error.to_string();
            // The piece at fault may have said so already.
            rows.iter().all(|(_, found)| !error.starts_with(&found.what)).then(|| Finding::broken(error, EDIT))
        }
    };
    let settings = whole.into_iter().chain(exposed(&doctor.parts.folder.join(".env")));
    rows.splice(..0, settings.map(|finding| ("settings".to_owned(), finding)));
    report(&rows)
}

fn report(rows: &[Row]) -> Result<(), Failure> {
    for (subject, finding) in rows {
        let mark = match finding.level {
            Level::Fine => "ok  ",
            Level::Warning => "warn",
            Level::Broken => "FAIL",
        };
        print(&format!("{mark}  {}: {}\n", one_line(subject), one_line(&finding.what)));
        if !finding.fix.is_empty() {
            print(&format!("      Fix: {}\n", one_line(&finding.fix)));
        }
    }
    match rows.iter().filter(|(_, finding)| finding.level == Level::Broken).count() {
        0 => Ok(()),
        failed => Err(Failure::Stopped(format!("{failed} of {} checks failed", rows.len()))),
    }
}

struct Doctor {
    parts: Parts,
    store: Arc<Store>,
    public_url: Option<String>,
}

impl Doctor {
    async fn store(&self, name: String) -> Vec<Finding> {
        vec![match self.store.probe().await {
            Ok(true) => Finding::fine(format!("{name}, which a server is using")),
            Ok(false) => Finding::fine(name),
            Err(error) => {
                Finding::broken(error.to_string(), "Start the store's server, or correct `url` under [state].")
            }
        }]
    }

    async fn agent(&self, id: &str) -> Vec<Row> {
        let about = |subject: &str, findings: Vec<Finding>| -> Vec<Row> {
            findings.into_iter().map(|finding| (format!("{id}/{subject}"), finding)).collect()
        };
        let channels = self.parts.channels(id).into_iter();
        let channels =
            channels.map(async |(name, table)| about(&name, patiently(self.channel(id, &name, table)).await));
        let mind = async {
            let (agent, model_name) = match self.parts.agent_on(id, TerminalAdapter::default().channel("doctor")) {
                Ok(built) => built,
                Err(error) => return vec![(id.to_owned(), Finding::broken(error.to_string(), EDIT))],
            };
            let sources = agent
                .tool_sources()
                .iter()
                .map(async |source| about(&format!("mcp/{}", source.name()), patiently(tools(&**source)).await));
            let (model, sources) =
                tokio::join!(model(agent.responder(), &model_name), join_all(sources.collect::<Vec<_>>()));
            [about("model", model), sources.concat()].concat()
        };
        let (mind, channels) = tokio::join!(mind, join_all(channels));
        [mind, channels.concat()].concat()
    }

    async fn channel(&self, id: &str, name: &str, table: Value) -> Vec<Finding> {
        let factory = match self.parts.factory(id, name, &table) {
            Ok(factory) => factory,
            Err(error) => return vec![Finding::broken(error.to_string(), EDIT)],
        };
        let channel = match self.parts.channel(id, name, table, &self.parts.env) {
            Ok(channel) => channel,
            Err(error) => {
                let fix = format!("Run `channels connect {}`, or correct that setting.", factory.kind);
                return vec![Finding::broken(error.to_string(), fix)];
            }
        };
        let host = IdleHost {
            store: self.store.clone(),
            scope: ChannelScope::new(id, name),
            user_name: self.parts.user_name(id).to_owned(),
            public_url: self.public_url.clone(),
            gateway: channel.settings.gateway,
        };
        examine(&channel, factory.connect, Arc::new(host)).await
    }
}

async fn patiently(check: impl Future<Output = Vec<Finding>>) -> Vec<Finding> {
    let silent = |_| vec![Finding::broken("no answer in a minute", "Check its address, and that it is running.")];
    tokio::time::timeout(PATIENCE, check).await.unwrap_or_else(silent)
}

/// Only an answer shows that the key, the account and the model's name are all right. It is cut off at its first word.
async fn model(responder: &dyn Responder, name: &str) -> Vec<Finding> {
    if let Err(error) = responder.prepare().await {
        return vec![Finding::broken(error.to_string(), EDIT)];
    }
    if !responder.repeatable() {
        return vec![Finding::warning(
            format!("{name} was not tried, since it acts when asked"),
            "Try `channels chat`.",
        )];
    }
    let messages = vec![PromptMessage::User(vec![Part::Text("Answer with one word: OK".to_owned())])];
    let mut events = responder.step(Prompt { messages, ..Prompt::default() });
    patiently(async {
        let error = match events.next().await {
            Some(Ok(_)) => return vec![Finding::fine(format!("{name} answers"))],
            Some(Err(error)) => error,
            None => ModelErrorKind::Unavailable.because("its answer was empty"),
        };
        let what = if error.detail.starts_with(name) { error.detail } else { format!("{name}: {}", error.detail) };
        vec![match error.kind {
            ModelErrorKind::RateLimited(_) => Finding::warning(what, "Wait, or raise the account's limit."),
            ModelErrorKind::Credentials => {
                Finding::broken(what, "Put a working key in .env, and check the account's billing.")
            }
            ModelErrorKind::Rejected => Finding::broken(what, "Check the model's name and settings under `model`."),
            _ => Finding::broken(
                what,
                "Check that this machine can reach the provider, and the model's `url` if it has one.",
            ),
        }]
    })
    .await
}

async fn tools(source: &dyn ToolSource) -> Vec<Finding> {
    vec![match source.tools().await {
        Ok(tools) if tools.is_empty() => Finding::warning("it gives the agent no tools", "Check its `tools` setting."),
        Ok(tools) => Finding::fine(format!("tools: {}", tools.len())),
        Err(error) => Finding::broken(error.to_string(), "Check its `command` or `url`, and its credentials."),
    }]
}

#[cfg(unix)]
fn exposed(path: &Path) -> Option<Finding> {
    use std::os::unix::fs::PermissionsExt;

    let is_open = path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o044 != 0);
    let path = path.display();
    is_open.then(|| Finding::warning(format!("other users can read {path}"), format!("Run `chmod 600 {path}`.")))
}

#[cfg(not(unix))]
fn exposed(_: &Path) -> Option<Finding> {
    None
}
