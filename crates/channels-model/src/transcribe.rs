//! Speech to text, through OpenAI's transcription API or a server that imitates it.

use std::collections::BTreeMap;

use channels_adapter_kit::http::{client, read_capped};
use channels_core::agent::{ModelError, ModelErrorKind, Transcriber};
use channels_core::{ConfigError, Env, File, SecretString, async_trait};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::multipart::{Form, Part};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::media::essence;
use crate::secrets::Secrets;
use crate::{ModelConfig, endpoint, failure, provider};

/// OpenAI's limit for an upload.
const MAX_AUDIO_BYTES: u64 = 25_000_000;
const MAX_ANSWER_BYTES: u64 = 4 << 20;

/// Which model writes down voice notes. In a file it is the string `"provider/model"` or a table.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TranscriptionConfig {
    /// `openai/MODEL`, `groq/MODEL`, or `custom/MODEL` for any server with OpenAI's transcription API.
    pub id: String,
    /// The API's base URL, such as `http://127.0.0.1:8000/v1`. `custom` needs it.
    pub url: Option<String>,
    /// The key, if not the one in the provider's variable.
    #[schemars(with = "Option<String>")]
    pub api_key: Option<SecretString>,
    /// More headers for every request.
    #[serde(default)]
    #[schemars(with = "Option<BTreeMap<String, String>>", !default)]
    pub headers: BTreeMap<String, SecretString>,
    /// The spoken language, such as `de`. By default the model detects it.
    pub language: Option<String>,
}

impl TranscriptionConfig {
    /// Sets the API's base URL.
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    /// Sets the key.
    pub fn api_key(self, key: impl Into<SecretString>) -> Self {
        Self { api_key: Some(key.into()), ..self }
    }

    /// Sets the spoken language.
    pub fn language(self, language: impl Into<String>) -> Self {
        Self { language: Some(language.into()), ..self }
    }
}

impl From<String> for TranscriptionConfig {
    fn from(id: String) -> Self {
        Self { id, ..Self::default() }
    }
}

impl From<&str> for TranscriptionConfig {
    fn from(id: &str) -> Self {
        id.to_owned().into()
    }
}

/// A transcription model behind HTTP.
pub struct Transcription {
    id: String,
    model: String,
    language: Option<String>,
    url: Url,
    headers: HeaderMap,
    client: reqwest::Client,
    secrets: Secrets,
}

impl Transcription {
    /// Checks the settings and finds the key. It makes no request.
    pub fn new(config: TranscriptionConfig, env: &Env) -> Result<Self, ConfigError> {
        let TranscriptionConfig { id, url, api_key, headers, language } = config;
        let model = ModelConfig { id, url, api_key, headers, ..ModelConfig::default() };
        let known = provider::parse(&model.id).ok().filter(|(it, _)| matches!(it.name, "openai" | "groq" | "custom"));
        let (provider, name) = known.ok_or_else(|| {
            let custom = "{ id = \"custom/MODEL\", url = \"http://127.0.0.1:8000/v1\" }";
            ConfigError::new(format!("expected \"openai/MODEL\", \"groq/MODEL\" or {custom}"))
        })?;
        let (mut secrets, mut headers) = (Secrets::default(), HeaderMap::new());
        let url = endpoint::below(endpoint::base_url(&model, provider, &mut secrets)?, "/audio/transcriptions");
        if let Some(key) = endpoint::key_header(&model, provider, env, "Bearer ", &mut secrets)? {
            headers.insert(AUTHORIZATION, key);
        }
        headers.extend(secrets.headers(&model.headers)?);
        Ok(Self { model: name.to_owned(), id: model.id, language, url, headers, client: client()?, secrets })
    }

    async fn post(&self, audio: File) -> Result<String, ModelError> {
        let (name, length) = (file_name(&audio), audio.bytes.len() as u64);
        let file = Part::stream_with_length(audio.bytes, length).file_name(name);
        let file = file.mime_str(essence(&audio.mime_type)).map_err(failure::of_transport)?;
        let mut form = Form::new().text("model", self.model.clone()).text("response_format", "json");
        if let Some(language) = &self.language {
            form = form.text("language", language.clone());
        }
        let request = self.client.post(self.url.clone()).headers(self.headers.clone());
        let response = request.multipart(form.part("file", file)).send().await.map_err(failure::of_transport)?;
        if !response.status().is_success() {
            return Err(failure::of_response(response).await);
        }
        #[derive(Deserialize)]
        struct Answer {
            text: String,
        }
        let body = read_capped(response, MAX_ANSWER_BYTES).await;
        let body = body.map_err(|error| ModelErrorKind::Unavailable.because(error.detail))?;
        let unreadable = |_| ModelErrorKind::Rejected.because("the answer is not JSON with `text`; check `url`");
        serde_json::from_slice(&body).map(|Answer { text }| text).map_err(unreadable)
    }
}

/// Servers tell the format by the name's ending, which a platform's name may lack or spell otherwise (`.oga`).
fn file_name(audio: &File) -> String {
    let mime_type = essence(&audio.mime_type).to_ascii_lowercase();
    let ending = match mime_type.rsplit('/').next().unwrap_or_default().trim_start_matches("x-") {
        "opus" => "ogg",
        "mpeg" => "mp3",
        "mp4" => "m4a",
        "wave" | "vnd.wave" => "wav",
        other => other,
    };
    format!("audio.{ending}")
}

#[async_trait]
impl Transcriber for Transcription {
    async fn transcribe(&self, audio: File) -> Result<String, ModelError> {
        self.post(audio).await.map_err(|error| self.secrets.report(&self.id, error))
    }

    fn max_bytes(&self) -> u64 {
        MAX_AUDIO_BYTES
    }
}
