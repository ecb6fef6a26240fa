//! A model's settings.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use channels_core::SecretString;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

use crate::StringOrTable;

/// Which model to use, and how. In a file it is the string `"provider/model"` or a table.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ModelConfig {
    /// `provider/model`, or `custom/NAME` for any Chat Completions server.
    pub id: String,
    /// The API's base URL, such as `http://127.0.0.1:8080/v1`. `custom` needs it.
    pub url: Option<String>,
    /// The key, if not the one in the provider's variable.
    pub api_key: Option<SecretString>,
    /// More headers for every request.
    pub headers: BTreeMap<String, SecretString>,
    /// How varied the answers are.
    pub temperature: Option<f64>,
    /// The share of likely tokens to choose from.
    pub top_p: Option<f64>,
    /// The most tokens that one step may write.
    pub max_tokens: Option<u32>,
    /// How much a reasoning model thinks before it answers.
    pub reasoning_effort: Option<ReasoningEffort>,
}

/// How much a reasoning model thinks. Each model accepts only some of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReasoningEffort {
    /// Not at all.
    None,
    /// As little as it can.
    Minimal,
    /// A little.
    Low,
    /// A fair amount.
    Medium,
    /// A lot.
    High,
    /// More than `high`.
    XHigh,
    /// As much as it can.
    Max,
}

impl ReasoningEffort {
    /// The tokens to think with, for models that take a number.
    pub(crate) const fn budget(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Minimal | Self::Low => 1024,
            Self::Medium => 8000,
            Self::High | Self::XHigh | Self::Max => 24_000,
        }
    }
}

impl ModelConfig {
    /// Sets the API's base URL.
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    /// Sets the key.
    pub fn api_key(self, key: impl Into<SecretString>) -> Self {
        Self { api_key: Some(key.into()), ..self }
    }

    /// Adds a header to every request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<SecretString>) -> Self {
        self.headers.insert(name.into(), value.into());
        self
    }

    /// Sets how varied the answers are.
    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature: Some(temperature), ..self }
    }

    /// Sets the share of likely tokens to choose from.
    pub fn top_p(self, top_p: f64) -> Self {
        Self { top_p: Some(top_p), ..self }
    }

    /// Sets the most tokens that one step may write.
    pub fn max_tokens(self, tokens: u32) -> Self {
        Self { max_tokens: Some(tokens), ..self }
    }

    /// Sets how much a reasoning model thinks.
    pub fn reasoning_effort(self, effort: ReasoningEffort) -> Self {
        Self { reasoning_effort: Some(effort), ..self }
    }
}

impl From<String> for ModelConfig {
    fn from(id: String) -> Self {
        Self { id, ..Self::default() }
    }
}

impl From<&str> for ModelConfig {
    fn from(id: &str) -> Self {
        id.to_owned().into()
    }
}

// The URL is left out, since it can hold a token.
impl fmt::Debug for ModelConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelConfig").field("id", &self.id).finish_non_exhaustive()
    }
}

/// A model with its settings.
#[derive(Deserialize, JsonSchema)]
#[serde(remote = "ModelConfig", deny_unknown_fields)]
struct Table {
    /// `provider/model`, or `custom/NAME` for any Chat Completions server.
    id: String,
    /// The API's base URL, such as `http://127.0.0.1:8080/v1`. `custom` needs it.
    url: Option<String>,
    /// The key, if not the one in the provider's variable.
    #[schemars(with = "Option<String>")]
    api_key: Option<SecretString>,
    /// More headers for every request.
    #[serde(default)]
    #[schemars(with = "Option<BTreeMap<String, String>>", !default)]
    headers: BTreeMap<String, SecretString>,
    /// How varied the answers are.
    temperature: Option<f64>,
    /// The share of likely tokens to choose from.
    top_p: Option<f64>,
    /// The most tokens that one step may write.
    max_tokens: Option<u32>,
    /// How much a reasoning model thinks before it answers.
    reasoning_effort: Option<ReasoningEffort>,
}

/// Lets [`StringOrTable`] read it.
#[derive(Deserialize)]
#[serde(transparent)]
struct Written(#[serde(with = "Table")] ModelConfig);

impl From<String> for Written {
    fn from(id: String) -> Self {
        Self(id.into())
    }
}

impl<'de> Deserialize<'de> for ModelConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StringOrTable::deserialize(deserializer).map(|StringOrTable(Written(config))| config)
    }
}

impl JsonSchema for ModelConfig {
    fn schema_name() -> Cow<'static, str> {
        "ModelConfig".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "string", "description": "`provider/model`" }, Table::json_schema(generator)] })
    }
}
