//! What a handler can give.

use axum::http::{StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use channels_core::BoxStream;
use channels_core::admin::Page;
use futures_util::StreamExt;
use schemars::{JsonSchema, json_schema};
use serde::Serialize;

use super::Operation;
use super::document::JSON;

pub trait Output: 'static {
    fn write(self) -> Response;

    fn describe(operation: &mut Operation<'_>);
}

pub struct Json<T>(pub T);

impl<T: Serialize + JsonSchema + 'static> Output for Json<T> {
    fn write(self) -> Response {
        axum::Json(self.0).into_response()
    }

    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.outputs.subschema_for::<T>();
        operation.answer(StatusCode::OK, "It worked.", Some((JSON, schema)));
    }
}

impl<T: Serialize + JsonSchema + 'static> Output for Page<T> {
    fn write(self) -> Response {
        Json(self).write()
    }

    fn describe(operation: &mut Operation<'_>) {
        // In place, since the pages of all lists have one name.
        let schema = Self::json_schema(operation.outputs);
        operation.answer(StatusCode::OK, "One page. Pass `next` as `cursor` until it is null.", Some((JSON, schema)));
    }
}

/// A change that is stored, and takes effect in order with its conversation's messages.
pub struct Accepted<T>(pub T);

impl<T: Serialize + JsonSchema + 'static> Output for Accepted<T> {
    fn write(self) -> Response {
        (StatusCode::ACCEPTED, axum::Json(self.0)).into_response()
    }

    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.outputs.subschema_for::<T>();
        let meaning = "It is stored, and takes effect in order with the messages of this conversation.";
        operation.answer(StatusCode::ACCEPTED, meaning, Some((JSON, schema)));
    }
}

pub struct Deleted;

impl Output for Deleted {
    fn write(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }

    fn describe(operation: &mut Operation<'_>) {
        operation.answer(StatusCode::NO_CONTENT, "It is gone.", None);
    }
}

pub struct Events<T>(pub BoxStream<'static, T>);

impl<T: Serialize + JsonSchema + 'static> Output for Events<T> {
    fn write(self) -> Response {
        let events = Sse::new(self.0.map(|event| Event::default().json_data(event))).keep_alive(KeepAlive::new());
        // nginx would hold the events back.
        ([("x-accel-buffering", "no")], events).into_response()
    }

    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.outputs.subschema_for::<T>();
        let meaning = "Server-sent events, each with this as its data. An idle stream gets a comment every 15 seconds.";
        operation.answer(StatusCode::OK, meaning, Some(("text/event-stream", schema)));
    }
}

pub struct Prometheus(pub String);

impl Output for Prometheus {
    fn write(self) -> Response {
        ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], self.0).into_response()
    }

    fn describe(operation: &mut Operation<'_>) {
        let text = ("text/plain", json_schema!({ "type": "string" }));
        operation.answer(StatusCode::OK, "The Prometheus text format.", Some(text));
    }
}
