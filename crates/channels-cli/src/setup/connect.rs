//! `channels connect`: runs an adapter's own steps on the user's files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use channels_agent::adapter::AdapterCx;
use channels_agent::setup::{self, Changes, Connected, Project, Session, Step};
use channels_agent::{AdapterFactory, Channel, ChannelScope, ConfigError, Env, ExposeSecret, Result, SecretString};
use serde_json::{Map, Value, json};

use super::host::{IdleHost, Store};
use super::terminal::{Answers, Terminal};
use super::{failure, random_hex};
use crate::args::{Options, config_flag};
use crate::config::{Parts, own_settings};
use crate::edit::{self, TextFile};
use crate::text::{one_line, print};
use crate::{Failure, Registry};

#[derive(clap::Args)]
pub struct Args {
    /// The kind of adapter, or the name of a channel in the file
    platform: String,
    /// The agent to connect [default: the only one]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The URL at which platforms reach the server; it is saved as `public_url`
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    #[command(flatten)]
    answers: Answers,
    /// Ask for credentials even if the present ones work; --set implies it
    #[arg(long)]
    again: bool,
    /// The port on this machine that a browser is sent back to
    #[arg(long, value_name = "PORT", default_value_t = 4112)]
    callback_port: u16,
}

/// One channel in the user's files.
struct Files {
    path: PathBuf,
    parts: Parts,
    agent: String,
    name: String,
    table: Value,
    host: IdleHost,
    new_public_url: Option<String>,
    has_saved: AtomicBool,
}

impl Project for Files {
    fn env(&self) -> Env {
        self.parts.env.clone()
    }

    fn settings(&self) -> Map<String, Value> {
        own_settings(self.table.clone())
    }

    fn build(&self, settings: &Map<String, Value>, env: &Env) -> Result<Channel, ConfigError> {
        let mut table = self.table.clone();
        table.as_object_mut().into_iter().for_each(|table| table.extend(settings.clone()));
        self.parts.channel(&self.agent, &self.name, table, env).map_err(|error| ConfigError::new(error.to_string()))
    }

    fn host(&self, gateway: bool) -> AdapterCx {
        Arc::new(IdleHost { gateway, ..self.host.clone() })
    }

    fn random_secret(&self) -> SecretString {
        random_hex().into()
    }

    fn save(&self, changes: &Changes) -> Result<()> {
        if !changes.variables.is_empty() {
            let variables = changes.variables.iter().map(|(name, value)| (name.as_str(), value.expose_secret()));
            edit::set_variables(&self.parts.folder, variables)?;
        }
        self.has_saved.store(true, Relaxed);
        let mut values = json!({ "agents": { &self.agent: { "adapters": { &self.name: changes.settings } } } });
        if let Some(url) = &self.new_public_url {
            values["server"] = json!({ "public_url": url });
        }
        let file = TextFile::read(&self.path)?;
        file.write(&edit::with_values(&file.text, &values)?)
    }
}

pub async fn run(args: &Args, path: Option<&Path>, env: &Env, registry: &Registry) -> Result<(), Failure> {
    let path = path.ok_or_else(|| Failure::Mistake("there is no channels.toml; `channels init` writes one".into()))?;
    let (files, factory) = locate(args, path, Parts::read(Some(path), &Options::default(), env, registry)?)?;
    // Some credentials are handed out only once, so this must not be found out afterwards.
    for file in [path, &files.parts.folder.join(".env")] {
        TextFile::read(file).and_then(|file| file.draft()).map_err(failure)?;
    }
    let mut steps = factory.connect.to_vec();
    let afresh = args.again || !args.answers.is_empty();
    if !needs_no_variables(&factory, Map::new()) && needs_no_variables(&factory, files.settings()) {
        // Answers would go unverified, to variables that another channel may use.
        steps.retain(|step| matches!(step, Step::Finish(_) | Step::PasteWebhook(_) | Step::ByHand(_)));
        if afresh {
            let Files { agent, name, .. } = &files;
            return Err(Failure::Mistake(format!(
                "[agents.{agent}.adapters.{name}] sets the credentials; change them there"
            )));
        }
    }

    let (files, terminal) = (Arc::new(files), Arc::new(Terminal::new(&args.answers, args.callback_port)?));
    terminal.begin(&format!("Connect {} to {}", files.agent, factory.kind));
    let mut session = Session::new(files.clone(), terminal.clone());
    let connected = setup::connect(&steps, &mut session, afresh).await.map_err(|error| {
        let saved = files.has_saved.load(Relaxed);
        terminal.end(if saved {
            "The credentials are saved, but set-up did not finish."
        } else {
            "Nothing was written."
        });
        failure(error)
    })?;
    terminal.end(if connected.kept_credentials { "The present credentials work." } else { "Saved." });
    report(connected, &files, &session)
}

