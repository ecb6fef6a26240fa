//! The App's own settings: its manifest, its installations and its webhook.

use axum::response::Response;
use serde_json::{Map, Value, json};

use super::server::{refuse, reply};
use super::{APP_ID, INSTALLATIONS, SLUG, WEBHOOK_SECRET, World, private_key};

const CODE: &str = "fake-manifest-code";
/// The permission that each event needs.
const EVENTS: [(&str, &str); 7] = [
    ("issues", "issues"),
    ("issue_comment", "issues"),
    ("pull_request", "pull_requests"),
    ("pull_request_review", "pull_requests"),
    ("pull_request_review_comment", "pull_requests"),
    ("discussion", "discussions"),
    ("discussion_comment", "discussions"),
];

/// The App as its settings pages show it.
#[derive(Debug)]
#[non_exhaustive]
pub struct App {
    /// The events that it is subscribed to.
    pub events: Vec<String>,
    /// Its webhook's `url`, `secret` and `content_type`.
    pub hook: Value,
    /// Whether it is installed anywhere.
    pub is_installed: bool,
    /// The permissions that it asks for and its installations have not accepted.
    pub unaccepted: Vec<&'static str>,
    has_code: bool,
}

impl Default for App {
    fn default() -> Self {
        Self {
            events: EVENTS.map(|(event, _)| event.to_owned()).into(),
            hook: json!({ "url": "", "secret": WEBHOOK_SECRET, "content_type": "form" }),
            is_installed: true,
            unaccepted: Vec::new(),
            has_code: false,
        }
    }
}

impl World {
    /// A person confirms a manifest on GitHub's page. Gives the code that their browser is sent back with.
    pub fn create_app(&mut self, manifest: &Value) -> Result<&'static str, &'static str> {
        let (permissions, hook) = (&manifest["default_permissions"], &manifest["hook_attributes"]["url"]);
        let events: Vec<String> = serde_json::from_value(manifest["default_events"].clone()).unwrap_or_default();
        let is_covered =
            |event: &String| EVENTS.iter().any(|(name, needs)| name == event && permissions[needs].is_string());
        if !manifest["url"].is_string() || !manifest["redirect_url"].is_string() || !hook.is_string() {
            return Err("a URL wasn't supplied");
        }
        if !events.iter().all(is_covered) {
            return Err("default events are not supported by permissions");
        }
        self.withheld = EVENTS.iter().map(|(_, name)| *name).filter(|name| permissions[name] != "write").collect();
        self.app = App { events, is_installed: false, has_code: true, ..App::default() };
        self.app.hook["url"] = hook.clone();
        Ok(CODE)
    }

    pub(super) fn convert_manifest(&mut self, code: &str) -> Response {
        if code != CODE || !std::mem::take(&mut self.app.has_code) {
            return refuse(404, "Not Found");
        }
        reply(201, json!({ "id": APP_ID, "slug": SLUG, "pem": private_key(), "webhook_secret": WEBHOOK_SECRET }))
    }

    fn permissions(&self, without: &[&str]) -> Map<String, Value> {
        let held =
            EVENTS.iter().map(|(_, name)| name).filter(|name| !self.withheld.contains(name) && !without.contains(name));
        held.map(|name| ((*name).to_owned(), json!("write"))).collect()
    }

    /// A request under `/app` that the App has signed.
    pub(super) fn as_app(&mut self, method: &str, path: &[&str], body: &Value) -> Response {
        let owner = json!({ "id": 1, "login": "acme" });
        match (method, path) {
            ("GET", []) => reply(
                200,
                json!({
                    "id": APP_ID, "slug": SLUG, "owner": owner, "html_url": format!("{}/apps/{SLUG}", self.origin),
                    "permissions": self.permissions(&[]), "events": self.app.events,
                }),
            ),
            ("GET", ["installations"]) => {
                let (id, permissions) = (INSTALLATIONS[0], self.permissions(&self.app.unaccepted));
                let page = format!("{}/settings/installations/{id}", self.origin);
                let installation = json!({ "id": id, "account": owner, "html_url": page, "permissions": permissions });
                reply(200, self.app.is_installed.then_some(installation).into_iter().collect())
            }
            ("GET" | "PATCH", ["hook", "config"]) => {
                body.as_object().into_iter().flatten().for_each(|(key, value)| self.app.hook[key] = value.clone());
                let hook = &self.app.hook;
                reply(200, json!({ "url": hook["url"], "content_type": hook["content_type"], "secret": "********" }))
            }
            _ => refuse(404, "Not Found"),
        }
    }
}
