//! Sendblue's own SDK against the fake.

use std::process::Command;

use channels_adapter_sendblue::fake::{self, API_KEY, API_SECRET, LINE, person};

#[tokio::test]
#[ignore = "needs node and CHANNELS_NODE_MODULES"]
async fn the_sdk_works_against_the_fake() {
    let fake = fake::platform().await.unwrap();
    fake.server.world().add(&person(0), LINE, "team", "Hi");
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sendblue/sdk.mjs"));
    node.args([fake.server.url(), API_KEY, API_SECRET, LINE, &person(0)]);
    assert!(tokio::task::spawn_blocking(move || node.status().unwrap()).await.unwrap().success());
    assert_eq!(fake.replies(0).len(), 1);
}
