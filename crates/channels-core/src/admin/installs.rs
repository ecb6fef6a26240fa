use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ChannelInfo;
use crate::Timestamp;

/// A customer's bot or workspace. It becomes a channel of its own, whose name is the install's id.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Install {
    /// One of the adapters that the agent offers.
    pub adapter: String,
    /// The credentials and other settings that the offer accepts. A change that leaves this out keeps them.
    pub settings: Option<Map<String, Value>>,
    /// What the model is told after the agent's own instructions.
    pub instructions: Option<String>,
    /// One of the models that the agent offers. The agent's own by default.
    pub model: Option<String>,
    /// Some of the tools that the agent offers. All of them by default.
    pub tools: Option<Vec<String>>,
}

impl std::fmt::Debug for Install {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Install").field("adapter", &self.adapter).finish_non_exhaustive()
    }
}

impl Install {
    /// An install on this adapter.
    pub fn on(adapter: impl Into<String>) -> Self {
        Self { adapter: adapter.into(), ..Self::default() }
    }

    /// Adds one of [`Install::settings`].
    pub fn set(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.settings.get_or_insert_default().insert(key.into(), value.into());
        self
    }

    /// Sets [`Install::instructions`].
    pub fn instructions(self, text: impl Into<String>) -> Self {
        Self { instructions: Some(text.into()), ..self }
    }

    /// Sets [`Install::model`].
    pub fn model(self, name: impl Into<String>) -> Self {
        Self { model: Some(name.into()), ..self }
    }

    /// Sets [`Install::tools`].
    pub fn tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { tools: Some(names.into_iter().map(Into::into).collect()), ..self }
    }
}

/// An install as it is stored, and how it stands on this instance. It holds no setting's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InstallInfo {
    /// The agent's id.
    pub agent: String,
    /// Its id, which is its `channel` in every other call.
    pub id: String,
    /// The adapter that it uses.
    pub adapter: String,
    /// The names of the settings that it was given.
    pub settings: Vec<String>,
    /// Its own instructions.
    pub instructions: Option<String>,
    /// The model that it chose.
    pub model: Option<String>,
    /// The tools that it chose.
    pub tools: Option<Vec<String>>,
    /// Where its platform sends events. It is a path if the server has no public URL.
    pub webhook: String,
    /// When it was added.
    pub added: Timestamp,
    /// When it was last changed.
    pub changed: Timestamp,
    /// Whether it works.
    pub status: InstallStatus,
    /// Why it does not.
    pub problem: Option<String>,
    /// Its channel, unless that cannot be built or is being removed.
    pub channel: Option<ChannelInfo>,
}

/// Whether an install works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InstallStatus {
    /// It is starting, or cannot reach its platform and is being tried again.
    Starting,
    /// It works.
    Working,
    /// It is disabled until it is put again or the server restarts.
    Failed,
    /// It has stopped, and its data is being erased.
    Removing,
}

/// What an agent's installs may choose from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InstallOffer {
    /// The adapters.
    pub adapters: Vec<OfferedAdapter>,
    /// The models' names.
    pub models: Vec<String>,
    /// The names of tools and tool sources.
    pub tools: Vec<String>,
}

/// An adapter that installs may use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OfferedAdapter {
    /// Its name.
    pub name: String,
    /// The settings that an install may give.
    pub accept: Vec<String>,
}
