//! What an agent offers to installs.

use std::collections::BTreeMap;

use channels_agent::providers::Models;
use channels_agent::settings::ChannelSettings;
use channels_agent::{AgentBuilder, ConfigError, InstallAdapter, from_settings};
use schemars::{JsonSchema, schema_for};
use serde::Deserialize;
use serde_json::Value;

use super::{Context, Table, agent, schema, under};

/// The table `[agents.ID.installs]`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InstallsTable {
    /// The adapters that installs may use, by name. Each table has `accept`, the list of the only settings that an install may give; `trusted`, the only URLs, hosts and paths that those may hold; and any of the adapter's settings, for every install.
    adapters: Table,
    /// The models that an install may choose in place of the agent's own, by name.
    models: BTreeMap<String, Models>,
    /// The names of the MCP servers whose tools an install may have. None by default.
    tools: Vec<String>,
    /// How many of one install's conversations an instance works on at once. 32 by default.
    max_concurrent_runs: Option<usize>,
}

/// The keys of an offered adapter that are not the adapter's own.
#[derive(Deserialize, JsonSchema)]
struct Terms {
    #[serde(rename = "type")]
    _kind: Option<String>,
    accept: Vec<String>,
    #[serde(default)]
    trusted: Vec<String>,
}

/// An error's key is relative to the agent's table.
pub fn offer(mut builder: AgentBuilder, table: InstallsTable, cx: &Context<'_>) -> Result<AgentBuilder, ConfigError> {
    if table.adapters.is_empty() {
        return Err(ConfigError::at("installs", "offer an adapter, in a table under `installs.adapters`"));
    }
    for (name, table) in table.adapters {
        builder = builder.installs(adapter(&name, table, cx).map_err(under(&format!("installs.adapters.{name}")))?);
    }
    for (name, Models(mut models)) in table.models {
        models.iter_mut().for_each(|model| agent::find_folder(&mut model.id, cx));
        builder = builder.install_model(name, models);
    }
    if let Some(most) = table.max_concurrent_runs {
        builder = builder.runs_per_install(most);
    }
    Ok(builder.install_tools(table.tools))
}

fn adapter(name: &str, mut table: Value, cx: &Context<'_>) -> Result<InstallAdapter, ConfigError> {
    let (factory, terms) = (agent::factory(name, &table, cx.registry)?, schema_for!(Terms));
    schema::check(&mut table, &[&terms, &schema_for!(ChannelSettings), &(factory.schema)()])?;
    let Terms { accept, trusted, .. } = from_settings(schema::take(&mut table, &terms).into())?;
    let adapter = InstallAdapter::new(factory, accept).named(name).trusted(trusted);
    Ok(from_settings::<Table>(table)?.into_iter().fold(adapter, |adapter, (key, value)| adapter.set(key, value)))
}
