//! A Meta app: its credentials, its webhook and its subscriptions.

use channels_adapter_kit::api::{Api, Errors, Url};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::verify::HmacSha256;
use channels_adapter_kit::webhook;
use channels_core::adapter::{Failure, PlatformResult, Received, Refusal, Request};
use channels_core::http::Method;
use channels_core::setup::Finding;
use channels_core::{ConfigError, Event, ExposeSecret, SecretString, Timestamp};
use serde_json::Value;

/// What an app is known by. Errors name the variables.
pub struct Credentials {
    /// The access token, and its variable.
    pub token: (SecretString, &'static str),
    /// The app's secret, and its variable.
    pub app_secret: (SecretString, &'static str),
    /// What Meta repeats when it tries the webhook.
    pub verify_token: SecretString,
}

/// Where an app sends the events of one kind of object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscription {
    /// The callback URL.
    pub url: String,
    /// The kinds of event.
    pub fields: Vec<String>,
}

/// One app, as a channel uses it.
pub struct App {
    /// The Graph API. Each call proves that the secret is known, which an app may demand, and which shows a wrong
    /// secret at start-up instead of at the first webhook.
    pub api: Api,
    credentials: Credentials,
    signatures: HmacSha256,
    /// What the app's events are about, such as `page`.
    object: &'static str,
}

impl App {
    /// The app with these credentials, on the Graph API at `url`.
    pub fn new(
        platform: &'static str,
        object: &'static str,
        url: Url,
        credentials: Credentials,
        errors: Errors,
    ) -> Result<Self, ConfigError> {
        let Credentials { token, app_secret, verify_token } = &credentials;
        let signatures = HmacSha256::new(app_secret.0.expose_secret());
        let proof = signatures.sign_hex(&[token.0.expose_secret().as_bytes()]).into();
        let api = Api::new(platform, url)?.errors(errors).bearer(&token.0, token.1)?;
        let api = api.secret_query("appsecret_proof", &proof, app_secret.1).hiding(verify_token, token.1);
        Ok(Self { api, credentials, signatures, object })
    }

    /// Answers the handshake, or verifies a delivery and has `decode` read each of its entries.
    pub fn receive(&self, request: &Request, decode: impl Fn(&Value, &mut Vec<Event>)) -> Result<Received, Refusal> {
        if request.path == "webhook" && request.method == Method::GET {
            return webhook::hub_challenge(&self.credentials.verify_token, request);
        }
        webhook::posted(request)?;
        webhook::hub_signature(&self.signatures, request)?;
        let (payload, mut events) = (webhook::json(&request.body)?, Vec::new());
        if payload.string("object") == self.object {
            payload.list("entry").iter().for_each(|entry| decode(entry, &mut events));
        }
        Ok(Received::events(events))
    }

    /// What Meta must be told to repeat when it tries a webhook.
    pub fn verify_token(&self) -> &str {
        self.credentials.verify_token.expose_secret()
    }

    /// The app's id, and the API as the app itself.
    async fn as_app(&self) -> PlatformResult<(String, Api)> {
        let Credentials { token, app_secret, verify_token } = &self.credentials;
        let app: Value = self.api.get(&["app"]).read().await?;
        let id = app.given("id").ok_or_else(|| Failure::Rejected.because("Meta did not say whose token this is"))?;
        let app_token = format!("{id}|{}", app_secret.0.expose_secret()).into();
        let api = self.api.beside(self.api.base().clone()).bearer(&app_token, app_secret.1);
        let api = api.map_err(|error| Failure::Credentials.because(error.to_string()))?;
        Ok((id.to_owned(), api.hiding(&token.0, token.1).hiding(verify_token, token.1)))
    }

    /// The app's id, and its subscription if it has an active one.
    pub async fn subscription(&self) -> PlatformResult<(String, Option<Subscription>)> {
        let (id, api) = self.as_app().await?;
        let all: Value = api.get(&[&id, "subscriptions"]).read().await?;
        let own = all.list("data").iter().find(|one| one["object"] == self.object && one["active"] != false);
        let subscription = own.map(|own| Subscription {
            url: own.string("callback_url").to_owned(),
            fields: own.list("fields").iter().map(|field| field.string("name").to_owned()).collect(),
        });
        Ok((id, subscription))
    }

    /// Has the app send these kinds of event to `url`. Meta tries it first.
    pub async fn subscribe(&self, url: &str, fields: &[&str]) -> PlatformResult<()> {
        let (id, api) = self.as_app().await?;
        let fields = fields.join(",");
        let form = [
            ("object", self.object),
            ("callback_url", url),
            ("fields", &fields),
            ("verify_token", self.verify_token()),
        ];
        api.post(&[&id, "subscriptions"]).form(&form).send().await?;
        Ok(())
    }

    /// Checks that the token has these permissions, and does not expire. `fix` says where a better one is made.
    pub async fn check_token(&self, permissions: &[&str], fix: &str) -> PlatformResult<Vec<Finding>> {
        let (_, api) = self.as_app().await?;
        let query = [("input_token", self.credentials.token.0.expose_secret())];
        let answer: Value = api.get(&["debug_token"]).query(&query).read().await?;
        let is_missing = |name: &&&str| !answer["data"].list("scopes").iter().any(|held| held == **name);
        let lacks = |name| Finding::broken(format!("the token lacks the permission `{name}`"), fix);
        let mut findings: Vec<_> = permissions.iter().filter(is_missing).map(lacks).collect();
        findings.push(match answer["data"]["expires_at"].as_u64().filter(|at| *at > 0) {
            Some(at) => {
                let hours = at.saturating_sub(Timestamp::now().0 / 1000) / 3600;
                Finding::warning(format!("the token expires in {hours} hours"), fix)
            }
            None => Finding::fine("the token does not expire"),
        });
        Ok(findings)
    }
}