fn needs_no_variables(factory: &AdapterFactory, settings: Map<String, Value>) -> bool {
    (factory.build)(settings.into(), &Env::default()).is_ok()
}

/// Finds the channel of that name, or else the agent's channel of that kind, or else makes room for one.
fn locate(args: &Args, path: &Path, parts: Parts) -> Result<(Files, AdapterFactory), Failure> {
    let agent = parts.choose_agent(args.agent.as_deref())?;
    let mut channels = parts.channels(&agent);
    let factory = match channels.get(&args.platform) {
        Some(table) => parts.factory(&agent, &args.platform, table)?,
        None => parts.registry.find(&args.platform).map_err(Failure::Mistake)?,
    };
    let of_kind = |id: &str| {
        let is_same =
            |(name, table): &(String, Value)| parts.factory(id, name, table).is_ok_and(|its| its.kind == factory.kind);
        parts.channels(id).into_iter().filter(is_same).collect::<Vec<_>>()
    };
    let (name, table) = match (channels.remove_entry(&args.platform), &*of_kind(&agent)) {
        (Some(named), _) => named,
        (None, [only]) => only.clone(),
        (None, []) if !channels.contains_key(factory.kind) => {
            let other = parts.agent_ids().into_iter().find(|id| !of_kind(id).is_empty());
            if let Some(other) = other.filter(|_| !needs_no_variables(&factory, Map::new())) {
                return Err(Failure::Mistake(format!(
                    "the agent {other} has a {0} channel, and a second would share its variables. Add \
                     [agents.{agent}.adapters.{0}] with credentials of its own, as \"${{VARIABLE}}\", and run this again",
                    factory.kind
                )));
            }
            (factory.kind.to_owned(), json!({}))
        }
        _ => {
            let names: Vec<_> = channels.keys().map(String::as_str).collect();
            return Err(Failure::Mistake(format!("name the channel to connect: {}", names.join(", "))));
        }
    };
    let mut server = parts.server()?;
    server.public_url = args.public_url.clone().or(server.public_url);
    server.check().map_err(|error| Failure::Mistake(error.to_string()))?;
    let host = IdleHost {
        store: Store::new(parts.store()?.0),
        scope: ChannelScope::new(&agent, &name),
        user_name: parts.user_name(&agent).to_owned(),
        public_url: server.public_url,
        gateway: true,
    };
    let (path, new_public_url) = (path.to_owned(), args.public_url.clone());
    Ok((Files { path, parts, agent, name, table, host, new_public_url, has_saved: false.into() }, factory))
}

fn report(connected: Connected, files: &Files, session: &Session) -> Result<(), Failure> {
    let Files { agent, name, .. } = files;
    let process = Env::process();
    let is_hidden =
        |(name, value): &(&String, &SecretString)| process.get(name).is_some_and(|own| own != value.expose_secret());
    let mut left: Vec<_> = (session.changes().variables.iter().filter(is_hidden))
        .map(|(name, _)| format!("Unset {name} in your shell: its value there hides the one in .env."))
        .collect();
    left.extend(connected.problems.iter().map(|problem| format!("{} ({})", problem.fix, problem.what)));
    left.extend(connected.left);
    let channel = session.channel().map_err(failure)?;
    if channel.adapter.profile().open_to_strangers && channel.settings.allow.is_none() {
        let has_tools = files.parts.table(agent)["mcp"].as_object().is_some_and(|servers| !servers.is_empty());
        let why = if has_tools { "The agent has tools, so it is served only once you" } else { "To prevent that," };
        left.push(format!(
            "Anyone who finds the bot can talk to it. {why} list user ids as `allow` under [agents.{agent}.adapters.{name}]."
        ));
    }
    print(&format!("Connected {name}: {}\n", one_line(&connected.started.summary)));
    if !left.is_empty() {
        print("\nLeft for you:\n");
    }
    (1..).zip(&left).for_each(|(number, task)| print(&format!("  {number}. {}\n", one_line(task))));
    let flag = config_flag(Some(&files.path));
    print(&format!("\n`channels doctor{flag}` checks everything, and `channels serve{flag}` starts the bot.\n"));
    Ok(())
}
