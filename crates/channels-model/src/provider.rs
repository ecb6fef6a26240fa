//! The providers, as data.

use channels_core::{ConfigError, Env};

use crate::ModelConfig;
use crate::media::Media::{self, Audio, Image, Pdf, Video};

/// What can stand before the slash in `provider/model`.
#[derive(Clone, Copy, Debug)]
pub struct Provider {
    /// Its name.
    pub name: &'static str,
    /// The variables that may hold its key; the first that is set wins. Empty if it needs none.
    pub key_variables: &'static [&'static str],
    /// A good general model, without the provider's name. Empty for `custom`.
    pub default_model: &'static str,
    pub(crate) url: Option<&'static str>,
    pub(crate) protocol: Protocol,
    /// The kinds of file whose bytes it reads.
    pub(crate) reads: &'static [Media],
    /// The kinds of file that it fetches from a URL.
    pub(crate) fetches: &'static [Media],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Chat,
    /// Chat Completions, with reasoning settings and cache marks of its own.
    OpenRouter,
    Responses,
    Anthropic,
    Gemini,
}

/// Every provider, in the order in which [`detect`] looks for a key.
pub const PROVIDERS: &[Provider] = &[
    Provider {
        name: "openai",
        key_variables: &["OPENAI_API_KEY"],
        default_model: "gpt-5.6-sol",
        url: Some("https://api.openai.com/v1"),
        protocol: Protocol::Responses,
        reads: &[Image, Pdf],
        fetches: &[Image, Pdf],
    },
    Provider {
        name: "anthropic",
        key_variables: &["ANTHROPIC_API_KEY"],
        default_model: "claude-sonnet-5",
        url: Some("https://api.anthropic.com/v1"),
        protocol: Protocol::Anthropic,
        reads: &[Image, Pdf],
        fetches: &[Image, Pdf],
    },
    Provider {
        name: "google",
        key_variables: &["GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"],
        default_model: "gemini-3.8-flash",
        url: Some("https://generativelanguage.googleapis.com/v1beta"),
        protocol: Protocol::Gemini,
        reads: &[Image, Pdf, Audio, Video],
        fetches: &[Image, Pdf, Video],
    },
    Provider {
        name: "openrouter",
        key_variables: &["OPENROUTER_API_KEY"],
        default_model: "anthropic/claude-sonnet-5",
        url: Some("https://openrouter.ai/api/v1"),
        protocol: Protocol::OpenRouter,
        reads: &[Image, Pdf, Audio, Video],
        fetches: &[Image, Pdf, Video],
    },
    Provider {
        name: "groq",
        key_variables: &["GROQ_API_KEY"],
        default_model: "openai/gpt-oss-120b",
        url: Some("https://api.groq.com/openai/v1"),
        protocol: Protocol::Chat,
        reads: &[Image],
        fetches: &[Image],
    },
    Provider {
        name: "ollama",
        key_variables: &[],
        default_model: "qwen3",
        url: Some("http://127.0.0.1:11434/v1"),
        protocol: Protocol::Chat,
        reads: &[Image],
        fetches: &[],
    },
    Provider {
        name: "custom",
        key_variables: &[],
        default_model: "",
        url: None,
        protocol: Protocol::Chat,
        reads: &[Image, Pdf, Audio, Video],
        // It is often inside the user's network, where a sender's URL must not be fetched from.
        fetches: &[],
    },
];

/// The default model of the first provider whose key is set, and the variable that holds the key.
pub fn detect(env: &Env) -> Option<(ModelConfig, &'static str)> {
    PROVIDERS.iter().find_map(|provider| {
        let variable = provider.key_variables.iter().find(|name| env.get(name).is_some())?;
        Some((format!("{}/{}", provider.name, provider.default_model).into(), *variable))
    })
}

/// Splits `provider/model`. The model's own name may hold more slashes.
pub(crate) fn parse(id: &str) -> Result<(&'static Provider, &str), ConfigError> {
    let parts = id.split_once('/').map(|(name, model)| (name.trim(), model.trim()));
    let Some((name, model)) = parts.filter(|(name, model)| !name.is_empty() && !model.is_empty()) else {
        return Err(ConfigError::new(format!("write the model as \"provider/model\", not {id:?}. {}", choices())));
    };
    let name = name.to_ascii_lowercase();
    let provider = PROVIDERS.iter().find(|provider| provider.name == name).ok_or_else(|| unknown(&name))?;
    Ok((provider, model))
}

fn unknown(name: &str) -> ConfigError {
    // People also write the name of a provider's models, such as "gemini".
    let likeness = |provider: &Provider| {
        if provider.default_model.starts_with(name) { 1.0 } else { strsim::jaro(name, provider.name) }
    };
    let nearest = PROVIDERS.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = nearest.filter(|provider| likeness(provider) > 0.75).map(|it| format!("Did you mean {:?}? ", it.name));
    ConfigError::new(format!("unknown model provider {name:?}. {}{}", hint.unwrap_or_default(), choices()))
}

fn choices() -> String {
    let names: Vec<_> = PROVIDERS.iter().map(|provider| provider.name).collect();
    format!("The providers are {}; `custom/NAME` with `url` is any Chat Completions server", names.join(", "))
}
