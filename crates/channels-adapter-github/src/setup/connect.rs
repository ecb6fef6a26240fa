//! `channels connect`: a new App from a manifest, or the credentials of one that exists.

use channels_adapter_kit::http::{self, CALL_TIMEOUT, transport_error};
use channels_adapter_kit::json::Fields;
use channels_core::http::header::{ACCEPT, CONTENT_LENGTH, USER_AGENT};
use channels_core::setup::{Question, Session, Step, Visit};
use channels_core::{ConfigError, Result};
use serde_json::{Value, json};
use url::Url;

use super::{NEEDS, events};
use crate::GitHubConfig;
use crate::failure::refused;

const APP_ID: &str = "GITHUB_APP_ID";
const KEY: &str = "GITHUB_PRIVATE_KEY";
const SECRET: &str = "GITHUB_WEBHOOK_SECRET";

/// The API can move a webhook but not turn one on, so it starts active at a name that never resolves.
pub(super) const NO_WEBHOOK_YET: &str = "https://example.invalid/webhook";
const MAX_NAME: usize = 34;

pub(crate) const CONNECT: &[Step] = &[
    Step::Run(|session| Box::pin(gather(session))),
    Step::PasteWebhook(
        "In the repository's settings, add a webhook with the secret in GITHUB_WEBHOOK_SECRET, and set its URL",
    ),
];

async fn gather(session: &mut Session) -> Result<()> {
    if session.env().get(APP_ID).is_none() {
        session.person().tell("The bot is a GitHub App. To create one, leave the next answer empty.");
    }
    session.ask_variable(Question::new(APP_ID, "The App ID of an App that you have").optional()).await?;
    if session.env().get(APP_ID).is_none() {
        return create(session).await;
    }
    session.ask_variable(Question::new(KEY, "The path of its private key, a .pem file").secret()).await?;
    if let Some(path) = session.env().get(KEY).filter(|answer| answer.ends_with(".pem")) {
        let key = std::fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}"))?;
        session.set(KEY, key.replace('\r', ""));
    }
    session.ask_variable(Question::new(SECRET, "Its webhook secret").secret()).await
}

async fn create(session: &mut Session) -> Result<()> {
    let api = session.config::<GitHubConfig>()?.api_url(&session.env())?;
    let owner = Question::new("GITHUB_ORGANIZATION", "The organisation that owns it (Enter for your own account)");
    let owner = session.person().ask(&owner.optional()).await?;
    let site = site(&api)?;
    let page = match &*owner {
        "" => under(&site, ["settings", "apps", "new"]),
        owner => under(&site, ["organizations", owner, "settings", "apps", "new"]),
    };
    let manifest = json!({
        "name": session.user_name().chars().take(MAX_NAME).collect::<String>(),
        "url": site,
        "redirect_url": session.person().redirect_url().await?,
        "hook_attributes": { "url": session.webhook_url().as_deref().unwrap_or(NO_WEBHOOK_YET) },
        "public": false,
        "default_permissions": NEEDS.iter().map(|(name, _)| (*name, "write")).chain([("metadata", "read")]).collect::<Value>(),
        "default_events": events(),
    });
    let task = "Give the App a name that nobody has, which is what people will mention, and choose Create GitHub App.";
    let visit = Visit { task: task.into(), url: page.into(), form: vec![("manifest".into(), manifest.to_string())] };
    let query = session.person().browse(&visit).await?;
    let app = convert(&api, query.get("code").ok_or("GitHub sent the browser back with no code")?).await?;

    session.set(APP_ID, app["id"].to_string());
    session.set(KEY, app.string("pem").replace('\r', ""));
    session.set(SECRET, app.string("webhook_secret"));
    // With none from GitHub, ours is set along with the webhook.
    session.generate(SECRET);
    // GitHub shows the key only this once.
    session.save()
}

async fn convert(api: &Url, code: &str) -> Result<Value> {
    let request = http::client()?.post(under(api, ["app-manifests", code, "conversions"])).timeout(CALL_TIMEOUT);
    let request = request.header(ACCEPT, "application/vnd.github+json").header(USER_AGENT, "channels");
    let response = request.header(CONTENT_LENGTH, 0).send().await.map_err(transport_error)?;
    let (status, headers) = (response.status(), response.headers().clone());
    let app: Value = response.json().await.unwrap_or_default();
    if app.given("pem").is_some() {
        return Ok(app);
    }
    let why = refused(status.as_u16(), &headers, &app);
    Err(format!(
        "the App was created, but its key was not handed over ({why}). Generate one in its settings, and run this again"
    )
    .into())
}

/// `api.github.com` is the API of `github.com`, and `HOST/api/v3` that of `HOST`.
fn site(api: &Url) -> Result<Url, ConfigError> {
    let host = api.authority().strip_prefix("api.").filter(|_| api.path() == "/").unwrap_or(api.authority());
    Url::parse(&format!("{}://{host}", api.scheme())).map_err(|error| ConfigError::at("api_url", error.to_string()))
}

fn under<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}
