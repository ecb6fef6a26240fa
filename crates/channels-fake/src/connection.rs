//! A fake's connections.

use std::io::{Error, ErrorKind};
use std::sync::Arc;
use std::time::Instant;

use channels_core::Bytes;
use channels_core::http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use crate::server::Shared;
use crate::socket::Opening;
use crate::{Call, World};

pub(crate) async fn accept<W: World>(listener: TcpListener, shared: Arc<Shared<W>>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        connections.spawn(serve(stream, shared.clone()));
    }
}

async fn serve<W: World>(stream: TcpStream, shared: Arc<Shared<W>>) {
    let _ = stream.set_nodelay(true);
    let opened = Mutex::new(None);
    let service = service_fn(|request| respond(request, &shared, &opened));
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades().await;
    if let Some(opening) = opened.into_inner() {
        opening.run(&shared).await;
    }
}

/// An error breaks the connection.
async fn respond<W: World>(
    mut request: Request<Incoming>,
    shared: &Shared<W>,
    opened: &Mutex<Option<Opening>>,
) -> Result<Response<Full<Bytes>>, Error> {
    let at = Instant::now();
    let key = request.headers().get("sec-websocket-key").map(|key| derive_accept_key(key.as_bytes()));
    let opening = key.is_some().then(|| Opening::new(&mut request));
    let (head, body) = request.into_parts();
    let bytes = body.collect().await.map_err(Error::other)?.to_bytes();
    let call = Call::read(head, bytes, at, opening.as_ref().map(|opening| opening.socket.clone()));
    let mut reply = shared.take(call).await.ok_or(ErrorKind::ConnectionReset)?;
    if let Some(key) = key.filter(|_| reply.status == 101) {
        reply =
            reply.header("connection", "upgrade").header("upgrade", "websocket").header("sec-websocket-accept", key);
        *opened.lock() = opening;
    }
    let response = Response::builder().status(reply.status);
    let response = reply.headers.into_iter().fold(response, |response, (name, value)| response.header(name, value));
    response.body(Full::new(reply.body)).map_err(Error::other)
}
