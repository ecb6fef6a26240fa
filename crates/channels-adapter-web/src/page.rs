//! The built-in chat: as a page, and as a panel in other sites' pages. Its files hold nothing private, so they are
//! served to anyone.

use channels_core::ConfigError;
use channels_core::adapter::Response;
use http::{HeaderValue, header};
use url::Url;

use crate::response;

pub(crate) const PATH: &str = "chat";
const PANEL_PATH: &str = "embed";
pub(crate) const SCRIPT_PATH: &str = "embed.js";

const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const INDEX: &str = include_str!("../page/index.html");

macro_rules! files {
    ($($type:tt: $($name:literal),+;)+) => {
        &[$($((concat!("chat/", $name), $type, include_str!(concat!("../page/", $name))),)+)+]
    };
}

const FILES: &[(&str, &str, &str)] = files! {
    "image/svg+xml": "icon.svg";
    "text/css; charset=utf-8": "theme.css", "layout.css", "messages.css", "panel.css";
    SCRIPT: "api.js", "app.js", "card.js", "code.js", "composer.js", "conversation.js", "dom.js", "inline.js",
        "launcher.js", "main.js", "markdown.js", "pane.js", "panel.js", "parts.js", "theme.js", "thread.js";
};

/// Only the page's own files run or load, and no string can become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src 'self' blob:; base-uri 'none'; form-action 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Which forms of the chat are served.
#[derive(Debug)]
pub(crate) struct Pages {
    pub page: bool,
    /// The origins whose pages may hold the panel.
    pub origins: Vec<String>,
}

impl Pages {
    pub fn file(&self, path: &str) -> Option<Response> {
        let embeds = !self.origins.is_empty();
        match path {
            PATH if self.page => confined(response::full(HTML, INDEX), "'none'"),
            PANEL_PATH if embeds => confined(response::full(HTML, INDEX), &self.origins.join(" ")),
            SCRIPT_PATH if embeds => Some(self.script()),
            _ if self.page || embeds => {
                let (_, content_type, text) = FILES.iter().find(|(name, ..)| *name == path)?;
                confined(response::full(content_type, *text), "'none'")
            }
            _ => None,
        }
    }

    /// Every view of a host's page loads this, so it may be cached.
    fn script(&self) -> Response {
        let (launcher, origins) = (include_str!("../page/launcher.js"), serde_json::json!(self.origins));
        let script = format!("(() => {{\n{launcher}\nlaunch(document.currentScript, {origins});\n}})();\n");
        response::with(response::full(SCRIPT, script), &[("cache-control", "max-age=600")])
    }
}

fn confined(response: Response, ancestors: &str) -> Option<Response> {
    let mut response = response::with(response, &[("referrer-policy", "no-referrer")]);
    let policy = HeaderValue::try_from(format!("{POLICY}; frame-ancestors {ancestors}")).ok()?;
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy);
    Some(response)
}

/// An origin as browsers write it. It goes into a policy, where other characters mean something.
pub(crate) fn origin(text: &str) -> Result<String, ConfigError> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ":/.-".contains(c);
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.path() == "/");
    url.map(|url| url.origin().ascii_serialization()).filter(|origin| origin.chars().all(is_plain)).ok_or_else(|| {
        let why = format!("{text:?} is not an origin such as \"https://example.com\": it has no path and no wildcard");
        ConfigError::at("embed", why)
    })
}
