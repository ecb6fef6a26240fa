//! Work that was given up on.

use std::sync::Arc;

use axum::http::Method;
use channels_core::Parked;
use channels_core::admin::{ConversationId, Page, ParkedDetail};
use schemars::JsonSchema;
use serde::Serialize;

use super::paging::Paging;
use super::{Cx, Receipt, accepted};
use crate::table::{Accepted, Answer, Deleted, Id, Json, Query, Route};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/parked", list_parked, "Work that was given up on, oldest first"),
        Route::new(Method::GET, "/parked/{id}", get_parked, "Parked work with its text"),
        Route::new(Method::POST, "/parked/{id}/retry", retry_parked, "Try it again"),
        Route::new(Method::DELETE, "/parked/{id}", discard_parked, "Delete it for good"),
    ]
}

/// Work that was given up on.
#[derive(Serialize, JsonSchema)]
struct ListedParked {
    /// Its conversation.
    conversation: ConversationId,
    #[serde(flatten)]
    parked: Parked,
}

async fn list_parked(cx: Arc<Cx>, Query(paging): Query<Paging>) -> Answer<Page<ListedParked>> {
    let found = cx.admin.parked(paging.cursor.as_deref(), paging.limit() + 1).await?;
    let show = |parked: Parked| ListedParked { conversation: (&parked.address).into(), parked };
    Ok(paging.page(found, |parked| &parked.id, show))
}

async fn get_parked(cx: Arc<Cx>, Id(id): Id) -> Answer<Json<ParkedDetail>> {
    Ok(Json(cx.admin.parked_work(&id).await?))
}

async fn retry_parked(cx: Arc<Cx>, Id(id): Id) -> Answer<Accepted<Receipt>> {
    let work = cx.admin.parked_work(&id).await?;
    cx.admin.retry(&id).await?;
    Ok(accepted(&work.parked.address))
}

async fn discard_parked(cx: Arc<Cx>, Id(id): Id) -> Answer<Deleted> {
    cx.admin.discard(&id).await?;
    Ok(Deleted)
}
