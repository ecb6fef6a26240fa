//! Proxies are named by the process's variables, so the bot runs in a process of its own.

use std::process::Command;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use crate::socket::connected;
use crate::support::markdown;

const IS_BOT: &str = "CHANNELS_TEST_BEHIND_PROXY";

async fn head(stream: &mut TcpStream) -> std::io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(stream.read_u8().await?.into());
    }
    Ok(head)
}

/// Passes a connection on to its port on loopback, and notes its first request.
async fn relay(mut client: TcpStream, seen: Arc<Mutex<String>>) -> std::io::Result<()> {
    let mut request = head(&mut client).await?;
    let port = request.split("127.0.0.1:").nth(1).unwrap().split(['/', ' ']).next().unwrap();
    let mut host = TcpStream::connect(format!("127.0.0.1:{port}")).await?;
    if request.starts_with("CONNECT") {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        request = head(&mut client).await?;
    }
    seen.lock().unwrap().push_str(&request.to_lowercase());
    host.write_all(request.as_bytes()).await?;
    copy_bidirectional(&mut client, &mut host).await.map(drop)
}

#[tokio::test]
async fn calls_and_the_socket_go_through_the_proxy() {
    if std::env::var_os(IS_BOT).is_some() {
        let (bot, _listening) = connected().await;
        bot.send(&bot.thread().await, markdown("Hi")).await.unwrap();
        return;
    }
    let (proxy, seen) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::<Mutex<String>>::default());
    let mut bot = Command::new(std::env::current_exe().unwrap());
    bot.args(["--exact", "proxy::calls_and_the_socket_go_through_the_proxy"]).env_clear().env(IS_BOT, "1");
    // The fake speaks no TLS, and this is the twin of `HTTPS_PROXY` for that.
    bot.env("HTTP_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
    let noted = seen.clone();
    tokio::spawn(async move {
        while let Ok((client, _)) = proxy.accept().await {
            tokio::spawn(relay(client, noted.clone()));
        }
    });
    let output = tokio::task::spawn_blocking(move || bot.output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    // Each is the first request of another client.
    for request in ["auth.test", "apps.connections.open", "upgrade: websocket"] {
        assert!(seen.lock().unwrap().contains(request), "{request} went round the proxy");
    }
}
