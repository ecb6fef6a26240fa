//! A platform's HTTP API: each call is one attempt, and each refusal a [`Failure`].
//!
//! ```no_run
//! use channels_adapter_kit::api::{Answer, Api, Reason};
//! use channels_adapter_kit::json::Fields;
//! use channels_core::adapter::Failure;
//! use serde_json::{Value, json};
//!
//! fn reason(answer: &Answer) -> Option<Reason> {
//!     let reason = Reason::code(answer.value().given("error")?);
//!     Some(if reason.is("too_long") { reason.means(Failure::TooLong) } else { reason })
//! }
//!
//! # async fn example(token: channels_core::SecretString) -> channels_core::Result<()> {
//! let api = Api::new("Acme", "https://api.acme.example/v1".parse()?)?.bearer(&token, "ACME_TOKEN")?.errors(reason);
//! let sent: Value = api.post(&["rooms", "general", "messages"]).json(&json!({ "text": "Hi" })).read().await?;
//! # Ok(()) }
//! ```

mod answer;
mod call;
mod exchange;

use std::sync::Arc;

pub use answer::{Answer, Failed, Reason};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
pub use call::{Call, file_part};
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::{ConfigError, ExposeSecret, SecretString};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
pub use reqwest::{Method, multipart};
pub use url::Url;

use crate::http;
use crate::token::Tokens;

/// Reads the platform's own account of a refusal. See [`Api::errors`].
pub type Errors = fn(&Answer) -> Option<Reason>;

/// One API, with its credentials. They go only to its own origin, and to hosts that a call names.
#[derive(Clone)]
pub struct Api {
    platform: &'static str,
    client: reqwest::Client,
    base: Url,
    errors: Errors,
    headers: HeaderMap,
    credentials: Credentials,
}

#[derive(Clone, Default)]
struct Credentials {
    headers: HeaderMap,
    query: Option<(&'static str, SecretString)>,
    tokens: Option<Arc<dyn Tokens>>,
    /// What no error may quote.
    secrets: Vec<SecretString>,
    /// What to check when they are refused.
    variables: Vec<&'static str>,
}

impl Api {
    /// The API under `base`, with no credentials yet. Errors name `platform`.
    pub fn new(platform: &'static str, base: Url) -> Result<Self, ConfigError> {
        let (headers, credentials) = Default::default();
        Ok(Self { platform, client: http::client()?, base, errors: |_| None, headers, credentials })
    }

    /// Another API of the same platform, with no credentials yet. The two share their connections.
    #[must_use]
    pub fn beside(&self, base: Url) -> Self {
        Self { base, credentials: Credentials::default(), ..self.clone() }
    }

    /// Sends `Authorization: Bearer`. Here and below, errors name `variable` as where the secret is set.
    pub fn bearer(self, token: &SecretString, variable: &'static str) -> Result<Self, ConfigError> {
        self.secret_header("authorization", "Bearer ", token, variable)
    }

    /// Sends `Authorization: Basic`.
    pub fn basic(self, user: &str, password: &SecretString, variable: &'static str) -> Result<Self, ConfigError> {
        let pair = STANDARD.encode(format!("{user}:{}", password.expose_secret())).into();
        self.hiding(password, variable).secret_header("authorization", "Basic ", &pair, variable)
    }

    /// Sends a header that holds `prefix` and then the secret.
    pub fn secret_header(
        mut self,
        name: &str,
        prefix: &str,
        secret: &SecretString,
        variable: &'static str,
    ) -> Result<Self, ConfigError> {
        let header = HeaderName::try_from(name).ok().zip(sensitive(prefix, secret));
        let (name, value) = header.ok_or_else(|| ConfigError::new(format!("{variable} cannot be sent in a header")))?;
        self.credentials.headers.insert(name, value);
        Ok(self.hiding(secret, variable))
    }

    /// Sends the secret in the query.
    #[must_use]
    pub fn secret_query(mut self, name: &'static str, secret: &SecretString, variable: &'static str) -> Self {
        self.credentials.query = Some((name, secret.clone()));
        self.hiding(secret, variable)
    }

    /// Sends a bearer token that is renewed. A call whose token is refused had no effect, so it is made once more
    /// with a new one. That is any [`Failure::Credentials`] but a 403.
    #[must_use]
    pub fn tokens(mut self, tokens: impl Tokens + 'static) -> Self {
        self.credentials.tokens = Some(Arc::new(tokens));
        self
    }

