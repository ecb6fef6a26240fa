use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use channels_adapter_kit::api::{file_part, multipart};
use channels_adapter_kit::oauth::OAuth;
use channels_adapter_kit::seal::Sealer;
use channels_adapter_kit::token::{Grant, Token, Tokens};
use channels_adapter_kit::vault::Vault;
use channels_core::adapter::Failure;
use channels_core::{ExposeSecret, File};
use channels_fake::Reply;
use channels_testkit::RecordingHost;
use futures_util::future::join_all;
use serde_json::json;
use tokio::time::{advance, sleep};

use crate::api::start;

#[derive(Default)]
struct Issuer {
    fetches: AtomicUsize,
    is_down: AtomicBool,
}

/// Tokens that last an hour, numbered by their fetch.
fn hourly() -> (Arc<Issuer>, Token) {
    let issuer = Arc::new(Issuer::default());
    let shared = issuer.clone();
    let token = Token::new(move || {
        let (number, is_down) = (shared.fetches.fetch_add(1, SeqCst) + 1, shared.is_down.load(SeqCst));
        async move {
            sleep(Duration::from_millis(5)).await;
            let grant = Grant::new(number.to_string(), Some(Duration::from_secs(3600)));
            if is_down { Err(Failure::Transient.because("down")) } else { Ok(grant) }
        }
    });
    (issuer, token)
}

async fn all(token: &Token, refused: Option<&str>) -> Vec<String> {
    let refused = refused.map(Into::into);
    let got = join_all((0..3).map(|_| token.token(refused.as_ref()))).await;
    got.into_iter().map(|got| got.map_or_else(|error| error.detail, |token| token.expose_secret().into())).collect()
}

#[tokio::test(start_paused = true)]
async fn callers_share_one_fetch_at_first_near_the_end_and_after_a_refusal() {
    let (_, token) = hourly();
    assert_eq!(all(&token, None).await, ["1"; 3]);
    advance(Duration::from_secs(54 * 60)).await;
    assert_eq!(all(&token, None).await, ["1"; 3]);
    advance(Duration::from_secs(2 * 60)).await;
    assert_eq!(all(&token, None).await, ["2"; 3]);
    assert_eq!(all(&token, Some("1")).await, ["2"; 3]);
    assert_eq!(all(&token, Some("2")).await, ["3"; 3]);
}

#[tokio::test(start_paused = true)]
async fn a_token_outlasts_a_failed_renewal_until_it_ends() {
    let (issuer, token) = hourly();
    all(&token, None).await;
    issuer.is_down.store(true, SeqCst);
    advance(Duration::from_secs(56 * 60)).await;
    assert_eq!((all(&token, None).await, issuer.fetches.load(SeqCst)), (vec!["1".to_owned(); 3], 2));
    advance(Duration::from_secs(5 * 60)).await;
    assert_eq!((all(&token, None).await, issuer.fetches.load(SeqCst)), (vec!["down".to_owned(); 3], 3));
    issuer.is_down.store(false, SeqCst);
    assert_eq!(all(&token, None).await, ["4"; 3]);
}

#[tokio::test]
async fn a_refused_token_is_replaced_once_for_a_call() {
    let (server, api) = start().await;
    let api = api.tokens(hourly().1);
    let tried = async |statuses: &[u16], with_file: bool| {
        statuses.iter().for_each(|status| server.inject("*", Reply::empty(*status)));
        let form = multipart::Form::new().part("file", file_part(&File::new("a", "text/plain", "a")));
        let call = if with_file { api.post(&[]).multipart(form) } else { api.post(&[]).json(&1) };
        let failure = call.send().await.err().map(|failed| failed.error.failure);
        (server.take_calls().iter().map(|call| call.bearer()).collect::<String>(), failure)
    };
    assert_eq!(tried(&[401], false).await, ("12".into(), None));
    assert_eq!(tried(&[403], false).await, ("2".into(), Some(Failure::Credentials)));
    assert_eq!(tried(&[401, 401], false).await, ("23".into(), Some(Failure::Credentials)));
    assert_eq!(tried(&[401], true).await, ("3".into(), Some(Failure::Transient)));
    assert_eq!(tried(&[], true).await, ("4".into(), None));
}

#[tokio::test]
async fn client_credentials_are_traded_for_a_token() {
    let (server, api) = start().await;
    let token = OAuth::with_client(api, "app", &"pw".into(), "ACME_SECRET").client_credentials("chat");
    server.inject("*", Reply::new(400, json!({ "error": "invalid_client", "error_description": "pw is wrong" })));
    let error = token.token(None).await.unwrap_err();
    let detail = "no access token: Acme answered 400 invalid_client. Check ACME_SECRET";
    assert_eq!((error.failure, &*error.detail), (Failure::Credentials, detail));
    server.inject("*", Reply::page(503));
    assert_eq!(token.token(None).await.unwrap_err().failure, Failure::Transient);

    server.inject("*", Reply::from(json!({ "access_token": "t", "expires_in": "3599" })));
    assert_eq!(all(&token, None).await, ["t"; 3]);
    let form =
        json!({ "grant_type": "client_credentials", "scope": "chat", "client_id": "app", "client_secret": "pw" });
    assert_eq!((server.count(), &server.calls("POST /v1/")[2].body), (3, &form));
}

#[tokio::test]
async fn two_instances_spend_a_refresh_token_once() {
    let ((server, api), host) = (start().await, RecordingHost::new());
    let (oauth, sealer) = (OAuth::new(api), Arc::new(Sealer::new(&"07".repeat(32).into(), "KEY").unwrap()));
    let vaults = [(); 2].map(|()| Vault::new(host.cx(), sealer.clone()));
    let tokens = vaults.each_ref().map(|vault| oauth.stored(vault, "install"));
    assert_eq!(tokens[0].token(None).await.unwrap_err().failure, Failure::Credentials);
    vaults[0].put("install", &Grant { refresh_token: Some("r1".into()), ..Grant::new("a1", None) }).await.unwrap();
    assert_eq!(tokens[1].token(None).await.unwrap().expose_secret(), "a1");

    server.inject("*", Reply::from(json!({ "access_token": "a2", "refresh_token": "r2", "expires_in": 7200 })));
    let refused = "a1".into();
    for token in join_all(tokens.iter().map(|token| token.token(Some(&refused)))).await {
        assert_eq!(token.unwrap().expose_secret(), "a2");
    }
    assert_eq!(server.calls("*").iter().map(|call| &call.body["refresh_token"]).collect::<Vec<_>>(), ["r1"]);
    assert_eq!(vaults[1].get("install").await.unwrap().unwrap().refresh_token.as_deref(), Some("r2"));
}
