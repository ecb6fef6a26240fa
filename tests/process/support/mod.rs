//! What the tests share.

mod chromium;
mod mock;
mod process;
mod world;

use std::time::Duration;

pub use chromium::Chromium;
pub use mock::{Mock, answer_to};
pub use process::{Folder, Process, Server};
pub use world::{MODEL_KEY, Platform, World};

/// It is there only to end a test that has failed.
const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for something that must happen.
pub async fn eventually<T>(what: &str, probe: impl AsyncFnMut() -> Option<T>) -> T {
    within(PATIENCE, what, probe).await
}

pub async fn within<T>(patience: Duration, what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let wait = async {
        loop {
            match probe().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    tokio::time::timeout(patience, wait).await.unwrap_or_else(|_| panic!("never happened: {what}"))
}

pub async fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, async || holds().then_some(())).await;
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

pub fn json_response(status: u16, body: &serde_json::Value) -> axum::response::Response {
    axum::response::IntoResponse::into_response((axum::http::StatusCode::from_u16(status).unwrap(), axum::Json(body)))
}
