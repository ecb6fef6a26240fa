//! Checked settings: where a model is, and how to sign in there.

use channels_core::agent::{AgentEvent, ModelError};
use channels_core::{ConfigError, Env, ExposeSecret};
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::{Value, json};

use crate::provider::{self, Protocol, Provider};
use crate::secrets::Secrets;
use crate::wire::client::StreamClient;
use crate::{ModelConfig, anthropic};

pub(crate) struct Endpoint {
    pub provider: &'static Provider,
    /// The model's name at the provider.
    pub model: String,
    /// Where a step is posted.
    pub url: Url,
    /// Every header, the key's too.
    pub headers: HeaderMap,
    pub config: ModelConfig,
    pub client: reqwest::Client,
    pub streams: StreamClient,
    secrets: Secrets,
}

impl Endpoint {
    pub(crate) fn new(config: ModelConfig, env: &Env) -> Result<Self, ConfigError> {
        let (provider, model) = provider::parse(&config.id)?;
        let mut secrets = Secrets::default();
        let url = step_url(base_url(&config, provider, &mut secrets)?, provider.protocol, model);

        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        if provider.protocol == Protocol::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        let (name, scheme) = match provider.protocol {
            Protocol::Anthropic => ("x-api-key", ""),
            Protocol::Gemini => ("x-goog-api-key", ""),
            Protocol::Chat | Protocol::OpenRouter | Protocol::Responses => ("authorization", "Bearer "),
        };
        if let Some(key) = key_header(&config, provider, env, scheme, &mut secrets)? {
            headers.insert(name, key);
        }
        headers.extend(secrets.headers(&config.headers)?);
        if let Some(beta) = anthropic::beta(model).filter(|_| provider.protocol == Protocol::Anthropic) {
            // Appended, so that it stands beside any that the settings name.
            headers.append("anthropic-beta", HeaderValue::from_static(beta));
        }

        for (name, value, most) in [("temperature", config.temperature, 2.0), ("top_p", config.top_p, 1.0)] {
            if value.is_some_and(|value| !(0.0..=most).contains(&value)) {
                return Err(ConfigError::at(name, format!("expected a number from 0 to {most}")));
            }
        }
        if config.max_tokens == Some(0) {
            return Err(ConfigError::at("max_tokens", "expected at least 1"));
        }
        let (client, streams) = (channels_adapter_kit::http::client()?, StreamClient::new()?);
        Ok(Self { provider, model: model.to_owned(), url, headers, config, client, streams, secrets })
    }

    /// Makes an error fit for the log.
    pub(crate) fn report(&self, error: ModelError) -> ModelError {
        self.secrets.report(&self.config.id, error)
    }

    /// Data that must come back with a step's message. A signature is good only for the model that made it.
    pub(crate) fn opaque(&self, data: Value) -> AgentEvent {
        let (provider, host) = (self.provider.name, self.url.host_str());
        AgentEvent::Opaque(json!({ "provider": provider, "host": host, "model": self.model, "data": data }))
    }

    /// What [`Endpoint::opaque`] stored for this provider and model.
    pub(crate) fn own<'a>(&self, opaque: &'a [Value]) -> Option<&'a Value> {
        let is_own = |value: &&Value| {
            value["provider"] == self.provider.name
                && value["host"].as_str() == self.url.host_str()
                && value["model"] == self.model
        };
        opaque.iter().find(is_own)?.get("data")
    }
}

pub(crate) fn base_url(config: &ModelConfig, provider: &Provider, secrets: &mut Secrets) -> Result<Url, ConfigError> {
    secrets.url(config.url.as_deref().or(provider.url).ok_or_else(|| {
        let example = format!("{{ id = {:?}, url = \"http://127.0.0.1:8080/v1\" }}", config.id);
        ConfigError::new(format!("a custom model needs `url`, as in {example}"))
    })?)
}

/// The key behind its scheme, if there is one.
pub(crate) fn key_header(
    config: &ModelConfig,
    provider: &Provider,
    env: &Env,
    scheme: &str,
    secrets: &mut Secrets,
) -> Result<Option<HeaderValue>, ConfigError> {
    let Some((key, source)) = key(config, provider, env)? else { return Ok(None) };
    let wrong = || ConfigError::new(format!("{source} holds a line break or a character that no key has"));
    secrets.header(&format!("{scheme}{key}")).map(Some).ok_or_else(wrong)
}

/// The key and where it came from. Only the provider's own variables are read, and `custom` has none.
fn key<'a>(
    config: &'a ModelConfig,
    provider: &Provider,
    env: &'a Env,
) -> Result<Option<(&'a str, &'static str)>, ConfigError> {
    let setting = config.api_key.as_ref().map(|key| (key.expose_secret().trim(), "api_key"));
    let variable = || provider.key_variables.iter().find_map(|name| Some((env.get(name)?, *name)));
    match (setting.filter(|(key, _)| !key.is_empty()).or_else(variable), provider.key_variables.first()) {
        (None, Some(name)) => Err(ConfigError::new(format!("{name} is not set, and {} needs it", config.id))),
        (key, _) => Ok(key),
    }
}

fn step_url(mut url: Url, protocol: Protocol, model: &str) -> Url {
    let path = match protocol {
        Protocol::Chat | Protocol::OpenRouter => "/chat/completions".to_owned(),
        Protocol::Responses => "/responses".to_owned(),
        Protocol::Anthropic => "/messages".to_owned(),
        Protocol::Gemini => {
            url.query_pairs_mut().append_pair("alt", "sse");
            format!("/models/{model}:streamGenerateContent")
        }
    };
    below(url, &path)
}

/// People paste the whole endpoint as often as its base.
pub(crate) fn below(mut url: Url, path: &str) -> Url {
    let base = url.path().trim_end_matches('/').trim_end_matches(path).to_owned();
    url.set_path(&(base + path));
    url
}
