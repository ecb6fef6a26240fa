//! Customers' bots and workspaces.

use std::sync::Arc;

use axum::http::Method;
use channels_core::admin::{Install, InstallInfo, Page};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Cx;
use super::paging::Paging;
use crate::table::{Answer, Body, Deleted, Id, Json, Query, Route};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/installs", list_installs, "An agent's installs, in the order of their ids"),
        Route::new(Method::GET, "/installs/{id}", get_install, "An install, and whether it works"),
        Route::new(Method::PUT, "/installs/{id}", put_install, "Add or replace it. `status` says whether it started"),
        Route::new(Method::DELETE, "/installs/{id}", remove_install, "Stop it, and erase its credentials and its data"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Of {
    /// The agent's id.
    agent: String,
}

type One = (Id, Query<Of>);

async fn list_installs(
    cx: Arc<Cx>,
    (Query(of), Query(paging)): (Query<Of>, Query<Paging>),
) -> Answer<Page<InstallInfo>> {
    Ok(cx.admin.installs(&of.agent, paging.cursor.as_deref(), paging.limit()).await?)
}

async fn get_install(cx: Arc<Cx>, (Id(id), Query(of)): One) -> Answer<Json<InstallInfo>> {
    Ok(Json(cx.admin.install(&of.agent, &id).await?))
}

async fn put_install(
    cx: Arc<Cx>,
    ((Id(id), Query(of)), Body(install)): (One, Body<Install>),
) -> Answer<Json<InstallInfo>> {
    Ok(Json(cx.admin.put_install(&of.agent, &id, install).await?))
}

async fn remove_install(cx: Arc<Cx>, (Id(id), Query(of)): One) -> Answer<Deleted> {
    cx.admin.remove_install(&of.agent, &id).await?;
    Ok(Deleted)
}
