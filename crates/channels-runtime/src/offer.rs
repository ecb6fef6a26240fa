//! What an agent offers to installs, and how a customer's choices become an agent of their own.
//!
//! A customer's input is trusted with nothing: it names what the host has offered, and gives only the settings that
//! the host accepts.

use std::collections::BTreeMap;
use std::sync::Arc;

use channels_core::admin::{Install, InstallOffer, OfferedAdapter};
use channels_core::agent::RunInfo;
use channels_core::settings::Allow;
use channels_core::{AdapterFactory, Channel, ConfigError, Env, Responder};
use serde_json::{Map, Value};

use crate::AgentDefinition;

/// The most bytes in an install's instructions, and in its settings as JSON.
const LARGEST: usize = 64 << 10;
/// The last words of the keys whose values say where to connect or what to read.
const PLACES: [&str; 10] = ["url", "uri", "host", "server", "homeserver", "domain", "endpoint", "file", "path", "dir"];

/// An adapter that installs may use.
#[derive(Clone)]
#[must_use]
pub struct InstallAdapter {
    name: String,
    factory: AdapterFactory,
    accept: Vec<String>,
    trusted: Vec<String>,
    settings: Map<String, Value>,
}

impl InstallAdapter {
    /// `accept` names the only settings that an install may give. No setting comes from the environment.
    pub fn new(factory: AdapterFactory, accept: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let accept = accept.into_iter().map(Into::into).collect();
        Self { name: factory.kind.to_owned(), factory, accept, trusted: Vec::new(), settings: Map::new() }
    }

    /// Offers it under another name than its kind.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Gives every install this setting, as it is written in the adapter's table. An accepted one is a default.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.settings.insert(key.into(), value.into());
        self
    }

    /// The only URLs, hosts and paths that an install's settings may hold.
    pub fn trusted(self, places: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { trusted: places.into_iter().map(Into::into).collect(), ..self }
    }

    fn check(&self) -> Result<(), ConfigError> {
        let (known, at) = (self.factory.keys(), |key: &str| format!("installs.adapters.{}.{key}", self.name));
        let accepted = self.accept.iter().map(|key| ("accept", key));
        match accepted.chain(self.settings.keys().map(|key| (&**key, key))).find(|(_, key)| !known.contains(key)) {
            Some((place, key)) => Err(ConfigError::at(at(place), unknown(key, "a setting of this adapter", &known))),
            None => Ok(()),
        }
    }

    fn build(&self, given: &Map<String, Value>) -> Result<Channel, ConfigError> {
        let mut table = self.settings.clone();
        for (key, value) in given {
            if !self.accept.contains(key) {
                return Err(ConfigError::at("settings", unknown(key, "accepted", &self.accept)));
            }
            if self.leads_elsewhere(is_place(key), value) {
                let why = "holds a URL, host or path that is not on the adapter's `trusted` list";
                return Err(ConfigError::at(format!("settings.{key}"), why));
            }
            table.insert(key.clone(), value.clone());
        }
        self.factory.channel(table, &Env::of_customer()).map_err(|ConfigError { key, message }| {
            ConfigError::at(key.map_or("settings".to_owned(), |key| format!("settings.{key}")), message)
        })
    }

    fn leads_elsewhere(&self, names_place: bool, value: &Value) -> bool {
        match value {
            Value::String(text) => {
                let same = |place: &String| place.trim_end_matches('/') == text.trim().trim_end_matches('/');
                let is_url = url::Url::parse(text.trim()).is_ok_and(|url| !url.cannot_be_a_base());
                (names_place || is_url) && !self.trusted.iter().any(same)
            }
            Value::Array(items) => items.iter().any(|item| self.leads_elsewhere(names_place, item)),
            Value::Object(fields) => {
                fields.iter().any(|(key, item)| self.leads_elsewhere(names_place || is_place(key), item))
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => false,
        }
    }
}

fn is_place(key: &str) -> bool {
    key.rsplit('_').next().is_some_and(|word| PLACES.contains(&word.trim_end_matches('s')))
}

fn unknown<'a>(name: &str, what: &str, known: impl IntoIterator<Item = &'a String>) -> String {
    format!("{name:?} is not {what}; expected one of {:?}", Vec::from_iter(known))
}

/// What an agent offers to installs. With no adapter, it takes none.
#[derive(Clone)]
#[non_exhaustive]
pub struct Installs {
    /// The adapters that they may use.
    pub adapters: Vec<InstallAdapter>,
    /// The models that they may choose by name, in place of the agent's own.
    pub models: BTreeMap<String, Arc<dyn Responder>>,
    /// Those of the agent's tools and tool sources that they may have.
    pub tools: Vec<String>,
    /// How many of one install's conversations an instance works on at once.
    pub max_concurrent_runs: usize,
}

impl Default for Installs {
    fn default() -> Self {
        Self { adapters: Vec::new(), models: BTreeMap::new(), tools: Vec::new(), max_concurrent_runs: 32 }
    }
}

