//! `connect` and `doctor`.

use channels_adapter_agentphone::FACTORY;
use channels_adapter_agentphone::fake::{self, AGENT, API_KEY, SECRET};
use channels_testkit::ScriptedPerson;

#[tokio::test]
async fn the_webhook_is_set_and_doctor_finds_a_changed_secret() {
    let fake = fake::platform().await.unwrap();
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", fake.server.url()).public_url("https://a.example");
    let ann = ann.answer("AGENTPHONE_AGENT_ID", AGENT).answer("AGENTPHONE_API_KEY", "wrong");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("AGENTPHONE_API_KEY") && ann.saved().is_empty(), "{error}");

    let ann = ann.answer("AGENTPHONE_API_KEY", API_KEY);
    assert_eq!(ann.connect().await.unwrap().problems, []);
    assert_eq!(ann.saved()["AGENTPHONE_WEBHOOK_SECRET"], SECRET);
    fake.server.world().webhook["secret"] = "whsec_new".into();
    assert_eq!(ann.problems().await[0].what, "the webhook's secret is not AGENTPHONE_WEBHOOK_SECRET");
}
