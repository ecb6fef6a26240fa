//! One request to the REST API.
//!
//! Routes and bodies are serenity's, but its `Http` does not send them. With its limiter on, it retries without end
//! and ignores the base URL; with it off, a 429 loses its delay. Its errors and spans also hold URLs and bodies, and
//! with them interaction tokens and people's words.

use std::time::Duration;

use channels_adapter_kit::api::{self, Answer, Call, Failed, Method};
use channels_adapter_kit::http::without_effect;
use channels_core::ConfigError;
use channels_core::adapter::{Failure, PlatformResult, RateScope};
use quick_cache::sync::Cache;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serenity::http::{RatelimitingBucket, Route};
use tokio::time::Instant;

use crate::config::{Settings, TOKEN};
use crate::failure;

/// What every one of serenity's routes starts with.
pub(crate) const DISCORD_API: &str = "https://discord.com/api/v10";

pub(crate) struct Api {
    pub http: api::Api,
    /// When each bucket that Discord reported as empty fills again. Discord bans an address for too many 429s.
    spent: Cache<(Method, RatelimitingBucket), Instant>,
}

impl Api {
    pub fn new(settings: &Settings) -> Result<Self, ConfigError> {
        let http = api::Api::new("Discord", settings.api_url.clone())?
            .secret_header("authorization", "Bot ", &settings.token, TOKEN)?
            .header("user-agent", serenity::constants::USER_AGENT)?
            .errors(failure::reason);
        Ok(Self { http, spent: Cache::new(1024) })
    }

    /// Makes a call, and decodes only as much of the result as `T` holds. `fill` adds the body or the query.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        route: Route<'_>,
        fill: impl FnOnce(Call<'_>) -> Call<'_>,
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
        fill: impl FnOnce(Call<'_>) -> Call<'_>,
    ) -> Result<T, Failed> {
        let url = [self.http.base().as_str().trim_end_matches('/'), path].concat();
        let call = fill(self.http.call_at(method.clone(), &url, &[], &[]));
        // An interaction's own token, in the path, is its credential and has its own budget.
        if matches!(route, Route::InteractionResponse { .. } | Route::WebhookFollowupMessages { .. }) {
            return call.anonymous().read().await;
        }
        let bucket = (method.clone(), route.ratelimiting_bucket());
        if let Some(wait) = self.spent.get(&bucket).and_then(|until| until.checked_duration_since(Instant::now())) {
            let limited = Failure::RateLimited { wait, scope: RateScope::Room };
            return Err(limited.because("Discord's budget for this call is spent").into());
        }
        let answer = call.send().await.map_err(|failed| failure::with_permissions(failed, &method, route))?;
        if let Some(until) = spent_until(&answer) {
            self.spent.insert(bucket, until);
        }
        Ok(answer.json()?)
    }

    /// A call with no body, whose answer holds nothing of use.
    pub async fn bare(&self, method: Method, route: Route<'_>) -> Result<(), Failed> {
        self.call(method, route, |call| call).await.map(|IgnoredAny| ())
    }

    pub async fn get(&self, route: Route<'_>, query: &[(&str, u64)]) -> PlatformResult<Value> {
        self.call(Method::GET, route, |call| call.query(query)).await.map_err(|failed| without_effect(failed.error))
    }
}

fn spent_until(answer: &Answer) -> Option<Instant> {
    answer.header("x-ratelimit-remaining").filter(|remaining| *remaining == "0")?;
    let seconds = answer.header("x-ratelimit-reset-after")?.parse().ok()?;
    Instant::now().checked_add(Duration::try_from_secs_f64(seconds).ok()?)
}
