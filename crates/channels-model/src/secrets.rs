//! Settings that hold credentials, and keeping those out of error text.

use std::collections::BTreeMap;

use channels_core::agent::ModelError;
use channels_core::{ConfigError, ExposeSecret, SecretString};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

/// A shorter value is a setting such as `1`, and hiding it would garble messages.
const MIN_SECRET_BYTES: usize = 6;
/// The most of a server's complaint that goes into the log.
const MAX_DETAIL_BYTES: usize = 1000;

/// What must not appear in an error, even if a server echoes it.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<SecretString>);

impl Secrets {
    pub(crate) fn add(&mut self, value: &str) {
        // Of `Bearer TOKEN`, a server may echo the token alone.
        let secret = value.split_whitespace().next_back().unwrap_or_default();
        if secret.len() >= MIN_SECRET_BYTES {
            self.0.push(secret.into());
        }
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret.expose_secret(), "[hidden]"))
    }

    /// Makes an error of the server `name` fit for the log.
    pub(crate) fn report(&self, name: &str, error: ModelError) -> ModelError {
        let mut detail = self.hide(&error.detail);
        detail.truncate(detail.floor_char_boundary(MAX_DETAIL_BYTES));
        error.kind.because(format!("{name}: {detail}"))
    }

    /// Reads the setting `url`.
    pub(crate) fn url(&mut self, url: &str) -> Result<Url, ConfigError> {
        let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| ConfigError::at("url", "expected a URL that starts with http:// or https://"))?;
        self.add(url.password().unwrap_or_default());
        url.query_pairs().for_each(|(_, value)| self.add(&value));
        Ok(url)
    }

    /// Reads the setting `headers`.
    pub(crate) fn headers(&mut self, headers: &BTreeMap<String, SecretString>) -> Result<HeaderMap, ConfigError> {
        let read = |(name, value): (&String, &SecretString)| {
            let wrong = |message| ConfigError::at(format!("headers.{name}"), message);
            let name = HeaderName::try_from(name).map_err(|_| wrong("this is not a header's name"))?;
            let value = self.header(value.expose_secret()).ok_or_else(|| wrong("a header is one line of ASCII"))?;
            Ok((name, value))
        };
        headers.iter().map(read).collect()
    }

    pub(crate) fn header(&mut self, value: &str) -> Option<HeaderValue> {
        self.add(value);
        let mut header = HeaderValue::from_str(value.trim()).ok().filter(|_| value.is_ascii())?;
        header.set_sensitive(true);
        Some(header)
    }
}
