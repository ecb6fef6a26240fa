//! An MCP server's settings.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use channels_core::SecretString;
use channels_core::settings::Allow;
use channels_core::tools::Approvers;
use schemars::JsonSchema;
use serde::Deserialize;

use super::OAuthConfig;

/// Where an MCP server is, and the rules for its tools. It has either `url` or `command`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(!default)]
#[non_exhaustive]
pub struct McpConfig {
    /// The endpoint of a streamable HTTP server.
    pub url: Option<String>,
    /// Headers for every request to `url`.
    #[schemars(with = "Option<BTreeMap<String, String>>")]
    pub headers: BTreeMap<String, SecretString>,
    /// Has people sign in to `url` with OAuth. With `{}`, each sender's calls carry their own token.
    pub oauth: Option<OAuthConfig>,
    /// A program and its arguments, for a server that speaks on standard input and output.
    pub command: Option<Vec<String>>,
    /// Variables for `command`. It inherits only what a program needs to start, such as `PATH` and `HOME`.
    #[schemars(with = "Option<BTreeMap<String, String>>")]
    pub env: BTreeMap<String, SecretString>,
    /// The folder that `command` runs in.
    pub cwd: Option<PathBuf>,
    /// The tools to use. The default is all of them.
    pub tools: Option<Vec<String>>,
    /// Which tools wait for a decision: `true` for all, or a list.
    #[schemars(with = "Option<ToolSelection>")]
    pub require_approval: ToolSelection,
    /// Who decides, if not the agent's approvers.
    pub approvers: Option<Approvers>,
    /// Who may use these tools.
    pub only_for: Option<Allow>,
    /// Which tools may run again after a crash cut them off: `true` for all, or a list.
    #[schemars(with = "Option<ToolSelection>")]
    pub idempotent: ToolSelection,
    /// How long a call may take, if not the agent's `tool_timeout`.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Duration>,
}

// A URL or an argument can hold a token.
impl std::fmt::Debug for McpConfig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("McpConfig");
        fields.field("tools", &self.tools).field("require_approval", &self.require_approval).finish_non_exhaustive()
    }
}

/// Some of a server's tools.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or a list of tool names")]
pub enum ToolSelection {
    /// All of them, or none.
    All(bool),
    /// Those with these names, as the server spells them.
    Named(Vec<String>),
}

impl ToolSelection {
    pub(super) fn names(&self) -> &[String] {
        match self {
            Self::All(_) => &[],
            Self::Named(names) => names,
        }
    }

    pub(super) fn has(&self, tool: &str) -> bool {
        *self == Self::All(true) || self.names().iter().any(|name| name == tool)
    }
}

impl Default for ToolSelection {
    fn default() -> Self {
        Self::All(false)
    }
}

impl From<bool> for ToolSelection {
    fn from(all: bool) -> Self {
        Self::All(all)
    }
}

impl<T: Into<String>, const N: usize> From<[T; N]> for ToolSelection {
    fn from(names: [T; N]) -> Self {
        Self::Named(names.map(Into::into).into())
    }
}

impl From<Vec<String>> for ToolSelection {
    fn from(names: Vec<String>) -> Self {
        Self::Named(names)
    }
}
