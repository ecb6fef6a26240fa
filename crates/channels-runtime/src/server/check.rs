//! What must hold before a server starts.

use std::collections::HashSet;
use std::time::Duration;

use channels_core::{ConfigError, ExposeSecret};
use url::Url;

use crate::{AgentDefinition, ServerSettings};

pub fn definitions(agents: &[AgentDefinition], settings: &ServerSettings) -> Result<(), ConfigError> {
    let mut ids = HashSet::new();
    for agent in agents {
        agent.check()?;
        if !ids.insert(&agent.id) {
            return Err(ConfigError::new(format!("two agents have the id {}", agent.id)));
        }
    }
    if agents.is_empty() { Err(ConfigError::new("there is no agent to serve")) } else { settings.check() }
}

impl ServerSettings {
    /// Finds a value that no server could start with.
    pub fn check(&self) -> Result<(), ConfigError> {
        let (key, rule) = match self {
            _ if !is_address(&self.listen) => ("listen", "must be a host and a port, such as 127.0.0.1:4111"),
            Self { max_concurrent_runs: 0, .. } => ("max_concurrent_runs", "must be at least 1"),
            Self { max_pending_per_thread: 0, .. } => ("max_pending_per_thread", "must be at least 1"),
            _ if self.lease_ttl < Duration::from_secs(1) => ("lease_ttl", "must be at least 1s"),
            Self { public_url: Some(url), .. } if !is_base(url) => {
                ("public_url", "must be a URL such as https://bot.example.com, with no password, `?` or `#`")
            }
            Self { drain_token: Some(token), .. } if token.expose_secret().len() < 16 => {
                ("drain_token", "must have at least 16 characters")
            }
            _ => return Ok(()),
        };
        Err(ConfigError::at(format!("server.{key}"), rule))
    }
}

fn is_address(listen: &str) -> bool {
    let is_host = |host: &str| !host.is_empty() && !host.contains(['/', ' ']);
    listen.rsplit_once(':').is_some_and(|(host, port)| is_host(host) && port.parse::<u16>().is_ok())
}

/// Paths are added to it as text, and it is shown to people.
fn is_base(url: &str) -> bool {
    let is_plain = |url: Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
    !url.contains(['?', '#', ' ']) && Url::parse(url).is_ok_and(is_plain)
}
