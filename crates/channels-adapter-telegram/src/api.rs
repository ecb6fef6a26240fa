//! One request to the Bot API.
//!
//! Payloads are teloxide's, but its `Bot` does not send them: that sleeps ten seconds on any 5xx, loses the status,
//! and prints the token in `Debug`.

use channels_adapter_kit::api::{self, Call, Url};
use channels_adapter_kit::http::CALL_TIMEOUT;
use channels_core::adapter::PlatformResult;
use channels_core::{Bytes, ConfigError, ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use teloxide_core::requests::Payload;

use crate::config::TOKEN;
use crate::failure;

pub(crate) struct Api {
    http: api::Api,
    /// The segment of each path that holds the token.
    bot: SecretString,
}

#[derive(Deserialize)]
struct Success<T> {
    result: T,
}

/// Makes a call, and decodes only as much of its result as `T` holds.
pub(crate) async fn finish<T: DeserializeOwned>(call: Call<'_>) -> PlatformResult<T> {
    Ok(call.read::<Success<T>>().await?.result)
}

impl Api {
    pub fn new(base: Url, token: &SecretString) -> Result<Self, ConfigError> {
        // A proxy's error may quote the path with its colon escaped.
        let key = token.expose_secret().rsplit(':').next().unwrap_or_default().into();
        let http = api::Api::new("Telegram", base)?.hiding(&key, TOKEN).errors(failure::reason);
        Ok(Self { http, bot: format!("bot{}", token.expose_secret()).into() })
    }

    pub async fn call<T: DeserializeOwned, P: Payload + Serialize>(&self, payload: &P) -> PlatformResult<T> {
        finish(self.post(P::NAME).json(payload).timeout(CALL_TIMEOUT + payload.timeout_hint().unwrap_or_default()))
            .await
    }

    pub fn post(&self, method: &str) -> Call<'_> {
        // teloxide spells names `SendMessage`. Telegram takes any case, but proxies may know only the documented one.
        let mut method = method.to_owned();
        if let Some(first) = method.get_mut(..1) {
            first.make_ascii_lowercase();
        }
        self.http.post(&[self.bot.expose_secret(), &method])
    }

    pub async fn file(&self, path: &str, max_bytes: u64) -> PlatformResult<Bytes> {
        let path: Vec<_> = ["file", self.bot.expose_secret()].into_iter().chain(path.split('/')).collect();
        Ok(self.http.get(&path).download(max_bytes).await?.body)
    }
}
