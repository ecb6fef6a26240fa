#![allow(clippy::unwrap_used, missing_docs)]

use std::time::Duration;

use channels_core::Bytes;
use channels_fake::{Answer, Call, Fault, Messages, Reply, Server, Socket, Trouble, World};
use futures_util::{SinkExt, StreamExt};
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Board {
    posts: Vec<Value>,
    closed: Vec<Option<u16>>,
}

impl World for Board {
    fn answer(&mut self, call: &Call) -> Answer {
        if let Some(socket) = &call.socket {
            socket.send("hello");
            return Ok(Reply::upgrade());
        }
        if call.method == "POST" {
            self.posts.push(call.body.clone());
        }
        let reply = Reply::from(json!(self.posts));
        let seconds = call.query["wait"].as_str().filter(|_| self.posts.is_empty());
        Ok(seconds.into_iter().fold(reply, |reply, seconds| reply.after(Duration::from_secs(seconds.parse().unwrap()))))
    }

    fn hear(&mut self, socket: &Socket, message: Bytes) {
        socket.send_binary(message);
    }

    fn closed(&mut self, _: &Socket, code: Option<u16>) {
        self.closed.push(code);
    }
}

async fn start() -> (Server<Board>, reqwest::Client) {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    (Server::start(|_| Board::default()).await.unwrap(), client)
}

#[tokio::test]
async fn a_body_is_read_as_its_type_says() {
    let (server, client) = start().await;
    let post = || client.post(format!("{}/rooms/a%2Fb/messages?to=x+y", server.url()));
    let file = Part::bytes(b"\r\n\r\n\xff".to_vec()).file_name("a.png").mime_str("image/png").unwrap();
    post().json(&json!({ "n": 1 })).send().await.unwrap();
    post().form(&[("n", "1 & 2")]).send().await.unwrap();
    post().multipart(Form::new().text("n", "3").part("photo", file)).send().await.unwrap();
    post().body("{}").send().await.unwrap();
    assert_eq!(json!(server.world().posts), json!([{ "n": 1 }, { "n": "1 & 2" }, { "n": "3" }, null]));

    let call = &server.calls("POST /*/*/messages")[2];
    assert_eq!((call.segments(), &call.query), (vec!["rooms", "a/b", "messages"], &json!({ "to": "x y" })));
    assert_eq!(call.files, [("photo".into(), channels_core::File::new("a.png", "image/png", &b"\r\n\r\n\xff"[..]))]);
    assert!(["POST /rooms", "GET *", "*/rooms", "*/people/*"].iter().all(|pattern| !call.is(pattern)));
}

#[tokio::test]
async fn faults_meet_their_calls_in_order_with_or_without_effect() {
    let (server, client) = start().await;
    server.inject("GET *", Trouble::Revoked);
    for fault in [Fault::Pass, Trouble::Outage.into(), Trouble::LostResponse.into(), Trouble::NoResponse.into()] {
        server.inject("POST /", fault);
    }
    let post = |number: u8| client.post(server.url()).json(&number).send();
    assert_eq!(post(1).await.unwrap().status(), 200);
    assert_eq!(post(2).await.unwrap().status(), 503);
    assert!(post(3).await.is_err());
    let unanswered = tokio::spawn(post(4));
    assert!(server.until(PATIENCE, || server.world().posts.len() == 3).await);
    assert_eq!((json!(server.world().posts), server.count()), (json!([1, 3, 4]), 4));
    drop(server);
    assert!(unanswered.await.unwrap().is_err());
}

#[tokio::test]
async fn a_long_poll_ends_with_a_change_or_with_its_patience() {
    let (server, client) = start().await;
    let poll = |seconds: u32| client.get(server.url()).query(&[("wait", seconds)]).send();
    assert_eq!(poll(0).await.unwrap().text().await.unwrap(), "[]");
    let waiting = tokio::spawn(poll(3600));
    assert!(server.until(PATIENCE, || server.count() == 2).await);
    server.world().posts.push(json!(7));
    assert_eq!(waiting.await.unwrap().unwrap().text().await.unwrap(), "[7]");
}

#[tokio::test]
async fn a_socket_opens_on_the_same_port() {
    let (server, _) = start().await;
    let (mut socket, _) = tokio_tungstenite::connect_async(server.url().replace("http", "ws")).await.unwrap();
    socket.send(Message::text("ping")).await.unwrap();
    assert_eq!(socket.next().await.unwrap().unwrap(), Message::text("hello"));
    assert_eq!(socket.next().await.unwrap().unwrap(), Message::binary("ping"));

    let theirs = server.calls("GET /")[0].socket.clone().unwrap();
    theirs.close(4000);
    assert!(matches!(socket.next().await, Some(Ok(Message::Close(Some(frame)))) if u16::from(frame.code) == 4000));
    drop(socket);
    assert!(server.until(PATIENCE, || server.world().closed == [None]).await);
    assert!(!theirs.is_open());
}

#[test]
fn messages_are_found_by_id_place_and_key() {
    let mut messages = Messages::default();
    for (place, id) in [("a", "1"), ("b", "2"), ("a", "3"), ("a", "4")] {
        messages.add(place, id, id);
        messages.note_key(place, id);
        messages.note_key("", id);
    }
    assert_eq!((messages.remove("3"), messages.get("3"), messages.next_number()), (Some("3"), None, 5));
    assert_eq!(messages.in_place("a").collect::<Vec<_>>(), [&"1", &"4"]);
    assert_eq!((messages.keyed("a"), messages.keyed("")), (Some("1"), None));
}
