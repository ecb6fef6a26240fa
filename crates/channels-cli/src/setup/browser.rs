//! The way from the terminal to a platform's page and back, through a port on this machine.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::OnceLock;
use std::time::Duration;

use axum::Router;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use channels_adapter_kit::verify::same_secret;
use channels_agent::Result;
use channels_agent::setup::Visit;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use url::Url;

const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// How long the last page may take to reach the browser.
const LINGER: Duration = Duration::from_secs(1);
const STRANGER: (StatusCode, &str) = (StatusCode::FORBIDDEN, "This link is not the one that the terminal shows.");

type Arguments = HashMap<String, String>;

pub struct Loopback {
    port: u16,
    /// Bound when first needed and then kept, so that no other program gets the redirect.
    listener: OnceLock<TcpListener>,
}

impl Loopback {
    pub fn new(port: u16) -> Self {
        Self { port, listener: OnceLock::new() }
    }

    fn listener(&self) -> Result<&TcpListener> {
        if let Some(listener) = self.listener.get() {
            return Ok(listener);
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).map_err(|error| {
            format!("cannot wait for the browser on port {}: {error}; choose another with --callback-port", self.port)
        })?;
        listener.set_nonblocking(true)?;
        Ok(self.listener.get_or_init(|| listener))
    }

    fn url(&self, path: &str) -> Result<String> {
        Ok(format!("http://localhost:{}/{path}", self.listener()?.local_addr()?.port()))
    }

    pub fn redirect_url(&self) -> Result<String> {
        self.url("callback")
    }

    pub async fn browse(&self, visit: &Visit, invite: impl FnOnce(&str)) -> Result<Arguments> {
        let state = uuid::Uuid::new_v4().simple().to_string();
        let mut page = Url::parse(&visit.url)?;
        page.query_pairs_mut().append_pair("state", &state);
        let (arrive, mut arrival) = mpsc::unbounded_channel();
        let router = router(state.clone(), page, visit.clone(), arrive);
        let (stop, stopped) = oneshot::channel::<()>();
        let serving = axum::serve(tokio::net::TcpListener::from_std(self.listener()?.try_clone()?)?, router);
        let serving = tokio::spawn(serving.with_graceful_shutdown(async { drop(stopped.await) }).into_future());

        invite(&self.url(&format!("start?state={state}"))?);
        let arguments = timeout(PATIENCE, arrival.recv()).await;
        drop(stop);
        let _ = timeout(LINGER, serving).await;
        let arguments = arguments.ok().flatten().ok_or("the browser did not come back within 30 minutes")?;
        match arguments.get("error") {
            Some(error) => Err(format!("the platform answered {error}").into()),
            None => Ok(arguments),
        }
    }
}

fn router(state: String, page: Url, visit: Visit, arrive: mpsc::UnboundedSender<Arguments>) -> Router {
    let is_ours = move |arguments: &Arguments| arguments.get("state").is_some_and(|given| same_secret(&state, given));
    let start = {
        let is_ours = is_ours.clone();
        move |Query(arguments): Query<Arguments>| async move {
            if is_ours(&arguments) { departure(&page, &visit) } else { STRANGER.into_response() }
        }
    };
    let callback = move |Query(arguments): Query<Arguments>| async move {
        if is_ours(&arguments) && arrive.send(arguments).is_ok() {
            (StatusCode::OK, "You can close this page and go back to the terminal.")
        } else {
            STRANGER
        }
    };
    Router::new().route("/start", get(start)).route("/callback", get(callback))
}

fn departure(page: &Url, visit: &Visit) -> Response {
    if visit.form.is_empty() {
        return Redirect::to(page.as_str()).into_response();
    }
    let field = |(name, value): &(String, String)| {
        format!("<input type=\"hidden\" name=\"{}\" value=\"{}\">", escape(name), escape(value))
    };
    let (action, fields) = (escape(page.as_str()), visit.form.iter().map(field).collect::<String>());
    Html(format!(
        "<!doctype html><meta charset=\"utf-8\"><title>Channels</title><form method=\"post\" action=\"{action}\">\
         {fields}<button>Continue</button></form><script>document.forms[0].submit()</script>"
    ))
    .into_response()
}

/// For an attribute in double quotes.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;")
}
