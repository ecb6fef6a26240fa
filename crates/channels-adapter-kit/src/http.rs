//! HTTP clients, and what their failures mean.

use std::sync::OnceLock;
use std::time::Duration;

use bytes::Bytes;
use channels_core::ConfigError;
use channels_core::adapter::{Failure, PlatformError, PlatformResult};
use reqwest::header::{HeaderMap, RETRY_AFTER};
use rustls::ClientConfig;
use rustls_platform_verifier::ConfigVerifierExt;

/// How long one call to a platform may take.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// How long an upload or a download may take.
pub const TRANSFER_TIMEOUT: Duration = Duration::from_secs(180);

/// What every request says of its sender.
pub const USER_AGENT: &str = concat!("channels/", env!("CARGO_PKG_VERSION"));

/// The TLS settings for every connection. The system's roots are read once, since that takes milliseconds.
pub fn tls() -> Result<ClientConfig, ConfigError> {
    static CONFIG: OnceLock<Result<ClientConfig, ConfigError>> = OnceLock::new();
    let build = || {
        // Platform clients bring a second provider, and then rustls panics unless one is the default.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        ClientConfig::with_platform_verifier().map_err(|error| {
            ConfigError::new(format!("cannot load the system's TLS certificates (install ca-certificates): {error}"))
        })
    };
    CONFIG.get_or_init(build).clone()
}

/// A client that never retries and follows no redirect, so that credentials go only where they were sent.
/// It limits the time to connect; limit each request's own time.
pub fn client_builder() -> Result<reqwest::ClientBuilder, ConfigError> {
    let mut tls = tls()?;
    tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(USER_AGENT)
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(Duration::from_secs(10)))
}

tokio::task_local! {
    static SHARED: reqwest::Client;
}

/// Has [`client`] give this one during `build`, so that thousands of adapters keep one pool of connections.
pub fn sharing<T>(client: &reqwest::Client, build: impl FnOnce() -> T) -> T {
    SHARED.sync_scope(client.clone(), build)
}

/// [`client_builder`], built.
pub fn client() -> Result<reqwest::Client, ConfigError> {
    if let Ok(shared) = SHARED.try_with(Clone::clone) {
        return Ok(shared);
    }
    client_builder()?.build().map_err(|error| ConfigError::new(format!("cannot make an HTTP client: {error}")))
}

/// An error with its causes on one line.
pub fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// A request that got no whole response. Unless it never connected, it may have had its effect.
/// The URL is left out, since it can hold a token.
pub fn transport_error(error: reqwest::Error) -> PlatformError {
    let failure = match &error {
        error if error.is_builder() => Failure::Rejected,
        error if error.is_connect() => Failure::Transient,
        _ => Failure::Unknown,
    };
    failure.because(causes(&error.without_url()))
}

/// The wait that a `Retry-After` header gives in seconds.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    Duration::try_from_secs_f64(headers.get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok()?).ok()
}

/// A response's body, or [`Failure::TooLong`] as soon as it is known to pass `max_bytes`.
pub async fn read_capped(mut response: reqwest::Response, max_bytes: u64) -> PlatformResult<Bytes> {
    let too_long = || Failure::TooLong.because(format!("it is larger than {max_bytes} bytes"));
    let announced = response.content_length().unwrap_or(0);
    if announced > max_bytes {
        return Err(too_long());
    }
    let mut body = Vec::with_capacity(usize::try_from(announced).unwrap_or(0));
    while let Some(chunk) = response.chunk().await.map_err(transport_error)? {
        if (body.len() + chunk.len()) as u64 > max_bytes {
            return Err(too_long());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body.into())
}

/// For a read, or a step that comes before the one that people would see: its outcome cannot be in doubt.
pub fn without_effect(mut error: PlatformError) -> PlatformError {
    if error.failure == Failure::Unknown {
        error.failure = Failure::Transient;
    }
    error
}
