//! Putting one call together.

use std::time::Duration;

use bytes::Bytes;
use channels_core::File;
use channels_core::adapter::PlatformResult;
use reqwest::header::CONTENT_TYPE;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::exchange::Plan;
use super::{Answer, Api, Failed};
use crate::http::{CALL_TIMEOUT, TRANSFER_TIMEOUT, transport_error, without_effect};
use crate::token::Tokens;

/// A call that has not been made yet. End it with [`Call::read`], [`Call::send`] or [`Call::download`].
#[must_use]
pub struct Call<'a> {
    request: PlatformResult<RequestBuilder>,
    plan: Plan<'a>,
    has_effect: bool,
}

impl<'a> Call<'a> {
    pub(super) fn new(api: &'a Api, method: Method, url: PlatformResult<Url>, hosts: &'a [&'a str]) -> Self {
        let tokens = api.credentials.tokens.as_deref();
        let plan = Plan { api, tokens, is_anonymous: false, hosts, storage: &[], download: None };
        let has_effect = method != Method::GET;
        Self { request: url.map(|url| api.client.request(method, url).timeout(CALL_TIMEOUT)), plan, has_effect }
    }

    fn with(self, change: impl FnOnce(RequestBuilder) -> RequestBuilder) -> Self {
        Self { request: self.request.map(change), ..self }
    }

    /// Adds to the query, as in `&[("limit", "50")]`.
    pub fn query(self, query: &(impl Serialize + ?Sized)) -> Self {
        self.with(|request| request.query(query))
    }

    /// Adds a header.
    pub fn header(self, name: &str, value: &str) -> Self {
        self.with(|request| request.header(name, value))
    }

    /// Sends JSON.
    pub fn json(self, body: &(impl Serialize + ?Sized)) -> Self {
        self.with(|request| request.json(body))
    }

    /// Sends a form.
    pub fn form(self, body: &(impl Serialize + ?Sized)) -> Self {
        self.with(|request| request.form(body))
    }

    /// Sends a form with files, and allows the time of a transfer. See [`file_part`].
    pub fn multipart(self, form: Form) -> Self {
        self.with(|request| request.multipart(form).timeout(TRANSFER_TIMEOUT))
    }

    /// Sends these bytes, and allows the time of a transfer.
    pub fn bytes(self, mime_type: &str, bytes: Bytes) -> Self {
        self.with(|request| request.header(CONTENT_TYPE, mime_type).body(bytes).timeout(TRANSFER_TIMEOUT))
    }

    /// Allows this long in place of [`CALL_TIMEOUT`], as for a long poll.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.with(|request| request.timeout(timeout))
    }

    /// Says that people would not see its effect, so that it fails as `Transient` and never as `Unknown`.
    pub fn without_effect(self) -> Self {
        Self { has_effect: false, ..self }
    }

    /// Takes the bearer token from here, as for one install among many. A `SecretString` is one that never changes.
    pub fn tokens(mut self, tokens: &'a dyn Tokens) -> Self {
        self.plan.tokens = Some(tokens);
        self
    }

    /// Sends no credentials.
    pub fn anonymous(mut self) -> Self {
        self.plan.is_anonymous = true;
        self
    }

    /// Lets a download be redirected [to these hosts](super::is_on) too, which get no credentials.
    pub fn redirects_to(mut self, storage: &'a [&'a str]) -> Self {
        self.plan.storage = storage;
        self
    }

    /// Makes the call. No redirect is followed.
    pub async fn send(self) -> Result<Answer, Failed> {
        self.finish(Ok).await
    }

    /// Makes the call, and decodes as much of the answer as `T` holds.
    pub async fn read<T: DeserializeOwned>(self) -> Result<T, Failed> {
        self.finish(|answer| answer.json()).await
    }

    /// Fetches a file, which is the answer's `body`. It fails with `TooLong` as soon as that passes `max_bytes`.
    pub async fn download(mut self, max_bytes: u64) -> Result<Answer, Failed> {
        self.plan.download = Some(max_bytes);
        self.timeout(TRANSFER_TIMEOUT).without_effect().send().await
    }

    async fn finish<T>(self, decode: fn(Answer) -> PlatformResult<T>) -> Result<T, Failed> {
        let request = self.request?.build().map_err(transport_error)?;
        // Boxed, so that a conversation's task does not carry a whole HTTP call while it makes none.
        let outcome = Box::pin(self.plan.run(request)).await.and_then(|answer| Ok(decode(answer)?));
        match outcome {
            Err(failed) if !self.has_effect => Err(Failed { error: without_effect(failed.error), ..failed }),
            outcome => outcome,
        }
    }
}

/// A file as a part of a form. Its bytes are not copied.
pub fn file_part(file: &File) -> Part {
    // A part with no file name is read as text.
    let name = if file.name.is_empty() { "file" } else { &file.name }.replace(char::is_control, " ");
    let part = || Part::stream_with_length(file.bytes.clone(), file.bytes.len() as u64).file_name(name.clone());
    part().mime_str(&file.mime_type).unwrap_or_else(|_| part())
}
