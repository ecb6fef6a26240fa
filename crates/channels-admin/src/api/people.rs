//! A person's data.

use std::sync::Arc;

use axum::http::Method;
use channels_core::admin::{Erased, Person, PersonData};

use super::Cx;
use crate::table::{Answer, Json, Query, Route};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/person", export_person, "All that the store holds of a person"),
        Route::new(Method::DELETE, "/person", erase_person, "Erase it. Repeating this does no harm"),
    ]
}

async fn export_person(cx: Arc<Cx>, Query(person): Query<Person>) -> Answer<Json<PersonData>> {
    Ok(Json(cx.admin.export_person(&person).await?))
}

async fn erase_person(cx: Arc<Cx>, Query(person): Query<Person>) -> Answer<Json<Erased>> {
    Ok(Json(cx.admin.erase_person(&person).await?))
}
