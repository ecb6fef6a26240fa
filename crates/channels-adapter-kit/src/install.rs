//! The browser's side of an install by OAuth: a link at `install`, and the way back at `oauth/callback`.

use std::time::Duration;

use bytes::Bytes;
use channels_core::adapter::{AdapterCx, Body, PlatformError, Received, Refusal, Request};
use channels_core::http::header::{CACHE_CONTROL, COOKIE, LOCATION, SET_COOKIE};
use channels_core::http::{Method, Response, StatusCode};
use url::Url;

use crate::seal::random_token;
use crate::verify::same_secret;
use crate::webhook::query;

const STATE_COOKIE: &str = "channels_install_state=";
const STATE_TTL: Duration = Duration::from_secs(600);
const UNUSED: Bytes = Bytes::from_static(b"unused");

/// Where the browser comes back to, if the server has a public URL. The `Host` header is never trusted for this.
pub fn redirect_uri(cx: &AdapterCx) -> Option<String> {
    cx.public_url().map(|url| format!("{url}{}/oauth/callback", cx.prefix()))
}

fn state_key(state: &str) -> String {
    format!("oauth-state:{state}")
}

fn only_get(request: &Request) -> Result<(), Refusal> {
    if request.method == Method::GET { Ok(()) } else { Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "use GET")) }
}

/// Sends the browser to `page`, with the `redirect_uri` and a `state` that only this browser can bring back.
pub async fn begin(cx: &AdapterCx, request: &Request, mut page: Url) -> Result<Received, Refusal> {
    only_get(request)?;
    let state = random_token().map_err(failed)?;
    cx.set(&state_key(&state), Some(UNUSED), Some(STATE_TTL)).await?;
    page.query_pairs_mut().append_pair("state", &state).extend_pairs(redirect_uri(cx).map(|uri| ("redirect_uri", uri)));
    let secure = if cx.public_url().is_some_and(|url| url.starts_with("https:")) { "; Secure" } else { "" };
    // With no `Path`, the cookie covers this channel's routes wherever the router is nested.
    let cookie = format!("{STATE_COOKIE}{state}; Max-Age={}; HttpOnly; SameSite=Lax{secure}", STATE_TTL.as_secs());
    let response = Response::builder()
        .status(StatusCode::FOUND)
        .header(LOCATION, page.as_str())
        .header(SET_COOKIE, cookie)
        .header(CACHE_CONTROL, "no-store")
        .body(Body::Full(Bytes::new()))
        .map_err(|_| Refusal::unavailable("cannot write the redirect"))?;
    Ok(Received { events: Vec::new(), response })
}

/// The code that the browser brought back. Its state works once.
pub async fn code(cx: &AdapterCx, request: &Request) -> Result<String, Refusal> {
    only_get(request)?;
    let state = query(request, "state").unwrap_or_default();
    let cookies = request.headers.get_all(COOKIE).into_iter().filter_map(|header| header.to_str().ok());
    let mut held = cookies.flat_map(|line| line.split(';')).filter_map(|one| one.trim().strip_prefix(STATE_COOKIE));
    if !held.any(|held| same_secret(held, &state)) || !cx.swap(&state_key(&state), Some(UNUSED), None, None).await? {
        return Err(Refusal::unverified(
            "This link has expired, was used, or was opened in another browser. Start again from the install link.",
        ));
    }
    query(request, "code").ok_or_else(|| Refusal::malformed("The install was cancelled."))
}

/// What the browser shows once the grant is stored.
pub fn done() -> Received {
    Received::reply("text/plain; charset=utf-8", "The app is installed. You can close this page.")
}

/// What it shows otherwise. The reason goes only to the log.
pub fn failed(error: PlatformError) -> Refusal {
    tracing::warn!(%error, "an install failed");
    let status = if error.failure.may_pass() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::BAD_REQUEST };
    Refusal::new(status, "The app was not installed. Start again from the install link; the server's log says why.")
}
