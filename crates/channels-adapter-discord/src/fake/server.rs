//! The fake's HTTP side: credentials, faults, forms and the file host.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::response::{IntoResponse, Json, Response};
use channels_core::Bytes;
use channels_core::http::{HeaderMap, Method, StatusCode, Uri};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::TcpListener;

use super::rest::refuse;
use super::world::World;
use super::{Call, Fault, INTERACTION_TOKEN, TOKEN};

pub(super) async fn serve(listener: TcpListener, world: Arc<Mutex<World>>) {
    let router = Router::new().fallback(handle).layer(DefaultBodyLimit::max(25 << 20)).with_state(world);
    let _ = axum::serve(listener, router).await;
}

fn find(bytes: &[u8], needle: &str) -> Option<usize> {
    bytes.windows(needle.len()).position(|window| window == needle.as_bytes())
}

/// The content of a form's part.
fn part(form: &Bytes, boundary: &str, name: &str) -> Option<Bytes> {
    let rest = form.slice(find(form, &format!("; name=\"{name}\""))?..);
    let rest = rest.slice(find(&rest, "\r\n\r\n")? + 4..);
    Some(rest.slice(..find(&rest, &format!("\r\n--{boundary}"))?))
}

fn download(world: &World, uri: &Uri, headers: &HeaderMap) -> Response {
    let is_signed = uri.query() == Some(&format!("hm={}", world.link_version));
    match uri.path().strip_prefix("/attachments/").and_then(|id| world.files.get(id)) {
        // Discord would ignore it. Here it is a leak that a test should notice.
        _ if headers.contains_key("authorization") => StatusCode::BAD_REQUEST.into_response(),
        Some(bytes) if is_signed => bytes.clone().into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn handle(
    State(world): State<Arc<Mutex<World>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    bytes: Bytes,
) -> Response {
    let mut world = world.lock();
    let Some(path) = uri.path().strip_prefix("/api/v10") else { return download(&world, &uri, &headers) };
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (json, file) = match header("content-type").split_once("boundary=") {
        Some((_, boundary)) => (part(&bytes, boundary, "payload_json"), part(&bytes, boundary, "files[0]")),
        None => ((header("content-type") == "application/json").then_some(bytes), None),
    };
    let is_id = |word: &str| word.starts_with(|c: char| c.is_ascii_digit() || c == '%') || word.contains(['%', '-']);
    let shape: Vec<_> = path.split('/').map(|word| if is_id(word) { "*" } else { word }).collect();
    let mut call = Call {
        route: format!("{method} {}", shape.join("/")),
        path: path.to_owned(),
        query: url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned().collect(),
        body: json.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default(),
        status: 0,
    };
    let fault = world.faults.iter().position(|(route, _)| *route == call.route).map(|at| world.faults.remove(at).1);
    let answer = match &fault {
        _ if !header("user-agent").starts_with("DiscordBot (") => refuse(403, 40333),
        _ if header("authorization") != format!("Bot {TOKEN}") && !path.contains(INTERACTION_TOKEN) => refuse(401, 0),
        Some(Fault::Answer(status, body)) => Err((*status, body.clone())),
        _ => world.answer(&call, file),
    };
    let (status, body) = answer.map_or_else(|refusal| refusal, |body| (if body.is_null() { 204 } else { 200 }, body));
    call.status = status;
    world.calls.push(call);
    let status = StatusCode::from_u16(status).unwrap_or_default();
    let mut response = if body == Value::Null { status.into_response() } else { (status, Json(body)).into_response() };
    match fault {
        Some(Fault::LostResponse) => {
            let broken = futures_util::stream::iter([Err::<Bytes, _>(std::io::Error::other("reset"))]);
            response = Body::from_stream(broken).into_response();
        }
        Some(Fault::NoResponse) => {
            response = Body::from_stream(futures_util::stream::pending::<std::io::Result<Bytes>>()).into_response();
        }
        Some(Fault::LastInBucket(seconds)) => {
            let limits = [("x-ratelimit-remaining", "0".to_owned()), ("x-ratelimit-reset-after", seconds.to_string())];
            response = (limits, response).into_response();
        }
        _ => {}
    }
    response
}
