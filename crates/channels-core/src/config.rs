use std::collections::HashMap;
use std::sync::Arc;

use schemars::Schema;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::Channel;
use crate::settings::ChannelSettings;
use crate::setup::Step;

/// A setting or credential that is missing or wrong. The message never holds a secret.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", .key.as_ref().map(|key| format!("{key}: ")).unwrap_or_default())]
pub struct ConfigError {
    /// The setting at fault, as a dotted path, so that a file's line can be named.
    pub key: Option<String>,
    /// What is wrong, and how to fix it.
    pub message: String,
}

// `main` prints a returned error with `Debug`, and this one is for a person.
impl std::fmt::Debug for ConfigError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl ConfigError {
    /// An error about no one setting.
    pub fn new(message: impl Into<String>) -> Self {
        Self { key: None, message: message.into() }
    }

    /// An error about one setting.
    pub fn at(key: impl Into<String>, message: impl Into<String>) -> Self {
        Self { key: Some(key.into()), message: message.into() }
    }
}

/// Reads typed settings, and names the key at fault if that fails.
pub fn from_settings<T: DeserializeOwned>(settings: Value) -> Result<T, ConfigError> {
    serde_path_to_error::deserialize(settings).map_err(|error| ConfigError {
        key: Some(error.path().to_string()).filter(|path| path != "."),
        message: error.into_inner().to_string(),
    })
}

/// Environment variables. Settings are read through this, so that `.env` files and tests need not change the
/// process's own.
#[derive(Clone, Debug, Default)]
pub struct Env {
    variables: Arc<HashMap<String, SecretString>>,
    is_customers: bool,
}

impl Env {
    /// The variables of this process.
    pub fn process() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        std::env::vars_os().filter_map(text).collect()
    }

    /// What an install's adapter is built with: no variable at all.
    pub fn of_customer() -> Self {
        Self { is_customers: true, ..Self::default() }
    }

    /// Whether the settings beside it may be a customer's. A value must then never be read as a file's path, and an
    /// address inside a value, as in a key's JSON, never be used.
    pub fn is_customers(&self) -> bool {
        self.is_customers
    }

    /// These variables, with others over them.
    pub fn with<K: Into<String>, V: Into<String>>(&self, others: impl IntoIterator<Item = (K, V)>) -> Self {
        let mut all = (*self.variables).clone();
        all.extend(others.into_iter().map(|(name, value)| (name.into(), value.into().into())));
        Self { variables: Arc::new(all), ..*self }
    }

    /// A variable's value, trimmed. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|value| value.expose_secret().trim()).filter(|value| !value.is_empty())
    }

    /// A variable that holds a secret.
    pub fn secret(&self, name: &str) -> Option<SecretString> {
        self.get(name).map(SecretString::from)
    }

    /// The secret from the settings, else from the variable, else an error that names the variable.
    pub fn require(&self, setting: Option<SecretString>, name: &str) -> Result<SecretString, ConfigError> {
        let setting = setting.filter(|secret| !secret.expose_secret().trim().is_empty());
        setting.or_else(|| self.secret(name)).ok_or_else(|| ConfigError::new(format!("{name} is not set")))
    }
}

/// Later pairs win.
impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self::default().with(pairs)
    }
}

/// Builds one kind of adapter from a configuration file.
#[derive(Clone, Copy, Debug)]
pub struct AdapterFactory {
    /// The `type` in the file.
    pub kind: &'static str,
    /// The adapter's own settings, without those that every channel has.
    pub schema: fn() -> Schema,
    /// Builds it from those settings, taking what they leave out from the environment.
    pub build: fn(Value, &Env) -> Result<Channel, ConfigError>,
    /// The steps of `channels connect`.
    pub connect: &'static [Step],
}

impl AdapterFactory {
    /// The keys of its table: its own, and those that every channel has.
    pub fn keys(&self) -> Vec<String> {
        let (own, common) = ((self.schema)(), json!(ChannelSettings::default()));
        [&own.as_value()["properties"], &common]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(Map::keys)
            .cloned()
            .collect()
    }

    /// Builds a channel from such a table.
    pub fn channel(&self, table: Map<String, Value>, env: &Env) -> Result<Channel, ConfigError> {
        let defaults = json!(ChannelSettings::default());
        let (common, own): (Map<_, _>, Map<_, _>) = table.into_iter().partition(|(key, _)| defaults.get(key).is_some());
        // A mistake in the table comes before a missing credential.
        from_settings::<ChannelSettings>(common.clone().into())?;
        let mut channel = (self.build)(own.into(), env)?;
        // The adapter has chosen its own defaults, which stay unless the table names them.
        let mut settings = json!(channel.settings);
        common.into_iter().for_each(|(key, value)| settings[key] = value);
        channel.settings = from_settings(settings)?;
        Ok(channel)
    }
}
