//! The settings piece by piece, for commands that must work while other pieces are missing or wrong.

use std::path::{Path, PathBuf};

use channels_agent::settings::ChannelSettings;
use channels_agent::{AdapterFactory, Agent, Channel, ConfigError, Env, ServerSettings};
use schemars::schema_for;
use serde_json::{Value, json};

use super::source::Source;
use super::{Context, File, StateTable, Table, agent, folder_of, read, schema, source_of, store, under};
use crate::args::Options;
use crate::{Failure, Registry};

/// The keys of an agent that are about its channels, and mean nothing once it is given another.
const ABOUT_CHANNELS: [&str; 6] = ["adapters", "approvals_to", "disable", "hand_over", "installs", "schedules"];

pub struct Parts {
    source: Source,
    file: File,
    pub folder: PathBuf,
    pub env: Env,
    pub registry: Registry,
}

impl Parts {
    pub fn read(path: Option<&Path>, options: &Options, env: &Env, registry: &Registry) -> Result<Self, Failure> {
        let (source, root, _) = source_of(path, options, env)?;
        let file = read(root).map_err(|error| Failure::Mistake(source.explain(&error)))?;
        Ok(Self { source, file, folder: folder_of(path).into(), env: env.clone(), registry: registry.clone() })
    }

    fn cx<'a>(&'a self, env: &'a Env) -> Context<'a> {
        Context { folder: &self.folder, env, registry: &self.registry }
    }

    fn within<T>(&self, table: &str, result: Result<T, ConfigError>) -> Result<T, Failure> {
        result.map_err(|error| Failure::Mistake(self.source.explain(&under(table)(error))))
    }

    pub fn server(&self) -> Result<ServerSettings, Failure> {
        self.within("server", read(self.file.server.clone().into()))
    }

    /// The store's URL, and a name for it that holds no password.
    pub fn store(&self) -> Result<(String, String), Failure> {
        let StateTable { url } = self.within("state", read(self.file.state.clone().into()))?;
        Ok(store(url, &self.folder))
    }

    pub fn agent_ids(&self) -> Vec<&str> {
        self.file.agents.keys().map(String::as_str).collect()
    }

    /// The agent that `--agent` names, or the only one.
    pub fn choose_agent(&self, wanted: Option<&str>) -> Result<String, Failure> {
        Err(Failure::Mistake(match (wanted, &*self.agent_ids()) {
            (_, []) => super::NO_AGENT.to_owned(),
            (None, [only]) => return Ok((*only).to_owned()),
            (Some(id), ids) if ids.contains(&id) => return Ok(id.to_owned()),
            (Some(id), ids) => format!("there is no agent {id:?}; {}", schema::suggest(id, ids)),
            (None, ids) => format!("there are several agents; pass --agent with one of {}", ids.join(", ")),
        }))
    }

    /// An agent's table as it was written.
    pub fn table(&self, id: &str) -> &Value {
        self.file.agents.get(id).unwrap_or(&Value::Null)
    }

    pub fn user_name<'a>(&'a self, id: &'a str) -> &'a str {
        ["user_name", "name"].iter().find_map(|key| self.table(id)[key].as_str()).unwrap_or(id)
    }

    /// The tables of an agent's channels, by name.
    pub fn channels(&self, id: &str) -> Table {
        self.table(id)["adapters"].as_object().cloned().unwrap_or_default()
    }

    pub fn factory(&self, id: &str, name: &str, table: &Value) -> Result<AdapterFactory, Failure> {
        self.within(&format!("agents.{id}.adapters.{name}"), agent::factory(name, table, &self.registry))
    }

    pub fn channel(&self, id: &str, name: &str, table: Value, env: &Env) -> Result<Channel, Failure> {
        self.within(&format!("agents.{id}.adapters.{name}"), agent::channel(name, table, &self.cx(env)))
    }

    /// The agent with this channel in place of its own, and the name of its model.
    pub fn agent_on(&self, id: &str, channel: Channel) -> Result<(Agent, String), Failure> {
        let mut table = self.table(id).clone();
        if let Some(table) = table.as_object_mut() {
            table.retain(|key, _| !ABOUT_CHANNELS.contains(&key.as_str()));
            table.insert("sender_turns_per_minute".to_owned(), json!(0));
        }
        let built = agent::builder(id, table, &self.cx(&self.env))
            .and_then(|(builder, summary)| Ok((builder.adapter(channel).build()?, summary.model)));
        self.within(&format!("agents.{id}"), built)
    }
}

/// A channel's table without the keys that every channel has.
pub fn own_settings(mut table: Value) -> Table {
    schema::take(&mut table, &schema_for!(ChannelSettings));
    let mut table = table.as_object().cloned().unwrap_or_default();
    table.remove("type");
    table
}
