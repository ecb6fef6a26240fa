//! The installs' routes, which are those of any channel.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::handler::Handler;
use axum::response::Response;
use axum::routing::any;
use channels_core::BoxFuture;
use channels_core::adapter::Refusal;
use tower_http::cors::CorsLayer;

use super::{running, sync};
use crate::server::channel::prefix;
use crate::server::http::{cors, receive, refuse};
use crate::server::{Connection, LiveChannel, Shared};

pub fn routes(shared: &Arc<Shared>, mut router: Router) -> Router {
    for agent in shared.installs.iter().flat_map(|registry| registry.hosts.keys()) {
        let (shared, own) = (shared.clone(), agent.clone());
        let route = any(async move |request: Request| serve(&shared, &own, request).await.unwrap_or_else(refuse));
        router = router.route(&format!("{}/{{*path}}", prefix(agent, "{install}")), route);
    }
    router
}

async fn serve(shared: &Arc<Shared>, agent: &str, request: Request) -> Result<Response, Refusal> {
    let rest = request.uri().path().strip_prefix(&prefix(agent, "")).unwrap_or_default();
    let id = format!("{agent}/{}", rest.split('/').next().unwrap_or_default());
    sync::find(shared, &id).await.map_err(|_| Refusal::unavailable("the store is unavailable"))?;
    let entry = shared.installs.as_ref().and_then(|registry| registry.entry(&id)).ok_or_else(Refusal::not_found)?;
    let disabled = || Refusal::unavailable("this install is disabled");
    let channel = entry.channel.map_err(|_| disabled())?;
    if channel.is_removed() {
        return Err(Refusal::not_found());
    }
    // Some platforms never send an event again.
    if !channel.is_ready() {
        running::until_tried(&channel).await;
    }
    if !channel.is_ready() && matches!(*channel.connection.lock(), Connection::Failed(_)) {
        return Err(disabled());
    }
    let Some(layer) = channel.settings.cors.as_ref().and_then(|settings| cors(settings).ok()) else {
        return receive(shared, &channel, request).await;
    };
    Ok(with_cors(layer, shared.clone(), channel, request).await)
}

/// Boxed, since a future that holds the layer's own type makes rustc's incremental builds panic.
fn with_cors(
    layer: CorsLayer,
    shared: Arc<Shared>,
    channel: Arc<LiveChannel>,
    request: Request,
) -> BoxFuture<'static, Response> {
    let inner = move |request: Request| -> BoxFuture<'static, Response> {
        Box::pin(async move { receive(&shared, &channel, request).await.unwrap_or_else(refuse) })
    };
    Box::pin(inner.layer(layer).call(request, ()))
}