impl Installs {
    pub(crate) fn are_offered(&self) -> bool {
        !self.adapters.is_empty()
    }

    pub(crate) fn describe(&self) -> Option<InstallOffer> {
        let adapter = |own: &InstallAdapter| OfferedAdapter { name: own.name.clone(), accept: own.accept.clone() };
        self.are_offered().then(|| InstallOffer {
            adapters: self.adapters.iter().map(adapter).collect(),
            models: self.models.keys().cloned().collect(),
            tools: self.tools.clone(),
        })
    }
}

impl AgentDefinition {
    pub(crate) fn check_offer(&self) -> Result<(), ConfigError> {
        let offer = &self.installs;
        if offer.max_concurrent_runs == 0 {
            return Err(ConfigError::at("installs.max_concurrent_runs", "must be at least 1"));
        }
        for (at, adapter) in offer.adapters.iter().enumerate() {
            adapter.check()?;
            if offer.adapters[..at].iter().any(|earlier| earlier.name == adapter.name) {
                let why = format!("two are named {}; give one another name with `named`", adapter.name);
                return Err(ConfigError::at("installs.adapters", why));
            }
        }
        for name in &offer.tools {
            let why = match self.tool_sources.iter().find(|source| source.name() == name) {
                // A customer can speak as any user id of their own bot, so as one who may sign in for everybody.
                Some(source) if source.authorizer().is_some_and(|authorizer| authorizer.shared_by().is_some()) => {
                    "has one sign-in for everybody, which a customer could replace with their own"
                }
                None if self.tools.iter().all(|tool| tool.spec.name != *name) => {
                    "is neither a tool nor a tool source of this agent"
                }
                None if self.tools.iter().any(|tool| tool.spec.name == *name && tool.senders != Allow::Anyone) => {
                    "is only for some senders, and a customer can write as any of them"
                }
                _ => continue,
            };
            return Err(ConfigError::at("installs.tools", format!("{name:?} {why}")));
        }
        Ok(())
    }

    /// This agent with only `channel`, and with only these of its tools.
    pub(crate) fn narrowed(&self, channel: Channel, tools: &[String]) -> Self {
        let mut own = Self { channels: vec![channel], installs: Installs::default(), ..self.clone() };
        own.tools.retain(|tool| tools.contains(&tool.spec.name));
        own.tool_sources.retain(|source| tools.iter().any(|name| name == source.name()));
        own
    }

    /// The agent as this install has it. An error's key is a field of [`Install`].
    pub(crate) fn installed(&self, id: &str, install: &Install) -> Result<Self, ConfigError> {
        let offer = &self.installs;
        if !crate::agent::is_name(id) {
            return Err(ConfigError::new(format!("an install's id {}", crate::agent::NAME_RULE)));
        }
        if self.channels.iter().any(|channel| channel.name == id) {
            return Err(ConfigError::new(format!("the agent has a channel of its own named {id}")));
        }
        let settings = install.settings.clone().unwrap_or_default();
        let sizes = [
            ("instructions", install.instructions.as_ref().map_or(0, String::len)),
            ("settings", serde_json::to_vec(&settings).map_or(0, |json| json.len())),
        ];
        if let Some((key, _)) = sizes.iter().find(|(_, size)| *size > LARGEST) {
            return Err(ConfigError::at(*key, format!("is larger than {LARGEST} bytes")));
        }
        let tools = install.tools.as_ref().unwrap_or(&offer.tools);
        if let Some(name) = tools.iter().find(|name| !offer.tools.contains(name)) {
            return Err(ConfigError::at("tools", unknown(name, "offered", &offer.tools)));
        }
        let adapter = offer.adapters.iter().find(|adapter| adapter.name.eq_ignore_ascii_case(&install.adapter));
        let adapter = adapter.ok_or_else(|| {
            ConfigError::at("adapter", unknown(&install.adapter, "offered", offer.adapters.iter().map(|it| &it.name)))
        })?;
        let mut channel = adapter.build(&settings)?;
        channel.name = id.to_owned();

        let mut own = self.narrowed(channel, tools);
        if let Some(name) = &install.model {
            let unknown = || ConfigError::at("model", unknown(name, "offered", offer.models.keys()));
            own.responder = offer.models.get(name).ok_or_else(unknown)?.clone();
        }
        if let Some(text) = install.instructions.clone().filter(|text| !text.trim().is_empty()) {
            let first = self.instructions.clone();
            own.instructions = Some(Arc::new(move |run: &RunInfo| match &first {
                Some(write) => format!("{}\n\n{text}", write(run)),
                None => text.clone(),
            }));
        }
        own.channels
            .iter()
            .try_for_each(|channel| own.check_channel(channel, true))
            .map_err(|error| ConfigError::at("settings", error.message))?;
        Ok(own)
    }
}
