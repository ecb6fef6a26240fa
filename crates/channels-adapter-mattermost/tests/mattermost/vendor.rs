//! Mattermost's own client works with the fake, and the adapter reads what it wrote there.

use std::process::Command;

use crate::support::*;

#[tokio::test]
#[ignore = "needs Node and CHANNELS_NODE_MODULES"]
async fn the_vendors_client_works_with_the_fake() {
    let alone = Alone::new().await;
    let root = alone.post(json!({ "message": "Question" }));
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mattermost/vendor.cjs"));
    node.args([alone.fake.server.url(), fake::TOKEN, CHANNEL, root.string("id"), ANN]);
    node.env("NODE_PATH", std::env::var("CHANNELS_NODE_MODULES").unwrap());
    let output = tokio::task::spawn_blocking(move || node.output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let thread = ThreadRef::new(ThreadKind::Thread, CHANNEL).with_topic(root.string("id"));
    let page = alone.adapter.history().unwrap().read(&thread, None, 10).await.unwrap();
    assert_eq!(page.messages.iter().map(|earlier| &*earlier.message.text).collect::<Vec<_>>(), ["Question", "Answer"]);
    assert_eq!(page.messages[1].message.attachments[0].name, "a.txt");
}
