//! Events that the application has not taken yet.

use std::sync::Arc;

use axum::http::Method;
use channels_core::admin::{Page, UnsentEvent};

use super::Cx;
use super::paging::Paging;
use crate::table::{Answer, Deleted, Id, Query, Route};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(
            Method::GET,
            "/events",
            list_events,
            "Events that the application has not taken, the next due first",
        ),
        Route::new(Method::POST, "/events/{id}/retry", retry_event, "Make it due now, under a new id"),
        Route::new(Method::DELETE, "/events/{id}", discard_event, "Delete it unsent"),
    ]
}

async fn list_events(cx: Arc<Cx>, Query(paging): Query<Paging>) -> Answer<Page<UnsentEvent>> {
    Ok(cx.admin.unsent_events(paging.cursor.as_deref(), paging.limit()).await?)
}

async fn retry_event(cx: Arc<Cx>, Id(id): Id) -> Answer<Deleted> {
    cx.admin.retry_event(&id).await?;
    Ok(Deleted)
}

async fn discard_event(cx: Arc<Cx>, Id(id): Id) -> Answer<Deleted> {
    cx.admin.discard_event(&id).await?;
    Ok(Deleted)
}
