//! A remote agent's settings.

use std::collections::BTreeMap;

use channels_core::SecretString;
use schemars::JsonSchema;
use serde::Deserialize;

/// An agent that speaks AG-UI. In a file it is its URL, or a table.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RemoteConfig {
    /// Where a run is posted.
    pub url: String,
    /// Headers for every request.
    #[serde(default)]
    #[schemars(with = "Option<BTreeMap<String, String>>", !default)]
    pub headers: BTreeMap<String, SecretString>,
    /// Send only the messages that are new, to a server that stores threads and cannot tell which it has seen.
    #[serde(default)]
    pub keeps_memory: bool,
    /// Whether a run that failed or was cut off may be run again, with all that its tools do.
    #[serde(default)]
    pub repeatable: bool,
}

impl RemoteConfig {
    /// Adds a header to every request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<SecretString>) -> Self {
        self.headers.insert(name.into(), value.into());
        self
    }

    /// Sends only the messages that are new.
    pub fn keeps_memory(self, keeps_memory: bool) -> Self {
        Self { keeps_memory, ..self }
    }

    /// Declares whether running a run twice does no harm.
    pub fn repeatable(self, repeatable: bool) -> Self {
        Self { repeatable, ..self }
    }
}

impl From<String> for RemoteConfig {
    fn from(url: String) -> Self {
        Self { url, ..Self::default() }
    }
}

impl From<&str> for RemoteConfig {
    fn from(url: &str) -> Self {
        url.to_owned().into()
    }
}
