//! `connect` and `doctor`.

use channels_adapter_sendblue::FACTORY;
use channels_adapter_sendblue::fake::{self, API_KEY, API_SECRET};
use channels_testkit::ScriptedPerson;
use serde_json::json;

#[tokio::test]
async fn the_keys_are_checked_and_only_our_own_webhooks_move() {
    let fake = fake::platform().await.unwrap();
    let other = json!({ "url": "https://crm.example/hook" });
    fake.server.world().webhooks.insert("receive".into(), vec![other.clone()]);
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", fake.server.url()).public_url("https://a.example");
    let ann = ann.answer("SENDBLUE_API_KEY", API_KEY).answer("SENDBLUE_FROM_NUMBER", "+1 555 010 0000");
    let ann = ann.answer("SENDBLUE_API_SECRET", "wrong");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("SENDBLUE_API_SECRET") && ann.saved().is_empty(), "{error}");

    let ann = ann.answer("SENDBLUE_API_SECRET", API_SECRET);
    ann.connect().await.unwrap();
    let ann = ann.public_url("https://b.example");
    assert_eq!(ann.problems().await.len(), 1);
    ann.connect().await.unwrap();
    ann.connect().await.unwrap();
    assert_eq!(ann.problems().await, []);
    let hooks = fake.server.world().webhooks.clone();
    assert_eq!(hooks["receive"], [vec![other], hooks["outbound"].clone()].concat());
    assert_eq!(hooks["outbound"][0]["secret"], ann.saved()["SENDBLUE_WEBHOOK_SECRET"]);
}
