//! The fake's HTTP side: decoding requests, and faults.

use axum::body::Body;
use axum::extract::State as Extract;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use channels_core::Bytes;
use channels_core::http::StatusCode;
use channels_core::http::header::{AUTHORIZATION, CONTENT_TYPE, LOCATION, RETRY_AFTER};
use channels_core::http::request::Parts;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{Call, Fault, Shared, State, merge};

/// [`super::CLIENT_ID`] and [`super::CLIENT_SECRET`], as HTTP Basic authentication.
const CLIENT_AUTHORIZATION: &str = "Basic MS4yOmZha2UtY2xpZW50LXNlY3JldA==";
/// Slack ignores a JSON body for these.
const NO_JSON: [&str; 6] = [
    "conversations.history",
    "conversations.replies",
    "files.getUploadURLExternal",
    "files.info",
    "oauth.v2.access",
    "users.info",
];
/// The arguments that a form carries as JSON text.
const JSON_IN_FORMS: [&str; 3] = ["blocks", "chunks", "metadata"];

pub(super) async fn serve(listener: TcpListener, state: Shared) {
    let router = Router::new().fallback(handle).layer(axum::extract::DefaultBodyLimit::disable());
    let _ = axum::serve(listener, router.with_state(state)).await;
}

fn refusal(error: &str) -> Json<Value> {
    Json(json!({ "ok": false, "error": error }))
}

async fn handle(Extract(state): Extract<Shared>, request: Parts, body: Bytes) -> Response {
    let at = std::time::Instant::now();
    let header = |name| request.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (area, name) = request.uri.path().trim_start_matches('/').split_once('/').unwrap_or_default();
    let method = if area == "api" { name } else { area };
    let mut args: Value = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes()).collect();
    if header(CONTENT_TYPE).starts_with("application/json") && !NO_JSON.contains(&method) {
        merge(&mut args, serde_json::from_slice(&body).unwrap_or_default());
    } else if header(CONTENT_TYPE).starts_with("application/x-www-form-urlencoded") {
        merge(&mut args, form_urlencoded::parse(&body).collect());
        for name in JSON_IN_FORMS {
            if let Some(value) = args[name].as_str().and_then(|text| serde_json::from_str(text).ok()) {
                args[name] = value;
            }
        }
    }
    let token = header(AUTHORIZATION).strip_prefix("Bearer ").unwrap_or_default();
    let call = Call { method: method.to_owned(), token: token.to_owned(), args, at };
    let fault = {
        let mut state = state.lock();
        state.calls.push(call.clone());
        state.faults.get_mut(method).and_then(|faults| faults.pop_front())
    };
    let perform = || match area {
        "api" if method == "oauth.v2.access" && header(AUTHORIZATION) != CLIENT_AUTHORIZATION => {
            refusal("bad_client_secret").into_response()
        }
        "api" if method == "auth.test" => {
            let mut state = state.lock();
            (state.scopes_header(), Json(state.answer(&call))).into_response()
        }
        "api" => {
            ([(CONTENT_TYPE, "application/json; charset=utf-8")], Json(state.lock().answer(&call))).into_response()
        }
        "download" => state.lock().download(name, token),
        "upload" => state.lock().upload(name, body),
        "response_url" => "ok".into_response(),
        "" => page(StatusCode::OK, "Sign in"),
        _ => StatusCode::NOT_FOUND.into_response(),
    };
    match fault.unwrap_or(Fault::None) {
        Fault::None => perform(),
        Fault::RateLimited(seconds) => {
            (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, seconds)], refusal("ratelimited")).into_response()
        }
        Fault::Status(status) => page(StatusCode::from_u16(status).unwrap_or_default(), "Something went wrong"),
        Fault::Error(error) => refusal(error).into_response(),
        Fault::ResetAfterEffect => {
            perform();
            let reset = std::io::Error::from(std::io::ErrorKind::ConnectionReset);
            Body::from_stream(futures_util::stream::iter([Err::<Bytes, _>(reset)])).into_response()
        }
        Fault::HangAfterEffect => {
            perform();
            std::future::pending().await
        }
        Fault::Redirect(url) => (StatusCode::FOUND, [(LOCATION, url)]).into_response(),
        Fault::Hang => std::future::pending().await,
    }
}

fn page(status: StatusCode, text: &str) -> Response {
    (status, [(CONTENT_TYPE, "text/html; charset=utf-8")], format!("<html>{text}</html>")).into_response()
}

impl State {
    fn download(&self, id: &str, token: &str) -> Response {
        if !self.tokens.contains(token) || self.missing_scopes.contains("files:read") {
            return page(StatusCode::OK, "Sign in");
        }
        match self.files.get(id) {
            Some((_, bytes)) => bytes.clone().into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        }
    }

    fn upload(&mut self, id: &str, body: Bytes) -> Response {
        match self.files.get_mut(id).filter(|(file, _)| file["size"] == body.len()) {
            Some((_, bytes)) => {
                *bytes = body;
                "OK".into_response()
            }
            None => StatusCode::BAD_REQUEST.into_response(),
        }
    }
}
