//! A fake's WebSockets.

use channels_core::Bytes;
use channels_core::http::Request;
use futures_util::{SinkExt, StreamExt};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role};

use crate::World;
use crate::server::Shared;

enum Order {
    Send(Message),
    Cut,
    FallSilent,
}

/// The platform's end of a WebSocket. Its clones are equal, and what is sent after its end is lost.
#[derive(Clone, Debug)]
pub struct Socket(UnboundedSender<Order>);

impl PartialEq for Socket {
    fn eq(&self, other: &Self) -> bool {
        self.0.same_channel(&other.0)
    }
}

impl Socket {
    /// Sends a text message.
    pub fn send(&self, text: impl ToString) {
        self.order(Order::Send(Message::text(text.to_string())));
    }

    /// Sends a binary message.
    pub fn send_binary(&self, bytes: impl Into<Bytes>) {
        self.order(Order::Send(Message::binary(bytes)));
    }

    /// Closes it with this code.
    pub fn close(&self, code: u16) {
        self.order(Order::Send(Message::Close(Some(CloseFrame { code: code.into(), reason: "".into() }))));
    }

    /// Drops the connection without a word.
    pub fn cut(&self) {
        self.order(Order::Cut);
    }

    /// Keeps it open, and never reads it again: no pong, and no answer to a close.
    pub fn fall_silent(&self) {
        self.order(Order::FallSilent);
    }

    /// Whether it has not ended.
    pub fn is_open(&self) -> bool {
        !self.0.is_closed()
    }

    fn order(&self, order: Order) {
        let _ = self.0.send(order);
    }
}

/// A socket that has been asked for.
pub(crate) struct Opening {
    pub socket: Socket,
    orders: UnboundedReceiver<Order>,
    upgrade: OnUpgrade,
}

impl Opening {
    pub fn new(request: &mut Request<Incoming>) -> Self {
        let (sender, orders) = unbounded_channel();
        Self { socket: Socket(sender), orders, upgrade: hyper::upgrade::on(request) }
    }

    pub async fn run<W: World>(mut self, shared: &Shared<W>) {
        let Ok(connection) = self.upgrade.await else { return };
        let mut stream = WebSocketStream::from_raw_socket(TokioIo::new(connection), Role::Server, None).await;
        let (mut code, mut we_closed) = (None, false);
        loop {
            tokio::select! {
                Some(order) = self.orders.recv() => match order {
                    Order::Send(message) => {
                        we_closed |= message.is_close();
                        // A failure shows in the next read.
                        let _ = stream.send(message).await;
                    }
                    Order::Cut => break,
                    Order::FallSilent => std::future::pending().await,
                },
                message = stream.next() => match message {
                    Some(Ok(Message::Text(text))) => shared.world().hear(&self.socket, text.into()),
                    Some(Ok(Message::Binary(bytes))) => shared.world().hear(&self.socket, bytes),
                    Some(Ok(Message::Close(frame))) if !we_closed => code = frame.map(|frame| frame.code.into()),
                    Some(Ok(_)) => {}
                    _ => break,
                },
            }
        }
        self.orders.close();
        shared.world().closed(&self.socket, code);
    }
}
