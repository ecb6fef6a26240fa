//! The server as a whole.

use std::sync::Arc;

use axum::http::Method;
use channels_core::admin::{AgentInfo, Page, Series, SeriesQuery};
use serde_json::Value;

use super::Cx;
use crate::Playground;
use crate::table::{Answer, Json, Prometheus, Query, Route};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/agents", list_agents, "Agents, their retention, and the health of each connection"),
        Route::new(Method::GET, "/series", get_series, "Turns, delay, errors and tokens over time"),
        Route::new(Method::GET, "/playgrounds", list_playgrounds, "Links to a chat page for each agent"),
        Route::new(Method::GET, "/openapi.json", get_openapi, "This document"),
        Route::new(Method::GET, "/metrics", get_metrics, "This instance's metrics").for_scrapers(),
    ]
}

async fn list_agents(cx: Arc<Cx>, (): ()) -> Answer<Page<AgentInfo>> {
    Ok(Page { items: cx.admin.agents(), next: None })
}

async fn get_series(cx: Arc<Cx>, Query(query): Query<SeriesQuery>) -> Answer<Json<Series>> {
    Ok(Json(cx.admin.series(query).await?))
}

async fn list_playgrounds(cx: Arc<Cx>, (): ()) -> Answer<Page<Playground>> {
    Ok(Page { items: cx.playgrounds.clone(), next: None })
}

async fn get_openapi(_: Arc<Cx>, (): ()) -> Answer<Json<Value>> {
    Ok(Json(crate::openapi()))
}

async fn get_metrics(cx: Arc<Cx>, (): ()) -> Answer<Prometheus> {
    Ok(Prometheus(cx.admin.metrics()))
}
