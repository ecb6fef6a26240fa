use channels_adapter_kit::jwt::fake::{KeyServer, TestKey, now, sign_with_secret};
use channels_adapter_web::{Jwt, Web};
use channels_core::{Adapter, Author, ChannelExt};
use channels_testkit::ScriptedModel;
use serde_json::{Value, json};

use crate::site::{SECRET, World, configured, token_of};

fn signed(mut claims: Value) -> String {
    claims["exp"] = (now() + 600).into();
    sign_with_secret(SECRET, &claims)
}

#[tokio::test(start_paused = true)]
async fn a_token_names_the_user_whose_conversations_it_opens() {
    let web = configured(json!({ "jwt": { "secret": format!("{SECRET}\r\n") } })).unwrap();
    assert!(web.adapter.profile().open_to_strangers);
    let site = World::new(ScriptedModel::echo()).serve(web.allow(["role:signed-in"])).await;
    assert_eq!(site.with_token(&token_of("kim")).say("m1", "hi").await.text().await, "echo: hi");

    let later = site.with_token(&signed(json!({ "sub": "kim", "name": "Kim Berg" })));
    assert_eq!(later.get("session").await.json().await["user"], json!({ "id": "kim", "name": "Kim Berg" }));
    assert_eq!(later.history().await, ["user: hi", "assistant: echo: hi"]);
    assert!(site.with_token(&token_of("lee")).history().await.is_empty());
    assert_eq!(later.post("visitors", "{}").await.status, 404);
}

#[tokio::test(start_paused = true)]
async fn a_bad_token_is_refused_with_its_cause_even_where_visitors_are_welcome() {
    let web = configured(json!({ "jwt": { "secret": SECRET }, "anonymous": true })).unwrap();
    let site = World::new(ScriptedModel::echo()).serve(web.allow(["kim"])).await;
    let visitor = site.new_visitor().await.get("session").await.json().await;
    for (token, cause) in [
        (sign_with_secret(SECRET, &json!({ "sub": "kim", "exp": now() - 100 })), "expired"),
        (sign_with_secret("another", &json!({ "sub": "kim", "exp": now() + 100 })), "signature"),
        (signed(json!({ "sub": "kim", "aud": "billing" })), "audience"),
        (signed(json!({})), "`sub`"),
        (signed(json!({ "sub": 1e30 })), "`sub`"),
        (token_of("a\0b"), "`sub`"),
        (token_of(&"k".repeat(256)), "`sub`"),
        (token_of(visitor["user"]["id"].as_str().unwrap()), "not signed in"),
    ] {
        let answer = site.with_token(&token).get("session").await;
        assert_eq!(answer.status, 401, "{cause}");
        assert!(answer.body().await.contains(cause), "{cause}");
    }
}

#[tokio::test(start_paused = true)]
async fn roles_come_only_from_the_claim_that_is_named() {
    let plain = Jwt::secret(SECRET).user_claim("uid");
    let with_roles = plain.clone().roles_claim("groups");
    for (jwt, groups, status) in [
        (&with_roles, json!(["staff"]), 200),
        (&with_roles, json!("staff"), 200),
        (&with_roles, json!(["guests"]), 403),
        (&plain, json!(["staff"]), 403),
    ] {
        let web = Web::with_jwt(jwt.clone()).unwrap().allow(["role:staff"]);
        let site = World::new(ScriptedModel::echo()).serve(web).await;
        let user = site.with_token(&signed(json!({ "uid": 42, "groups": groups, "roles": ["staff"] })));
        assert_eq!(user.get("session").await.json().await["user"]["id"], "42");
        assert_eq!(user.say("m1", "hi").await.status, status, "{groups}");
    }
}

#[tokio::test]
async fn keys_come_from_a_pem_a_key_set_or_the_issuer() {
    let key = TestKey::shared();
    let server = KeyServer::start([key.jwk.clone()]).await.unwrap();
    let issuer = server.jwks_url().replace("keys", "");
    let token = |issuer: &str| key.sign(&json!({ "sub": "kim", "iss": issuer, "aud": "shop", "exp": now() + 600 }));
    let serve = async |jwt: Jwt| {
        World::new(ScriptedModel::echo()).serve(Web::with_jwt(jwt.audience("shop")).unwrap().allow(["kim"])).await
    };
    let pem = Jwt::public_key(&key.public_pem).issuer(&issuer);
    for jwt in [pem, Jwt::jwks(server.jwks_url(), &issuer), Jwt::openid(&issuer)] {
        let site = serve(jwt).await;
        assert_eq!(site.with_token(&token(&issuer)).get("session").await.status, 200);
        assert_eq!(site.with_token(&token("https://other.example")).get("session").await.status, 401);
    }
    server.set_down(true);
    assert_eq!(serve(Jwt::openid(&issuer)).await.with_token(&token(&issuer)).get("session").await.status, 503);
    assert!(Web::with_jwt(Jwt::secret(SECRET)).unwrap().profile().open_to_strangers);
}

#[tokio::test(start_paused = true)]
async fn the_standing_stream_ends_when_its_user_has_to_be_proved_again() {
    let callback = Web::new(async |_| Some(Author::new("kim", "Kim")));
    for (web, minutes) in [(Web::with_jwt(Jwt::secret(SECRET)).unwrap(), 11), (callback, 15)] {
        let site = World::new(ScriptedModel::echo()).serve(web.allow(["kim"])).await;
        let events = site.with_token(&signed(json!({ "sub": "kim" }))).get("webhook/c/events").await;
        let start = tokio::time::Instant::now();
        let body = tokio::time::timeout(std::time::Duration::from_secs(3600), events.body()).await.unwrap();
        assert!(body.ends_with("data: {\"type\":\"expired\"}\n\n"), "{body}");
        assert_eq!((start.elapsed().as_secs() + 30) / 60, minutes);
    }
}
