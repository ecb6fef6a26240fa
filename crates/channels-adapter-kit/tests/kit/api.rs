use std::time::Duration;

use channels_adapter_kit::api::{Answer, Api, Method, Reason, is_on};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, RateScope};
use channels_fake::{Call, Fault, Reply, Server, World};
use serde_json::{Value, json};

const SECRET: &str = "s3cr3t-token";

/// It answers everything, and a test injects the rest.
pub struct Anything;

impl World for Anything {
    fn answer(&mut self, _: &Call) -> channels_fake::Answer {
        Ok(json!({ "id": 7 }).into())
    }
}

pub async fn start() -> (Server<Anything>, Api) {
    let server = Server::start(|_| Anything).await.unwrap();
    let api = Api::new("Acme", format!("{}/v1/", server.url()).parse().unwrap()).unwrap();
    (server, api)
}

fn reason(answer: &Answer) -> Option<Reason> {
    let body = answer.value();
    let reason = Reason::code(body.given("error")?).says(body.string("message"));
    Some(if reason.is("long") { reason.means(Failure::TooLong) } else { reason })
}

#[tokio::test]
async fn an_id_stays_one_segment_and_every_kind_of_credential_is_sent() {
    let (server, api) = start().await;
    let api = api.basic("ann", &"pw".into(), "A").unwrap().secret_query("key", &"a&b".into(), "B");
    let api = api.secret_header("x-key", "Key ", &SECRET.into(), "C").unwrap().header("x-version", "2").unwrap();
    let sent: Value = api.put(&["rooms", "a/../b?c#d%2e"]).query(&[("n", 1)]).read().await.unwrap();
    let call = server.take_calls().remove(0);
    assert_eq!((call.segments(), sent), (vec!["v1", "rooms", "a/../b?c#d%2e"], json!({ "id": 7 })));
    assert_eq!(call.query, json!({ "n": "1", "key": "a&b" }));
    let headers = ["authorization", "x-key", "x-version", "content-length"].map(|name| call.header(name));
    assert_eq!(headers, ["Basic YW5uOnB3", "Key s3cr3t-token", "2", "0"]);

    for id in ["", ".", "..", ".\n."] {
        let failed = api.delete(&["messages", id]).send().await.err().unwrap();
        assert_eq!(failed.error.failure, Failure::Rejected, "{id:?}");
    }
    assert_eq!(server.count(), 1);
    assert_eq!(api.bearer(&"a\nb".into(), "TOKEN").err().unwrap().message, "TOKEN cannot be sent in a header");
}

#[tokio::test]
async fn one_attempt_ends_in_the_failure_that_its_answer_means() {
    let (server, api) = start().await;
    let api = api.errors(reason);
    let limited = |seconds| Failure::RateLimited { wait: Duration::from_secs(seconds), scope: RateScope::Room };
    let cases: [(Fault, _); 13] = [
        (Reply::empty(401).into(), Failure::Credentials),
        (Reply::empty(403).into(), Failure::Credentials),
        (Reply::empty(404).into(), Failure::Rejected),
        (Reply::empty(408).into(), Failure::Transient),
        (Reply::empty(413).into(), Failure::TooLong),
        (Reply::empty(429).into(), limited(1)),
        (Reply::empty(429).header("retry-after", 7).into(), limited(7)),
        (Reply::page(502).into(), Failure::Unknown),
        (Reply::page(200).into(), Failure::Unknown),
        (Reply::redirect("/v1/elsewhere").into(), Failure::Rejected),
        (Fault::LostResponse, Failure::Unknown),
        (Reply::new(400, json!({ "error": "long" })).into(), Failure::TooLong),
        (Reply::new(200, json!({ "error": "no" })).into(), Failure::Rejected),
    ];
    for (fault, failure) in cases {
        let of_a_read = if failure == Failure::Unknown { Failure::Transient } else { failure.clone() };
        for (method, expected) in [(Method::POST, failure), (Method::GET, of_a_read)] {
            server.inject("*", fault.clone());
            let failed = api.call(method, &["messages"]).read::<Value>().await.unwrap_err();
            assert_eq!((failed.error.failure, server.take_calls().len()), (expected, 1), "{fault:?}");
        }
    }
}

#[tokio::test]
async fn an_error_names_the_variable_and_holds_no_secret_or_url() {
    let (server, api) = start().await;
    let api = api.secret_query("token", &SECRET.into(), "ACME_TOKEN").errors(reason);
    let message = format!("Token={SECRET} is bad, see https://acme.example/x");
    server.inject("*", Reply::new(401, json!({ "error": "auth", "message": message })));
    let failed = api.get(&["me"]).send().await.err().unwrap();
    assert_eq!((failed.status, &*failed.code), (401, "auth"));
    assert_eq!(failed.error.detail, "Acme answered 401 auth: Token=… is bad, see …. Check ACME_TOKEN");

    server.inject("*", Fault::LostResponse);
    let detail = api.get(&["me"]).send().await.err().unwrap().error.detail;
    assert!(!detail.contains(SECRET) && !detail.contains("://"), "{detail}");
}

#[tokio::test]
async fn a_download_keeps_to_the_platform_and_to_its_size() {
    let ((server, api), (other, _)) = (start().await, start().await);
    let (api, url) = (api.bearer(&SECRET.into(), "T").unwrap().errors(reason), format!("{}/files/1", server.url()));
    server.inject("GET /files/1", Reply::redirect("/files/2"));
    server.inject("GET /files/2", Reply::bytes("application/json", r#"{"error":"no"}"#));
    assert_eq!(api.fetch(&url, &[]).download(14).await.unwrap().body, r#"{"error":"no"}"#);
    api.fetch(&url, &[]).anonymous().download(100).await.unwrap();
    assert_eq!(server.take_calls().iter().map(|call| call.bearer()).collect::<Vec<_>>(), [SECRET, SECRET, ""]);

    let failure = async |url: &str| {
        let download = api.fetch(url, &["*"]).redirects_to(&["*"]).download(3);
        download.await.err().unwrap().error.failure
    };
    assert_eq!(failure(&url).await, Failure::TooLong);
    assert_eq!(failure(other.url()).await, Failure::Rejected);
    server.inject("*", Reply::redirect(other.url()));
    assert_eq!(failure(&url).await, Failure::Rejected);
    (0..5).for_each(|_| server.inject("*", Reply::redirect("/again")));
    assert_eq!((failure(&url).await, other.count()), (Failure::Rejected, 0));
}

#[test]
fn a_host_is_told_from_one_that_looks_like_it() {
    let is_ours = |url: &str| is_on(&url.parse().unwrap(), &["files.acme.example", "up-*.cdn.example"]);
    for url in ["https://FILES.acme.example/a", "https://files.acme.example:443", "https://up-7.cdn.example"] {
        assert!(is_ours(url), "{url}");
    }
    for url in [
        "http://files.acme.example",
        "https://files.acme.example:8443",
        "https://files.acme.example.evil.example",
        "https://files.acme.example@evil.example",
        "https://xfiles.acme.example",
        "https://up-7xcdn.example",
        "https://cdn.example",
    ] {
        assert!(!is_ours(url), "{url}");
    }
}
