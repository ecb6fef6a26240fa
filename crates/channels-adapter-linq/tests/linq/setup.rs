//! `connect` and `doctor`.

use channels_adapter_linq::FACTORY;
use channels_adapter_linq::fake::{self, API_KEY, FakeLinq, SECRET};
use channels_testkit::ScriptedPerson;

fn person(fake: &FakeLinq, key: &str) -> ScriptedPerson {
    ScriptedPerson::new(FACTORY)
        .setting("api_url", fake.server.url())
        .answer("LINQ_API_KEY", key)
        .public_url("https://a.example")
}

#[tokio::test]
async fn a_wrong_key_is_named_and_not_saved() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake, "wrong");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("LINQ_API_KEY") && ann.saved().is_empty(), "{error}");
}

#[tokio::test]
async fn one_subscription_is_made_and_follows_the_server() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake, API_KEY);
    assert_eq!(ann.connect().await.unwrap().problems, []);
    assert_eq!(ann.saved()["LINQ_WEBHOOK_SECRET"], SECRET);

    fake.server.world().subscriptions[0]["is_active"] = false.into();
    let ann = ann.public_url("https://b.example");
    assert_eq!(ann.problems().await.len(), 2);
    ann.connect().await.unwrap();
    assert_eq!(ann.problems().await, []);
    let [subscription] = &fake.server.world().subscriptions.clone()[..] else { panic!() };
    let url = subscription["target_url"].as_str().unwrap();
    assert!(url.starts_with("https://b.example/") && url.ends_with("/webhook?version=2026-02-03"), "{url}");
}
