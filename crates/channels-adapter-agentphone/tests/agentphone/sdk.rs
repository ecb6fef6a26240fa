//! AgentPhone's own SDK against the fake.

use std::process::Command;

use channels_adapter_agentphone::fake::{self, AGENT, API_KEY, SECRET, signed};
use channels_testkit::adapter_suite::FakePlatform;

#[tokio::test]
#[ignore = "needs CHANNELS_PYTHON"]
async fn the_sdk_accepts_the_fakes_webhook_and_answers_through_its_api() {
    let fake = fake::platform().await.unwrap();
    let body = fake.say(0, "Hi").body;
    let request = signed(&body, SECRET, 0);
    let mut python = Command::new(std::env::var("CHANNELS_PYTHON").unwrap());
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agentphone/sdk.py"));
    python.args([fake.server.url(), API_KEY, AGENT, SECRET, &body]);
    python.args(["x-webhook-signature", "x-webhook-timestamp"].map(|name| request.header(name).unwrap()));
    assert!(tokio::task::spawn_blocking(move || python.status().unwrap()).await.unwrap().success());
    assert_eq!(fake.replies(0).len(), 1);
}
