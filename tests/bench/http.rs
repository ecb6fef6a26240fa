//! Just enough HTTP/1.1 for the webhooks and the model.
//!
//! The harness is a debug build, in which a full client or server takes as long over a request as Channels does. That
//! time would be part of every delay.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

/// Node closes a connection that has been idle for five seconds.
const KEPT_FOR: Duration = Duration::from_secs(2);

pub type Connection = BufReader<TcpStream>;

/// A request or a response.
pub struct Message {
    pub first_line: String,
    pub body: String,
    /// When its first line had come.
    pub at: Instant,
}

async fn line(connection: &mut Connection) -> io::Result<String> {
    let mut line = String::new();
    match connection.read_line(&mut line).await? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(line),
    }
}

async fn bytes(connection: &mut Connection, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    connection.read_exact(&mut bytes).await.map(|_| bytes)
}

pub async fn read(connection: &mut Connection) -> io::Result<Message> {
    let (first_line, at) = (line(connection).await?, Instant::now());
    let (mut length, mut is_chunked) = (0, false);
    while let Some((name, value)) = line(connection).await?.split_once(':') {
        if name.eq_ignore_ascii_case("content-length") {
            length = value.trim().parse().unwrap();
        }
        is_chunked |= name.eq_ignore_ascii_case("transfer-encoding");
    }
    let mut body = bytes(connection, length).await?;
    while is_chunked {
        let size = usize::from_str_radix(line(connection).await?.trim(), 16).unwrap();
        body.extend_from_slice(&bytes(connection, size + 2).await?[..size]);
        is_chunked = size > 0;
    }
    Ok(Message { first_line, body: String::from_utf8(body).unwrap(), at })
}

/// A whole response.
pub fn response(status: &str, json: &str) -> String {
    format!("HTTP/1.1 {status}\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{json}", json.len())
}

/// A client of one server, which keeps its connections.
pub struct Client {
    pub address: SocketAddr,
    idle: Mutex<Vec<(Connection, Instant)>>,
}

pub struct Exchange {
    pub sent: Instant,
    pub response: Message,
}

impl Exchange {
    pub fn is_success(&self) -> bool {
        self.response.first_line.starts_with("HTTP/1.1 2")
    }
}

impl Client {
    pub fn new(address: SocketAddr) -> Self {
        Self { address, idle: Mutex::default() }
    }

    /// The clock starts once the connection is open and the request is made.
    pub async fn send(&self, method: &str, path: &str, headers: &HeaderMap, body: &[u8]) -> io::Result<Exchange> {
        let mut head = format!("{method} {path} HTTP/1.1\r\nhost: {}\r\nconnection: keep-alive\r\n", self.address);
        for (name, value) in headers {
            head += &format!("{name}: {}\r\n", value.to_str().unwrap());
        }
        let request = [format!("{head}content-length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        let kept = self.idle.lock().pop().filter(|(_, since)| since.elapsed() < KEPT_FOR);
        let mut connection = match kept {
            Some((connection, _)) => connection,
            None => {
                let stream = TcpStream::connect(self.address).await?;
                stream.set_nodelay(true)?;
                BufReader::new(stream)
            }
        };
        let sent = Instant::now();
        connection.write_all(&request).await?;
        let response = read(&mut connection).await?;
        self.idle.lock().push((connection, response.at));
        Ok(Exchange { sent, response })
    }
}
