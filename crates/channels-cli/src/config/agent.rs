//! An agent's table, with its adapters and MCP servers.

use std::path::PathBuf;

use channels_agent::providers::{Models, RemoteConfig, StringOrTable, TranscriptionConfig};
use channels_agent::settings::ChannelSettings;
use channels_agent::setup::needs_webhook;
use channels_agent::{AdapterFactory, Agent, AgentBuilder, AgentSettings, Channel, ConfigError, On, from_settings};
use schemars::{JsonSchema, json_schema, schema_for};
use serde::Deserialize;
use serde_json::Value;

use super::installs::{self, InstallsTable};
use super::{Context, Table, read_text, schema, under};
use crate::Registry;
use crate::summary::{AgentSummary, ChannelSummary};

/// The keys of `[agents.ID]` that are not in [`AgentSettings`].
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentTable {
    /// The model: "provider/model", a table with `id` and more settings, or a list of those to try in order. It is required, unless there is `remote`.
    model: Option<Models>,
    /// An AG-UI agent in place of a model: its URL, or a table with `url` and more settings.
    remote: Option<StringOrTable<RemoteConfig>>,
    /// The model that writes down voice notes: "provider/model", or a table with `id` and more settings.
    transcribe: Option<StringOrTable<TranscriptionConfig>>,
    /// What the model is told first.
    instructions: Option<String>,
    /// A file that holds the instructions, in place of `instructions`. It is read as it is, with no `${VAR}`.
    instructions_file: Option<PathBuf>,
    /// The kinds of event to ignore.
    #[serde(default)]
    disable: Vec<Kind>,
    /// Where the agent can be reached, by name.
    #[serde(default)]
    adapters: Table,
    /// What the agent offers to installs, the bots and workspaces that are added while the server runs.
    installs: Option<InstallsTable>,
    /// The MCP servers whose tools the agent may use, by name.
    #[serde(default)]
    mcp: Table,
}

#[derive(Deserialize, JsonSchema)]
#[serde(remote = "On", rename_all = "snake_case")]
enum OnName {
    DirectMessage,
    Mention,
    SubscribedMessage,
    Action,
    Command,
}

#[derive(Deserialize, JsonSchema)]
struct Kind(#[serde(with = "OnName")] On);

/// An error's key is relative to the agent's table.
pub fn build(id: &str, table: Value, cx: &Context<'_>) -> Result<(Agent, AgentSummary), ConfigError> {
    let (builder, summary) = builder(id, table, cx)?;
    Ok((builder.build()?, summary))
}

pub fn builder(id: &str, mut table: Value, cx: &Context<'_>) -> Result<(AgentBuilder, AgentSummary), ConfigError> {
    let own = schema_for!(AgentTable);
    schema::check(&mut table, &[&own, &schema_for!(AgentSettings)])?;
    let own: AgentTable = from_settings(schema::take(&mut table, &own).into())?;
    let mut builder = Agent::builder(id).env(cx.env.clone()).settings(from_settings(table)?);
    let mut summary =
        AgentSummary { id: id.to_owned(), model: String::new(), channels: Vec::new(), takes_installs: false };

    (summary.model, builder) = match (own.model, own.remote) {
        (None, None) => (String::new(), builder),
        (Some(Models(mut models)), None) => {
            models.iter_mut().for_each(|model| find_folder(&mut model.id, cx));
            let ids: Vec<_> = models.iter().map(|model| model.id.as_str()).collect();
            (ids.join(", then "), builder.model(models))
        }
        (None, Some(StringOrTable(remote))) => ("a remote agent".to_owned(), builder.remote(remote)),
        (Some(_), Some(_)) => return Err(ConfigError::at("remote", "set this or `model`, not both")),
    };
    if let Some(StringOrTable(model)) = own.transcribe {
        builder = builder.transcribe(model);
    }
    builder = match (own.instructions, own.instructions_file.map(|file| cx.folder.join(file))) {
        (None, None) => builder,
        (Some(text), None) => builder.instructions(text),
        (None, Some(file)) => builder.instructions(read_text(&file).map_err(|error| {
            ConfigError::at("instructions_file", format!("cannot read {}: {error}", file.display()))
        })?),
        (Some(_), Some(_)) => return Err(ConfigError::at("instructions_file", "set this or `instructions`, not both")),
    };
    for Kind(kind) in own.disable {
        builder = builder.disable(kind);
    }
    for (name, table) in own.adapters {
        let key = format!("adapters.{name}");
        let steps = factory(&name, &table, cx.registry).map_err(under(&key))?.connect;
        let channel = channel(&name, table, cx).map_err(|mut error| {
            if error.message.contains(" is not set") && !steps.is_empty() {
                error.message += &format!("\n`channels connect {name}` sets it up.");
            }
            under(&key)(error)
        })?;
        let is_by_hand = needs_webhook(&channel) && channel.adapter.registrar().is_none();
        summary.channels.push(ChannelSummary { name, by_hand: if is_by_hand { steps } else { &[] } });
        builder = builder.adapter(channel);
    }
    if let Some(table) = own.installs {
        builder = installs::offer(builder, table, cx)?;
        summary.takes_installs = true;
    }
    for (name, table) in own.mcp {
        builder = add_mcp(builder, &name, table, cx).map_err(under(&format!("mcp.{name}")))?;
    }
    Ok((builder, summary))
}

/// The embedded model's name may be a folder.
pub fn find_folder(id: &mut String, cx: &Context<'_>) {
    let folder = id.strip_prefix("local/").filter(|name| !name.is_empty()).map(|name| cx.folder.join(name));
    if let Some(folder) = folder.filter(|folder| folder.is_dir()) {
        *id = format!("local/{}", folder.display());
    }
}

/// The kind of adapter that a channel's table is for.
pub fn factory(name: &str, table: &Value, registry: &Registry) -> Result<AdapterFactory, ConfigError> {
    let kind: Option<String> = table.get("type").cloned().map(from_settings).transpose().map_err(under("type"))?;
    registry.find(kind.as_deref().unwrap_or(name)).map_err(|message| ConfigError::at("type", message))
}

pub fn channel(name: &str, mut table: Value, cx: &Context<'_>) -> Result<Channel, ConfigError> {
    let factory = factory(name, &table, cx.registry)?;
    if let Some(table) = table.as_object_mut() {
        table.remove("type");
    }
    let common = schema_for!(ChannelSettings);
    schema::check(&mut table, &[&common, &(factory.schema)(), &json_schema!({ "properties": { "type": true } })])?;
    let mut channel = factory.channel(from_settings(table)?, cx.env)?;
    channel.name = name.to_owned();
    Ok(channel)
}

#[cfg(feature = "mcp")]
fn add_mcp(builder: AgentBuilder, name: &str, table: Value, cx: &Context<'_>) -> Result<AgentBuilder, ConfigError> {
    use channels_agent::providers::{Mcp, McpConfig};

    let mut config: McpConfig = super::read(table)?;
    if config.command.is_some() {
        config.cwd = Some(cx.folder.join(config.cwd.unwrap_or_else(|| ".".into())));
    }
    Ok(builder.tool_source(Mcp::new(name, config)?))
}

#[cfg(not(feature = "mcp"))]
fn add_mcp(_: AgentBuilder, _: &str, _: Value, _: &Context<'_>) -> Result<AgentBuilder, ConfigError> {
    Err(ConfigError::new("this build has no MCP client; build it with `--features mcp`"))
}
