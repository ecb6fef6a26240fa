//! A server's list of tools, with our rules applied, and its cache.

use std::sync::Arc;
use std::time::Duration;

use channels_core::agent::ToolSpec;
use channels_core::{AgentTool, ConfigError, Result};
use parking_lot::Mutex;
use rmcp::model::Tool;
use serde_json::json;
use tokio::time::Instant;

use super::McpConfig;
use super::call::RemoteTool;
use super::connection::{Connection, Unauthorized};

/// How long a list is trusted, since not every server can announce a change.
const LIST_LIFE: Duration = Duration::from_secs(300);
/// How long a failure is repeated without asking again, so that an outage does not slow every turn.
const FAILURE_LIFE: Duration = Duration::from_secs(10);
/// The longest name that every provider takes.
const MAX_NAME_BYTES: usize = 64;

pub(super) struct Catalogue {
    config: McpConfig,
    connection: Arc<Connection>,
    cached: Mutex<Option<(Listing, Instant)>>,
    refreshing: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone)]
enum Listing {
    Tools(Arc<[AgentTool]>),
    Mismatch(ConfigError),
    Unauthorized(Unauthorized),
    Unreachable(String),
}

impl Listing {
    fn into_result(self) -> Result<Arc<[AgentTool]>> {
        match self {
            Self::Tools(tools) => Ok(tools),
            Self::Mismatch(error) => Err(error.into()),
            Self::Unauthorized(error) => Err(error.into()),
            Self::Unreachable(error) => Err(error.into()),
        }
    }
}

impl Catalogue {
    pub(super) fn new(name: &str, config: &McpConfig) -> Result<Self, ConfigError> {
        let connection = Arc::new(Connection::new(name, config)?);
        Ok(Self { config: config.clone(), connection, cached: Mutex::default(), refreshing: Arc::default() })
    }

    pub(super) async fn tools(self: Arc<Self>) -> Result<Arc<[AgentTool]>> {
        if let Some(listing) = self.fresh() {
            return listing.into_result();
        }
        let old = self.cached.lock().clone().map(|(listing, _)| listing);
        // Only one turn waits for a new list.
        let refreshing = match (self.refreshing.clone().try_lock_owned(), &old) {
            (Ok(guard), _) => guard,
            (Err(_), Some(old)) => return old.clone().into_result(),
            (Err(_), None) => self.refreshing.clone().lock_owned().await,
        };
        if let Some(listing) = self.fresh() {
            return listing.into_result();
        }
        // In a task, so that a caller who stops waiting does not kill a server that is slow to start.
        let refresh = tokio::spawn(async move {
            let _refreshing = refreshing;
            self.refresh(old).await
        });
        refresh.await?.into_result()
    }

    fn fresh(&self) -> Option<Listing> {
        let (listing, until) = self.cached.lock().clone()?;
        (Instant::now() < until && !self.connection.list_changed()).then_some(listing)
    }

    async fn refresh(&self, old: Option<Listing>) -> Listing {
        let Self { config, connection, .. } = self;
        let (listing, life) = match (connection.list().await, old) {
            (Ok(tools), _) => match apply(config, &tools, connection) {
                Ok(tools) => (Listing::Tools(tools), LIST_LIFE),
                Err(error) => (Listing::Mismatch(error), FAILURE_LIFE),
            },
            // Only another token helps, and that comes with a catalogue of its own.
            (Err(error), _) if config.oauth.is_some() && error.is::<Unauthorized>() => {
                (Listing::Unauthorized(Unauthorized(error.to_string())), LIST_LIFE)
            }
            // The old tools stay, so that a call reports the outage and a waiting approval still has its tool.
            (Err(error), Some(old @ Listing::Tools(_))) => {
                tracing::warn!(%error, "keeping the last list of tools");
                (old, FAILURE_LIFE)
            }
            (Err(error), _) => (Listing::Unreachable(error.to_string()), FAILURE_LIFE),
        };
        *self.cached.lock() = Some((listing.clone(), Instant::now() + life));
        listing
    }
}

fn apply(config: &McpConfig, tools: &[Tool], connection: &Arc<Connection>) -> Result<Arc<[AgentTool]>, ConfigError> {
    let names: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
    let settings = [
        ("require_approval", config.require_approval.names()),
        ("tools", config.tools.as_deref().unwrap_or_default()),
        ("idempotent", config.idempotent.names()),
    ];
    for (key, wanted) in settings {
        if let Some(missing) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
            return Err(ConfigError::at(
                key,
                format!("the server has no tool {missing:?}; it has {}", names.join(", ")),
            ));
        }
    }
    let is_used = |tool: &&Tool| config.tools.as_ref().is_none_or(|used| used.iter().any(|name| *name == tool.name));
    let build = |tool: &Tool| {
        // Providers refuse an object schema with no `properties`.
        let mut parameters = (*tool.input_schema).clone();
        parameters.entry("type").or_insert_with(|| json!("object"));
        parameters.entry("properties").or_insert_with(|| json!({}));
        parameters.remove("$schema");
        let description = tool.description.as_deref().or(tool.title.as_deref()).unwrap_or_default().to_owned();
        let spec = ToolSpec { name: safe_name(&tool.name, &names), description, parameters: parameters.into() };
        let mut built =
            AgentTool::new(spec, RemoteTool { name: tool.name.to_string(), connection: connection.clone() });
        built.approvers.clone_from(&config.approvers);
        built.senders = config.only_for.clone().unwrap_or(built.senders);
        built.is_idempotent = config.idempotent.has(&tool.name);
        built.time_limit = config.timeout;
        if config.require_approval.has(&tool.name) { built.require_approval() } else { built }
    };
    Ok(tools.iter().filter(is_used).map(build).collect())
}

/// A name that providers take. If that would be too long or another tool's, it ends with a hash of the original.
fn safe_name(name: &str, all: &[&str]) -> String {
    let mut safe = plain(name);
    if safe.len() > MAX_NAME_BYTES || (safe != name && all.iter().any(|other| *other != name && plain(other) == safe)) {
        // FNV-1a: a waiting approval names its tool, so the hash must be the same in every release.
        let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        safe = format!("{safe:.width$}_{hash:08x}", width = MAX_NAME_BYTES - 9);
    }
    safe
}

fn plain(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if plain.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') { plain } else { format!("_{plain}") }
}
