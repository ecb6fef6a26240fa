//! Tools from an MCP server.

mod call;
mod catalogue;
mod config;
mod connection;
mod oauth;
mod transport;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use channels_core::settings::Allow;
use channels_core::tools::{Approvers, Authorizer, ToolSource};
use channels_core::{AgentTool, ConfigError, Result, SecretString, async_trait};

use catalogue::Catalogue;
pub use config::{McpConfig, ToolSelection};
use oauth::OAuth;
pub use oauth::OAuthConfig;

/// The tools of one MCP server. It connects when they are first asked for, and again after the server dies.
///
/// ```
/// use channels_model::Mcp;
///
/// let ops = Mcp::http("ops", "http://127.0.0.1:9000/mcp").require_approval(["delete_file"]);
/// let files = Mcp::stdio("files", ["npx", "-y", "@modelcontextprotocol/server-filesystem", "docs"])
///     .only_tools(["read_text_file", "list_directory"]);
/// ```
pub struct Mcp {
    name: String,
    config: McpConfig,
    catalogue: Result<Arc<Catalogue>, ConfigError>,
    oauth: Option<OAuth>,
}

impl Mcp {
    /// Checks the settings. It starts nothing.
    pub fn new(name: impl Into<String>, config: McpConfig) -> Result<Self, ConfigError> {
        let mcp = Self::unchecked(name.into(), config);
        mcp.catalogue.clone().map(|_| mcp)
    }

    /// A streamable HTTP server. A mistake in the settings shows when the tools are first asked for.
    pub fn http(name: impl Into<String>, url: impl Into<String>) -> Self {
        Self::unchecked(name.into(), McpConfig { url: Some(url.into()), ..McpConfig::default() })
    }

    /// A program, with its arguments, that speaks on standard input and output. No shell reads them.
    pub fn stdio(name: impl Into<String>, command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let command = Some(command.into_iter().map(Into::into).collect());
        Self::unchecked(name.into(), McpConfig { command, ..McpConfig::default() })
    }

    fn unchecked(name: String, config: McpConfig) -> Self {
        let mut oauth = None;
        let catalogue = Catalogue::new(&name, &config).map(Arc::new).and_then(|catalogue| {
            let settings = config.oauth.as_ref();
            oauth = settings.map(|settings| OAuth::new(&name, &config, settings, catalogue.clone())).transpose()?;
            Ok(catalogue)
        });
        Self { name, config, catalogue, oauth }
    }

    fn with(mut self, change: impl FnOnce(&mut McpConfig)) -> Self {
        change(&mut self.config);
        Self::unchecked(self.name, self.config)
    }

    /// Adds a header to every request.
    pub fn header(self, name: impl Into<String>, value: impl Into<SecretString>) -> Self {
        self.with(|config| config.headers.extend([(name.into(), value.into())]))
    }

    /// Has people sign in with OAuth.
    pub fn oauth(self, oauth: OAuthConfig) -> Self {
        self.with(|config| config.oauth = Some(oauth))
    }

    /// Gives the program a variable.
    pub fn env(self, name: impl Into<String>, value: impl Into<SecretString>) -> Self {
        self.with(|config| config.env.extend([(name.into(), value.into())]))
    }

    /// Sets the folder that the program runs in.
    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        self.with(|config| config.cwd = Some(folder.into()))
    }

    /// Uses only these tools. It is `tools` in a file.
    pub fn only_tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(|config| config.tools = Some(names.into_iter().map(Into::into).collect()))
    }

    /// Makes these tools, or with `true` all of them, wait for a decision.
    pub fn require_approval(self, tools: impl Into<ToolSelection>) -> Self {
        self.with(|config| config.require_approval = tools.into())
    }

    /// Says who decides.
    pub fn approvers(self, approvers: impl Into<Approvers>) -> Self {
        self.with(|config| config.approvers = Some(approvers.into()))
    }

    /// Limits the tools to these senders.
    pub fn only_for(self, senders: impl Into<Allow>) -> Self {
        self.with(|config| config.only_for = Some(senders.into()))
    }

    /// Declares that running a call of these tools twice does no harm.
    pub fn idempotent(self, tools: impl Into<ToolSelection>) -> Self {
        self.with(|config| config.idempotent = tools.into())
    }

    /// Sets how long a call may take.
    pub fn timeout(self, limit: Duration) -> Self {
        self.with(|config| config.timeout = Some(limit))
    }
}

impl std::fmt::Debug for Mcp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Mcp").field(&self.name).finish()
    }
}

#[async_trait]
impl ToolSource for Mcp {
    fn name(&self) -> &str {
        &self.name
    }

    fn has_approvers(&self) -> bool {
        self.config.approvers.is_some()
    }

    fn may_need_approval(&self) -> bool {
        let guarded = &self.config.require_approval;
        *guarded == ToolSelection::All(true) || !guarded.names().is_empty()
    }

    fn authorizer(&self) -> Option<&dyn Authorizer> {
        self.oauth.as_ref().map(|oauth| oauth as _)
    }

    /// The error is a [`ConfigError`] if the settings are at fault, as when they name a tool that the server lacks.
    async fn tools(&self) -> Result<Arc<[AgentTool]>> {
        match &self.oauth {
            Some(oauth) => oauth.public_tools().await,
            None => self.catalogue.clone()?.tools().await,
        }
    }
}