    /// Keeps a secret out of errors, where it travels in a path or a body.
    #[must_use]
    pub fn hiding(mut self, secret: &SecretString, variable: &'static str) -> Self {
        self.credentials.secrets.push(secret.clone());
        if !self.credentials.variables.contains(&variable) {
            self.credentials.variables.push(variable);
        }
        self
    }

    /// Sends a header that is no secret with every call.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, ConfigError> {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, value) = header.ok_or_else(|| ConfigError::new(format!("the header {name} cannot be sent")))?;
        self.headers.insert(name, value);
        Ok(self)
    }

    /// Has `errors` look at every answer but a downloaded file. A [`Reason`] makes even a 200 a failure. Without
    /// one, or where it does not say what it means, the status decides:
    ///
    /// | Status | Failure |
    /// |---|---|
    /// | 401, 403 | `Credentials` |
    /// | 408 | `Transient` |
    /// | 413 | `TooLong` |
    /// | 429 | `RateLimited` for the room, by `Retry-After` or else for a second |
    /// | 5xx | `Unknown`, since a gateway can fail after the message has gone out |
    /// | any other | `Rejected` |
    #[must_use]
    pub fn errors(self, errors: Errors) -> Self {
        Self { errors, ..self }
    }

    /// The URL that paths are under.
    pub fn base(&self) -> &Url {
        &self.base
    }

    /// A call to a path under the base. Each piece is escaped, so that an id stays one segment.
    pub fn call(&self, method: Method, path: &[&str]) -> Call<'_> {
        Call::new(self, method, join(self.base.clone(), path), &[])
    }

    /// A call to a URL that the platform gave, or to a path under it. It fails unless the URL is on the API's own
    /// origin or [on one of `hosts`](is_on). Use [`Call::anonymous`] for a URL that is its own credential.
    pub fn call_at<'a>(&'a self, method: Method, url: &str, hosts: &'a [&'a str], path: &[&str]) -> Call<'a> {
        let url = Url::parse(url).ok().filter(|url| self.owns(url, hosts));
        let foreign = || Failure::Rejected.because(format!("the address is not on one of {}'s hosts", self.platform));
        Call::new(self, method, url.ok_or_else(foreign).and_then(|url| join(url, path)), hosts)
    }

    /// A GET of a URL that the platform gave, as [`Api::call_at`] allows it. End it with [`Call::download`].
    pub fn fetch<'a>(&'a self, url: &str, hosts: &'a [&'a str]) -> Call<'a> {
        self.call_at(Method::GET, url, hosts, &[])
    }

    /// Whether [`Api::call_at`] would go to this URL.
    pub fn owns(&self, url: &Url, hosts: &[&str]) -> bool {
        url.origin() == self.base.origin() || is_on(url, hosts)
    }

    /// A GET. Its outcome is never in doubt.
    pub fn get(&self, path: &[&str]) -> Call<'_> {
        self.call(Method::GET, path)
    }

    /// A POST.
    pub fn post(&self, path: &[&str]) -> Call<'_> {
        self.call(Method::POST, path)
    }

    /// A PUT.
    pub fn put(&self, path: &[&str]) -> Call<'_> {
        self.call(Method::PUT, path)
    }

    /// A PATCH.
    pub fn patch(&self, path: &[&str]) -> Call<'_> {
        self.call(Method::PATCH, path)
    }

    /// A DELETE.
    pub fn delete(&self, path: &[&str]) -> Call<'_> {
        self.call(Method::DELETE, path)
    }
}

/// Whether a URL is HTTPS on the usual port, at one of these names. A name may hold one `*`, as in
/// `*.cdn.acme.example`. An IP address is never among them.
pub fn is_on(url: &Url, hosts: &[&str]) -> bool {
    let Some(host) = url.domain().filter(|_| url.scheme() == "https" && url.port().is_none()) else { return false };
    hosts.iter().any(|name| match name.split_once('*') {
        Some((start, end)) => host.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => host == *name,
    })
}

fn join(mut url: Url, path: &[&str]) -> PlatformResult<Url> {
    // These would vanish from the path, and leave the call aimed at something else.
    if path.iter().any(|piece| matches!(*piece, "" | "." | "..") || piece.contains(char::is_control)) {
        return Err(Failure::Rejected.because("an id is empty, or cannot be part of a path"));
    }
    if let (Ok(mut segments), [_, ..]) = (url.path_segments_mut(), path) {
        segments.pop_if_empty().extend(path);
    }
    Ok(url)
}

fn sensitive(prefix: &str, secret: &SecretString) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from([prefix, secret.expose_secret()].concat()).ok()?;
    value.set_sensitive(true);
    Some(value)
}
