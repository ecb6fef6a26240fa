//! Settings, `connect` and `doctor`.

use channels_adapter_linear::FACTORY;
use channels_adapter_linear::fake::{self, API_KEY, CLIENT_ID, CLIENT_SECRET, FakeLinear, SECRET};
use channels_core::Env;
use channels_testkit::ScriptedPerson;
use serde_json::json;

fn person(fake: &FakeLinear) -> ScriptedPerson {
    ScriptedPerson::new(FACTORY)
        .setting("api_url", format!("{}/graphql", fake.server.url()))
        .public_url("https://a.example")
}

#[test]
fn a_mistake_in_the_settings_is_named() {
    for (settings, said) in [
        (json!({}), "set LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET, or LINEAR_API_KEY"),
        (json!({ "api_key": "k" }), "LINEAR_WEBHOOK_SECRET is not set"),
        (json!({ "client_id": "i" }), "LINEAR_CLIENT_SECRET is not set"),
        (json!({ "api_key": "k", "client_id": "i" }), "only one of"),
        (json!({ "api_key": "k", "mode": "agent-sessions" }), "an API key has no agent sessions"),
        (json!({ "api_key": "k", "workspaces": ["*"] }), "only an application"),
        (
            json!({ "client_id": "i", "client_secret": "s", "webhook_secret": "w", "workspaces": ["*"] }),
            "ENCRYPTION_KEY",
        ),
    ] {
        let error = (FACTORY.build)(settings, &Env::default()).unwrap_err().to_string();
        assert!(error.contains(said), "{error}");
    }
}

#[tokio::test]
async fn an_application_is_checked_before_it_is_saved() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake).answer("LINEAR_CLIENT_ID", CLIENT_ID).answer("LINEAR_WEBHOOK_SECRET", SECRET);
    let ann = ann.answer("LINEAR_CLIENT_SECRET", "wrong");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("LINEAR_CLIENT_SECRET") && ann.saved().is_empty(), "{error}");
    let left = ann.answer("LINEAR_CLIENT_SECRET", CLIENT_SECRET).connect().await.unwrap().left;
    assert!(left[0].contains("https://a.example/api/agents/"), "{left:?}");
}

#[tokio::test]
async fn an_admins_key_keeps_one_webhook_and_doctor_finds_it_disabled() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake).answer("kind", "key").answer("LINEAR_API_KEY", API_KEY);
    ann.connect().await.unwrap();
    let ann = ann.public_url("https://b.example");
    ann.connect().await.unwrap();
    let [hook] = &fake.server.world().webhooks.clone()[..] else { panic!() };
    assert!(hook["url"].as_str().unwrap().starts_with("https://b.example/"));
    assert_eq!(hook["secret"], ann.saved()["LINEAR_WEBHOOK_SECRET"]);
    assert_eq!(ann.problems().await, []);
    fake.server.world().webhooks[0]["enabled"] = false.into();
    assert_eq!(ann.problems().await[0].what, "the webhook is disabled");
}

#[tokio::test]
async fn a_members_key_leaves_the_webhook_to_a_person() {
    let fake = fake::platform().await.unwrap();
    fake.server.world().is_plain_member = true;
    let ann = person(&fake).answer("kind", "key").answer("LINEAR_API_KEY", API_KEY);
    assert!(ann.connect().await.unwrap().left[0].contains("Settings > API"));
}
