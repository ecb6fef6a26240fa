//! The route table. A handler's types say how its request is read, how its answer is written, and what the OpenAPI
//! document says of both, so the three cannot drift apart.

mod document;
mod input;
mod output;
mod problem;

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::Method;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, any, on};
use channels_core::BoxFuture;

pub use document::document;
pub use input::{Body, Id, Query};
pub use output::{Accepted, Deleted, Events, Json, Prometheus};
pub use problem::{Code, Problem};

use self::document::Operation;
use self::input::{Input, Received};
use self::output::Output;
use crate::Console;
use crate::api::Cx;
use crate::guard::{self, Access};

/// What the paths of the API start with.
const PREFIX: &str = "/api/admin";

/// What a handler gives.
pub type Answer<T> = Result<T, Problem>;

type Run = dyn Fn(Arc<Cx>, Received) -> BoxFuture<'static, Answer<Response>> + Send + Sync;

pub struct Route {
    method: Method,
    path: String,
    access: Access,
    /// The handler's path in the code. Its module is the document's tag, and its name the operation's id.
    handler: &'static str,
    summary: &'static str,
    describe: fn(&mut Operation<'_>),
    run: Arc<Run>,
}

impl Route {
    /// `path` is under the API's prefix, and may have one `{parameter}`.
    pub fn new<H, F, I, O>(method: Method, path: &str, handler: H, summary: &'static str) -> Self
    where
        H: Fn(Arc<Cx>, I) -> F + Copy + Send + Sync + 'static,
        F: Future<Output = Answer<O>> + Send + 'static,
        I: Input,
        O: Output,
    {
        Self {
            method,
            path: format!("{PREFIX}{path}"),
            access: Access::Admin,
            handler: std::any::type_name::<H>(),
            summary,
            describe: |operation| {
                I::describe(operation);
                O::describe(operation);
            },
            run: Arc::new(move |cx, request| {
                Box::pin(async move {
                    let answer = handler(cx, request.read::<I>()?);
                    Ok(answer.await?.write())
                })
            }),
        }
    }

    /// Serves it where scrapers look, and to the metrics token too.
    pub fn for_scrapers(self) -> Self {
        Self { path: self.path.replacen(PREFIX, "", 1), access: Access::AdminOrMetrics, ..self }
    }
}

pub fn router(routes: Vec<Route>, cx: &Arc<Cx>, console: &Arc<Console>) -> Router {
    let mut router = Router::new();
    for Route { method, path, access, run, .. } in routes {
        let Ok(filter) = MethodFilter::try_from(method) else { continue };
        let (cx, console) = (cx.clone(), console.clone());
        let serve = async move |request: Request| {
            guard::admit(&console, access, request.headers())?;
            run(cx.clone(), Received::take(request).await?).await
        };
        router = router.route(&path, on(filter, serve));
    }
    let refuse = |code: Code, why: &'static str| {
        let console = console.clone();
        async move |request: Request| {
            let refusal = guard::admit(&console, Access::Admin, request.headers()).err();
            refusal.unwrap_or_else(|| code.because(format!("{why}; see {PREFIX}/openapi.json"))).into_response()
        }
    };
    router
        .method_not_allowed_fallback(refuse(Code::MethodNotAllowed, "this route does not take this method"))
        .route(&format!("{PREFIX}/{{*unknown}}"), any(refuse(Code::NotFound, "there is no such route")))
}
