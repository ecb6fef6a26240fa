//! Tokens: an application's own, and those of workspaces that install it.

use std::sync::Arc;

use channels_adapter_linear::fake::{FakeLinear, WORKSPACE};
use channels_adapter_linear::{FACTORY, Mode};
use channels_core::adapter::{Refusal, Request};
use channels_core::{Adapter, Env};
use channels_testkit::RecordingHost;
use channels_testkit::adapter_suite::FakePlatform;
use serde_json::json;

use crate::support::{Bench, text};

async fn instance(fake: &FakeLinear, host: &RecordingHost, workspace: &str) -> Arc<dyn Adapter> {
    let mut settings = fake.settings();
    (settings["workspaces"], settings["encryption_key"]) = (json!([workspace]), "07".repeat(32).into());
    let adapter = (FACTORY.build)(settings, &Env::default()).unwrap().adapter;
    adapter.start(host.cx()).await.unwrap();
    adapter
}

async fn installable(workspace: &str) -> (Bench, RecordingHost) {
    let fake = FakeLinear::start(Mode::AgentSessions).await.unwrap();
    let host = RecordingHost::new().with_public_url("https://bot.example");
    (Bench { adapter: instance(&fake, &host, workspace).await, fake }, host)
}

async fn install(bench: &Bench) -> Result<(), Refusal> {
    let begun = bench.adapter.receive(Request { path: "install".into(), ..Request::default() }).await?.response;
    let page = reqwest::Url::parse(begun.headers()["location"].to_str().unwrap()).unwrap();
    let argument = |name| page.query_pairs().find(|(key, _)| key == name).unwrap().1;
    assert_eq!((&*argument("actor"), &*argument("scope")), ("app", "read,write,app:mentionable,app:assignable"));
    let query = format!("code=fake-code&state={}", argument("state"));
    let mut back = Request { path: "oauth/callback".into(), query, ..Request::default() };
    back.headers.insert("cookie", begun.headers()["set-cookie"].clone());
    bench.adapter.receive(back).await.map(drop)
}

#[tokio::test]
async fn an_applications_token_is_kept_and_fetched_again_when_refused() {
    let bench = Bench::new(Mode::AgentSessions).await;
    let thread = bench.say("Hi").await.thread;
    bench.post(&thread, "a", text("One")).await.unwrap();
    bench.fake.server.world().tokens.clear();
    bench.post(&thread, "b", text("Two")).await.unwrap();
    assert_eq!(bench.fake.server.calls("POST /oauth/token").len(), 2);
}

#[tokio::test]
async fn two_instances_spend_a_refresh_token_once() {
    let (bench, host) = installable("Example").await;
    assert_eq!(bench.event(&bench.fake.say(1, "Early").value()).await, None);
    install(&bench).await.unwrap();
    let thread = bench.say("Hi").await.thread;
    assert_eq!(&*thread.id.install, WORKSPACE);
    let other = instance(&bench.fake, &host, WORKSPACE).await;
    bench.fake.server.world().tokens.clear();
    let status = other.status().unwrap().set(&thread, Some("is typing…"));
    let (posted, shown) = tokio::join!(bench.post(&thread, "a", text("One")), status);
    assert!(posted.is_ok() && shown.is_ok(), "{posted:?} {shown:?}");
    let calls = bench.fake.server.calls("POST /oauth/token");
    let grants: Vec<_> = calls.iter().map(|call| call.body["grant_type"].as_str().unwrap()).collect();
    assert_eq!(grants, ["authorization_code", "refresh_token"]);
}

#[tokio::test]
async fn a_workspace_that_is_not_listed_cannot_install() {
    let (bench, _) = installable("another").await;
    assert_eq!(install(&bench).await.unwrap_err().status, 403);
    assert_eq!(bench.event(&bench.fake.say(0, "Hi").value()).await, None);
}

#[tokio::test]
async fn a_removal_ends_an_install_unless_a_new_one_came_first() {
    let (bench, _) = installable("*").await;
    install(&bench).await.unwrap();
    let late = bench.fake.server.world().revoke();
    install(&bench).await.unwrap();
    bench.event(&late).await;
    assert!(bench.event(&bench.fake.say(0, "Hi").value()).await.is_some());
    let removal = bench.fake.server.world().revoke();
    bench.event(&removal).await;
    assert_eq!(bench.event(&bench.fake.say(0, "Hi").value()).await, None);
}
