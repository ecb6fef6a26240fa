//! One request to the REST API.
//!
//! Routes and bodies are serenity's, but its `Http` does not send them. With its limiter on, it retries without end
//! and ignores the base URL; with it off, a 429 loses its delay. Its errors and spans also hold URLs and bodies, and
//! with them interaction tokens and people's words.

use std::time::Duration;

use channels_adapter_kit::http::{self, CALL_TIMEOUT, read_capped, transport_error, without_effect};
use channels_core::adapter::{Failure, PlatformResult, RateScope};
use channels_core::{ConfigError, ExposeSecret};
use quick_cache::sync::Cache;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, USER_AGENT};
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serenity::http::{RatelimitingBucket, Route};
use tokio::time::Instant;

use crate::config::Settings;
use crate::failure::{self, Failed};

/// What every one of serenity's routes starts with.
pub(crate) const DISCORD_API: &str = "https://discord.com/api/v10";
/// Well above a page of a hundred of the largest messages.
const MAX_RESPONSE: u64 = 32 << 20;

pub(crate) struct Api {
    pub client: reqwest::Client,
    base: String,
    authorization: HeaderValue,
    /// When each bucket that Discord reported as empty fills again. Discord bans an address for too many 429s.
    spent: Cache<(Method, RatelimitingBucket), Instant>,
}

impl Api {
    pub fn new(settings: &Settings) -> Result<Self, ConfigError> {
        let mut authorization = HeaderValue::try_from(format!("Bot {}", settings.token.expose_secret()))
            .map_err(|_| ConfigError::at("bot_token", "cannot be sent in a header"))?;
        authorization.set_sensitive(true);
        let base = settings.api_url.as_str().trim_end_matches('/').to_owned();
        Ok(Self { client: http::client()?, base, authorization, spent: Cache::new(1024) })
    }

    /// Makes a call, and decodes only as much of the result as `T` holds. `fill` adds the body or the query.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        route: Route<'_>,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<T, Failed> {
        let path = route.path();
        let path = path.strip_prefix(DISCORD_API).ok_or_else(|| Failure::Rejected.because("not a REST route"))?;
        self.call_at(method, path, route, fill).await
    }

    /// For a path that serenity has no route for. It shares the budget of `route`.
    pub async fn call_at<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        route: Route<'_>,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<T, Failed> {
        let mut request = self.client.request(method.clone(), format!("{}{path}", self.base));
        request = request.header(USER_AGENT, serenity::constants::USER_AGENT).timeout(CALL_TIMEOUT);
        // An interaction's own token, in the path, is its credential and has its own budget.
        let is_interaction = matches!(route, Route::InteractionResponse { .. } | Route::WebhookFollowupMessages { .. });
        let bucket = (!is_interaction).then(|| (method.clone(), route.ratelimiting_bucket()));
        if let Some(bucket) = &bucket {
            request = request.header(AUTHORIZATION, self.authorization.clone());
            if let Some(wait) = self.spent.get(bucket).and_then(|until| until.checked_duration_since(Instant::now())) {
                let limited = Failure::RateLimited { wait, scope: RateScope::Room };
                return Err(limited.because("Discord's budget for this call is spent").into());
            }
        }
        let response = fill(request).send().await.map_err(transport_error)?;
        if let (Some(bucket), Some(until)) = (bucket, spent_until(response.headers())) {
            self.spent.insert(bucket, until);
        }
        let (status, wait) = (response.status(), http::retry_after(response.headers()));
        let body = read_capped(response, MAX_RESPONSE).await;
        if !status.is_success() {
            let body = serde_json::from_slice(&body.unwrap_or_default()).unwrap_or_default();
            return Err(failure::classify(status.as_u16(), &body, wait, failure::needs(&method, route)));
        }
        let body = body?;
        // The parser's own message can quote the body.
        let unreadable = |_| Failure::Unknown.because("Discord's answer is not the JSON that this call returns").into();
        serde_json::from_slice(if body.is_empty() { b"null" } else { &body }).map_err(unreadable)
    }

    /// A call with no body, whose answer holds nothing of use.
    pub async fn bare(&self, method: Method, route: Route<'_>) -> Result<(), Failed> {
        // Discord's front end answers 411 to a POST or PUT of no stated length.
        let empty = |request: RequestBuilder| request.header(reqwest::header::CONTENT_LENGTH, 0);
        self.call(method, route, empty).await.map(|serde::de::IgnoredAny| ())
    }

    pub async fn get(&self, route: Route<'_>, query: &[(&str, u64)]) -> PlatformResult<Value> {
        self.call(Method::GET, route, |request| request.query(query))
            .await
            .map_err(|failed| without_effect(failed.error))
    }
}

fn spent_until(headers: &HeaderMap) -> Option<Instant> {
    headers.get("x-ratelimit-remaining").filter(|remaining| *remaining == "0")?;
    let seconds = headers.get("x-ratelimit-reset-after")?.to_str().ok()?.parse().ok()?;
    Instant::now().checked_add(Duration::try_from_secs_f64(seconds).ok()?)
}
