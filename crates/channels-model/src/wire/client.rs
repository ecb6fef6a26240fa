//! The HTTP client for replies that stay open.
//!
//! reqwest cannot bound a connection's read buffer. One burst of deltas grows it to 64 kB for good, which is more
//! than all else that an open reply holds.

use channels_adapter_kit::connect::{Connector, connector};
use channels_adapter_kit::http::causes;
use channels_core::agent::{ModelError, ModelErrorKind};
use channels_core::{ConfigError, http};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use reqwest::Body;

use crate::failure;

/// Over HTTP/1.1 it also bounds a response's headers, as nginx does.
const READ_BUFFER: usize = 8 << 10;
/// A connection holds 30 kB, so a peak's worth is not kept.
const IDLE_CONNECTIONS: usize = 256;

/// It never retries a request that was written, and follows no redirect.
#[derive(Clone)]
pub(crate) struct StreamClient(Client<Connector, Body>);

impl StreamClient {
    pub(crate) fn new() -> Result<Self, ConfigError> {
        let mut builder = Client::builder(TokioExecutor::new());
        builder.pool_timer(TokioTimer::new()).pool_max_idle_per_host(IDLE_CONNECTIONS);
        Ok(Self(builder.http1_max_buf_size(READ_BUFFER).build(connector()?)))
    }

    pub(crate) async fn send(&self, request: reqwest::RequestBuilder) -> Result<reqwest::Response, ModelError> {
        let request = request.header(http::header::USER_AGENT, channels_adapter_kit::http::USER_AGENT).build();
        let request = request.and_then(http::Request::try_from).map_err(failure::of_transport)?;
        let response = self.0.request(request).await;
        Ok(response.map_err(|error| ModelErrorKind::Unavailable.because(causes(&error)))?.map(Body::wrap).into())
    }
}
