//! Connections for the clients that are built on hyper itself.

use std::sync::Arc;
use std::time::Duration;

use channels_core::http::Uri;
use channels_core::{ConfigError, Error};
use hyper_rustls::builderstates::WantsProtocols2;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower::ServiceExt;
use tower::util::BoxCloneSyncService;

use crate::http::tls;

/// Speaks HTTP/1.1 and HTTP/2, to `http://` and `https://`.
pub type Connector = HttpsConnector<BoxCloneSyncService<Uri, Line, Error>>;

/// A connection to a host, direct or through a proxy, on which nothing has been said yet.
pub type Line = MaybeHttpsStream<TokioIo<TcpStream>>;

/// Connects directly, or by `CONNECT` through the proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` name.
pub fn connector() -> Result<Connector, ConfigError> {
    through(Matcher::from_system())
}

/// [`connector`], with these proxies.
pub fn through(proxies: Matcher) -> Result<Connector, ConfigError> {
    Ok(secure()?.enable_http2().wrap_connector(lines(proxies)?))
}

fn secure() -> Result<HttpsConnectorBuilder<WantsProtocols2>, ConfigError> {
    Ok(HttpsConnectorBuilder::new().with_tls_config(tls()?).https_or_http().enable_http1())
}

pub(crate) fn lines(proxies: Matcher) -> Result<BoxCloneSyncService<Uri, Line, Error>, ConfigError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(Duration::from_secs(10)));
    // Without it, a shared HTTP/2 connection that died in silence would time out every call for minutes.
    tcp.set_keepalive(Some(Duration::from_secs(30)));
    let routes = Arc::new((proxies, secure()?.wrap_connector(tcp.clone()), tcp));
    let reach = tower::service_fn(move |to: Uri| {
        let routes = routes.clone();
        async move {
            let (proxies, to_proxy, direct) = &*routes;
            let Some(proxy) = proxies.intercept(&to) else {
                return Ok(MaybeHttpsStream::Http(direct.clone().oneshot(to).await?));
            };
            let tunnel = Tunnel::new(proxy.uri().clone(), to_proxy.clone());
            let tunnel = proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth);
            Ok(tunnel.oneshot(to).await?)
        }
    });
    Ok(BoxCloneSyncService::new(reach))
}
