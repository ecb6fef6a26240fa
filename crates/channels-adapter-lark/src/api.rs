//! The Open API, and the app's credentials.

use std::sync::Arc;
use std::time::Duration;

use channels_adapter_kit::api::{self, Call, Failed, Method, Url};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::token::{Grant, Token};
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::{ConfigError, ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::config::{APP_ID, APP_SECRET, DOMAIN};
use crate::failure;

pub(crate) struct Api {
    /// With the tenant's token.
    http: api::Api,
    pub app: Arc<App>,
}

/// The calls that take the app's secret itself.
pub(crate) struct App {
    pub id: String,
    secret: SecretString,
    http: api::Api,
}

#[derive(Deserialize)]
struct Envelope<T> {
    data: T,
}

/// Makes a call, and decodes as much of its `data` as `T` holds.
pub(crate) async fn data<T: DeserializeOwned>(call: Call<'_>) -> Result<T, Failed> {
    Ok(call.read::<Envelope<T>>().await?.data)
}

impl Api {
    pub fn new(origin: Url, id: String, secret: SecretString) -> Result<Self, ConfigError> {
        let http = api::Api::new("Lark", origin)?.errors(failure::reason);
        let app = Arc::new(App { id, http: http.clone().hiding(&secret, APP_SECRET), secret });
        let granting = app.clone();
        let token = Token::new(move || granting.clone().grant());
        Ok(Self { http: http.tokens(token), app })
    }

    /// A call to one of the API's versioned services, such as `im/v1`.
    pub fn call(&self, method: Method, service: &'static str, path: &[&str]) -> Call<'_> {
        let path: Vec<_> = ["open-apis"].into_iter().chain(service.split('/')).chain(path.iter().copied()).collect();
        self.http.call(method, &path)
    }

    pub fn im(&self, method: Method, path: &[&str]) -> Call<'_> {
        self.call(method, "im/v1", path)
    }

    /// The app's page in the developer console.
    pub fn console(&self) -> String {
        format!("{}/app/{}", self.http.base().origin().ascii_serialization(), self.app.id)
    }
}

impl App {
    async fn grant(self: Arc<Self>) -> PlatformResult<Grant> {
        let call = self.http.post(&["open-apis", "auth", "v3", "tenant_access_token", "internal"]);
        let call = call.json(&json!({ "app_id": self.id, "app_secret": self.secret.expose_secret() }));
        let granted: Value = call.without_effect().read().await.map_err(|Failed { error, .. }| {
            if error.failure.may_pass() {
                return error;
            }
            Failure::Credentials.because(format!("{error}. Check {APP_ID}, {APP_SECRET} and {DOMAIN}"))
        })?;
        let token = granted.given("tenant_access_token");
        let token = token.ok_or_else(|| Failure::Rejected.because("the API granted no token: check api_url"))?;
        Ok(Grant::new(token, granted["expire"].as_u64().map(Duration::from_secs)))
    }

    /// Where to open a long connection, and how to keep it.
    pub async fn endpoint(&self) -> PlatformResult<Value> {
        let call = self.http.post(&["callback", "ws", "endpoint"]).without_effect();
        Ok(data(call.json(&json!({ "AppID": self.id, "AppSecret": self.secret.expose_secret() }))).await?)
    }
}
