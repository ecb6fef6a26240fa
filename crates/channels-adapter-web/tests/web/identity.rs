use channels_adapter_web::Web;
use channels_core::adapter::Request;
use channels_core::{Adapter, Author, ChannelExt};
use channels_testkit::{Gate, RecordingHost, ScriptedModel, Step};
use serde_json::json;

use crate::site::{SECRET, Site, World, ann_and_bo, configured};

#[tokio::test(start_paused = true)]
async fn every_route_but_the_page_needs_a_user() {
    let site = Site::start().await;
    for token in ["", "ann", "ann-token2", "ANN-TOKEN"] {
        let stranger = site.with_token(token);
        for path in ["session", "webhook/c/stream", "webhook/c/messages", "webhook/c/events", "webhook/c/files/1"] {
            assert_eq!(stranger.get(path).await.status, 401, "{path}");
        }
        for path in ["webhook", "conversations", "webhook/c/cancel", "webhook/c/actions"] {
            assert_eq!(stranger.post(path, "{}").await.status, 401, "{path}");
        }
        assert_eq!(stranger.get("chat").await.status, 200);
    }
}

#[tokio::test(start_paused = true)]
async fn users_with_the_same_ids_share_nothing() {
    let (site, gate) = (Site::start().await, Gate::new());
    site.model().push(Step::text("Noted ").wait(&gate).then_text("7391."));
    let mut anns = site.ann().say("m1", "my code is 7391").await;
    anns.until("text-delta").await;

    assert_eq!(site.bo().get("webhook/c/stream").await.status, 204);
    assert!(site.bo().history().await.is_empty());
    assert_eq!(site.bo().say("m1", "what code?").await.text().await, "echo: what code?");
    assert!(!format!("{:?}", site.model().prompts()[1]).contains("7391"));
    site.bo().post("webhook/c/cancel", "").await;
    assert_eq!(site.bo().say("m2", "my code is 7391").await.text().await, "echo: my code is 7391");
    gate.open();
    assert_eq!(anns.text().await, "Noted 7391.");
}

#[tokio::test(start_paused = true)]
async fn the_callback_sees_what_the_applications_middleware_attached() {
    #[derive(Clone)]
    struct SignedIn(&'static str);

    let web = Web::new(async |request: Request| request.extensions.get().map(|SignedIn(id)| Author::new(*id, "Kim")));
    assert!(web.profile().open_to_strangers);
    let site = World::new(ScriptedModel::echo()).serve(web.allow(["kim"])).await;
    let visitor = site.with_token("");
    let signed_in = |id| visitor.send(visitor.request("GET", "session").extension(SignedIn(id)), "");
    assert_eq!(signed_in("kim").await.json().await["user"]["id"], "kim");
    assert_eq!(signed_in("").await.status, 401);
    assert_eq!(visitor.get("session").await.status, 401);
}

#[tokio::test(start_paused = true)]
async fn a_user_outside_the_allow_list_is_told_so() {
    let site = World::new(ScriptedModel::echo()).serve(ann_and_bo().allow(["ann"])).await;
    let answer = site.bo().say("m1", "hi").await;
    assert_eq!(answer.status, 403);
    assert!(answer.body().await.contains("not allowed"));
    assert!(site.model().prompts().is_empty());
}

#[tokio::test]
async fn the_sign_in_link_is_random_and_outlives_a_restart() {
    let start = async |host: &RecordingHost| {
        let web = configured(json!({})).unwrap().adapter;
        let link = web.start(host.cx()).await.unwrap().links.remove(0).1;
        (web, link.strip_prefix("chat#token=").unwrap().to_owned())
    };
    let host = RecordingHost::new();
    let (_, token) = start(&host).await;
    let (web, after_restart) = start(&host).await;
    let (_, elsewhere) = start(&RecordingHost::new()).await;
    assert_eq!(token, after_restart);
    assert!(!web.profile().open_to_strangers && !format!("{:?}", Web::with_tokens([("a", &*token)])).contains(&token));

    for (token, accepted) in [(token, true), (elsewhere, false)] {
        let mut request = Request { path: "session".into(), ..Request::default() };
        request.headers.insert("authorization", format!("bearer {token}").parse().unwrap());
        assert_eq!(web.receive(request).await.is_ok(), accepted);
    }
}

#[tokio::test]
async fn settings_that_would_lock_out_or_mix_up_users_are_refused() {
    for (settings, message) in [
        (json!({ "users": { "ann": " " } }), "users.ann: the token is empty"),
        (json!({ "users": { "ann": "two words" } }), "users.ann: a token goes in a header"),
        (json!({ "users": { "ann": "same", "bo": "same" } }), "users.bo: ann has the same token"),
        (json!({ "user": {} }), "unknown field `user`"),
        (json!({ "users": { "visitor-1": "a" } }), "users.visitor-1: names and tokens"),
        (json!({ "users": { "ann": "a" }, "jwt": { "secret": SECRET } }), "jwt: set `users` or `jwt`"),
        (json!({ "jwt": {} }), "jwt: give one of"),
        (json!({ "jwt": { "secret": SECRET, "public_key": "a" } }), "jwt: give one of"),
        (json!({ "jwt": { "secret": "short" } }), "jwt.secret: the secret must be at least 32 bytes"),
        (json!({ "jwt": { "public_key": "key.pem" } }), "jwt.public_key: not an RSA"),
        (json!({ "jwt": { "jwks_url": "https://example.com/keys" } }), "jwt: set `issuer` too"),
        (json!({ "jwt": { "issuer": "http://example.com" } }), "jwt.issuer: the keys' URL must start with https"),
        (json!({ "anonymous": { "messages": 5 } }), "unknown field `messages`"),
        (json!({ "anonymous": { "messages_per_day": 0 } }), "anonymous.messages_per_day: must be at least 1"),
        (json!({ "anonymous": { "address_header": "x y" } }), "anonymous.address_header: must be"),
        (json!({ "anonymous": false, "embed": ["https://example.com"] }), "embed: nobody could sign in"),
        (json!({ "anonymous": true, "embed": ["example.com"] }), "embed: \"example.com\" is not an origin"),
        (json!({ "anonymous": true, "embed": ["https://example.com/shop"] }), "not an origin"),
        (json!({ "anonymous": true, "embed": ["https://*.example.com"] }), "not an origin"),
        (json!({ "anonymous": true, "embed": ["https://a;sandbox"] }), "not an origin"),
    ] {
        let error = configured(settings).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let nobody = configured(json!({ "page": false })).unwrap().adapter.start(RecordingHost::new().cx()).await;
    assert!(nobody.unwrap_err().detail.contains("`users`"));
}

#[tokio::test(start_paused = true)]
async fn the_page_runs_only_its_own_files_and_can_be_turned_off() {
    let site = Site::start().await;
    let page = site.ann().get("chat").await;
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/page")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        assert!(name == "index.html" || site.ann().get(&format!("chat/{name}")).await.status == 200, "{name}");
    }

    let off = configured(json!({ "page": false, "users": { "ann": "ann-token\r\n" } })).unwrap();
    let site = World::new(ScriptedModel::echo()).serve(off).await;
    assert_eq!(site.ann().get("chat").await.status, 404);
    assert_eq!(site.ann().say("m1", "hi").await.text().await, "echo: hi");
}
