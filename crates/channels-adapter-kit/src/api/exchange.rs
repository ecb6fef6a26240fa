//! Making one call: its credentials, a refused token, and a download's redirects.

use channels_core::adapter::{Failure, PlatformResult};
use channels_core::{ExposeSecret, SecretString};
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH};
use reqwest::{Method, Request};

use super::{Answer, Api, Failed, is_on, sensitive};
use crate::http::{read_capped, transport_error};
use crate::token::Tokens;

/// Well above a page of a hundred of any platform's largest messages.
const MAX_ANSWER: u64 = 64 << 20;
const MAX_REFUSAL: u64 = 1 << 20;
const MAX_REDIRECTS: usize = 4;

pub(super) struct Plan<'a> {
    pub api: &'a Api,
    pub tokens: Option<&'a dyn Tokens>,
    pub is_anonymous: bool,
    /// Where else credentials may go.
    pub hosts: &'a [&'a str],
    /// Where a download may go without them.
    pub storage: &'a [&'a str],
    /// The most bytes, if it is a download.
    pub download: Option<u64>,
}

impl Plan<'_> {
    pub async fn run(&self, request: Request) -> Result<Answer, Failed> {
        let Some(tokens) = self.tokens.filter(|_| !self.is_anonymous) else { return self.attempt(request, None).await };
        let (token, copy) = (tokens.token(None).await?, request.try_clone());
        let refused = match self.attempt(request, Some(&token)).await {
            Err(failed) if failed.error.failure == Failure::Credentials && failed.status != 403 => failed,
            outcome => return outcome,
        };
        let new = tokens.token(Some(&token)).await?;
        match copy {
            _ if new.expose_secret() == token.expose_secret() => Err(refused),
            Some(request) => self.attempt(request, Some(&new)).await,
            // A form with files can be sent only once, so the runtime makes the call again.
            None => Err(Failed { error: Failure::Transient.because(refused.error.detail), ..refused }),
        }
    }

    async fn attempt(&self, mut request: Request, token: Option<&SecretString>) -> Result<Answer, Failed> {
        if self.download.is_none() {
            return self.api.judge(self.exchange(request, true, token).await?, token);
        }
        let (origin, timeout) = (request.url().origin(), request.timeout().copied());
        for _ in 0..=MAX_REDIRECTS {
            let url = request.url().clone();
            let answer = self.exchange(request, url.origin() == origin || is_on(&url, self.hosts), token).await?;
            if answer.status.is_success() {
                return Ok(answer);
            }
            let next = answer.header("location").filter(|_| answer.status.is_redirection());
            let next = next.and_then(|next| url.join(next).ok());
            let next = next.filter(|to| to.origin() == origin || is_on(to, self.hosts) || is_on(to, self.storage));
            let Some(next) = next else { return self.api.judge(answer, token) };
            request = Request::new(Method::GET, next);
            *request.timeout_mut() = timeout;
        }
        Err(Failure::Rejected.because("the download redirects too many times").into())
    }

    async fn exchange(
        &self,
        mut request: Request,
        is_trusted: bool,
        token: Option<&SecretString>,
    ) -> PlatformResult<Answer> {
        for (name, value) in &self.api.headers {
            request.headers_mut().entry(name).or_insert_with(|| value.clone());
        }
        // Some front ends answer 411 to a request of no stated length.
        if request.body().is_none() && [Method::POST, Method::PUT, Method::PATCH].contains(request.method()) {
            request.headers_mut().insert(CONTENT_LENGTH, 0.into());
        }
        if is_trusted && !self.is_anonymous {
            self.authorise(&mut request, token)?;
        }
        let mut response = self.api.client.execute(request).await.map_err(transport_error)?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let body = match self.download {
            // The status says enough, whatever becomes of the body.
            _ if !status.is_success() => read_capped(response, MAX_REFUSAL).await.unwrap_or_default(),
            Some(max_bytes) => read_capped(response, max_bytes).await?,
            None => read_capped(response, MAX_ANSWER).await.map_err(|error| Failure::Unknown.because(error.detail))?,
        };
        Ok(Answer { status, headers, body })
    }

    fn authorise(&self, request: &mut Request, token: Option<&SecretString>) -> PlatformResult<()> {
        let credentials = &self.api.credentials;
        for (name, value) in &credentials.headers {
            request.headers_mut().insert(name, value.clone());
        }
        if let Some((name, secret)) = &credentials.query {
            request.url_mut().query_pairs_mut().append_pair(name, secret.expose_secret());
        }
        if let Some(token) = token {
            let unfit = || Failure::Credentials.because("the token cannot be sent in a header");
            request.headers_mut().insert(AUTHORIZATION, sensitive("Bearer ", token).ok_or_else(unfit)?);
        }
        Ok(())
    }
}
