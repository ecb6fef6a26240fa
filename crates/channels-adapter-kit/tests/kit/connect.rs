use channels_adapter_kit::connect::through;
use hyper_util::client::proxy::matcher::Matcher;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tower::ServiceExt;

#[tokio::test]
async fn a_proxy_is_asked_for_a_tunnel_unless_the_host_is_exempt() {
    let (proxy, host) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (proxy_at, host_at) = (proxy.local_addr().unwrap(), host.local_addr().unwrap());
    let connect = |exempt: &str| {
        let proxies =
            Matcher::builder().all(format!("http://ann:secret@{proxy_at}")).no(exempt.to_owned()).build_lossy();
        through(proxies).unwrap().oneshot(format!("http://{host_at}/").parse().unwrap())
    };
    let answer = async {
        let (mut stream, mut head) = (proxy.accept().await.unwrap().0, String::new());
        while !head.ends_with("\r\n\r\n") {
            head.push(stream.read_u8().await.unwrap().into());
        }
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
        (head, stream)
    };
    let (tunnel, (head, _open)) = tokio::join!(connect(""), answer);
    assert!(tunnel.is_ok() && head.starts_with(&format!("CONNECT {host_at} ")), "{head}");
    assert!(head.contains("Basic YW5uOnNlY3JldA=="), "{head}");

    let (direct, accepted) = tokio::join!(connect("127.0.0.1"), host.accept());
    assert!(direct.is_ok() && accepted.is_ok());
}
