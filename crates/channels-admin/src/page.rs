//! The console's files. They hold no data, so they are served to anyone.

use axum::Router;
use axum::extract::RawPathParams;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;

use crate::Console;

macro_rules! embed {
    ($($name:literal)+) => { &[$(($name, include_str!(concat!("../page/", $name)))),+] };
}

type Files = &'static [(&'static str, &'static str)];

const SCRIPTS: Files = embed! {
    "api.js" "app.js" "dom.js" "format.js" "icons.js" "keys.js" "pages.js" "theme.js" "words.js"
    "pages/approvals.js" "pages/conversations.js" "pages/messages.js" "pages/overview.js" "pages/parked.js"
    "pages/duties.js" "pages/events.js" "pages/installs.js" "pages/people.js" "pages/playground.js"
    "parts/approval.js" "parts/chart.js" "parts/controls.js" "parts/conversation.js" "parts/fate.js"
    "parts/feedback.js" "parts/lines.js" "parts/list.js" "parts/takeover.js"
};
const STYLES: Files = embed! {
    "styles/base.css" "styles/controls.css" "styles/conversation.css" "styles/lists.css" "styles/overview.css"
    "styles/shell.css"
};
const KINDS: &[(&str, Files)] = &[
    ("text/javascript; charset=utf-8", SCRIPTS),
    ("text/css; charset=utf-8", STYLES),
    ("image/svg+xml", embed!("icon.svg")),
];

/// Every address in the page is relative, so it works under any prefix.
pub fn router() -> Router {
    let path = Console::PATH;
    Router::new()
        .route(path, get(async || Html(include_str!("../page/index.html"))))
        .route(&format!("{path}/"), get(async move || Redirect::temporary(&format!("..{path}"))))
        .route(&format!("{path}/{{*file}}"), get(file))
}

async fn file(parameters: RawPathParams) -> Response {
    let wanted = parameters.iter().last().map(|(_, name)| name);
    let found = KINDS.iter().find_map(|(kind, files)| {
        files.iter().find(|(name, _)| Some(*name) == wanted).map(|(_, text)| ([(header::CONTENT_TYPE, *kind)], *text))
    });
    found.ok_or(StatusCode::NOT_FOUND).into_response()
}
