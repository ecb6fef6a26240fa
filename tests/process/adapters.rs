//! Every adapter, through the binary and its own fake.

use channels_fake::Wire;

use crate::fakes::{FAKES, adapter_lines, server_lines};
use crate::support::{Folder, Mock, Server, eventually, until};

#[test]
fn every_adapter_has_its_fake_listed() {
    let listed: Vec<_> = FAKES.iter().map(|listed| listed.kind).collect();
    assert_eq!(listed, channels_agent::ADAPTERS.iter().map(|factory| factory.kind).collect::<Vec<_>>());
}

#[tokio::test]
async fn every_adapter_answers_from_a_file() {
    let model = Mock::start().await;
    for listed in FAKES {
        let (fake, folder) = ((listed.start)().await, Folder::new());
        let (server, adapter, url) = (server_lines(&*fake), adapter_lines(&*fake), &model.url);
        let settings = format!(
            r#"[server]
{server}
[agents.support]
model = {{ id = "custom/mock", url = "{url}/v1" }}

[agents.support.adapters.chat]
allow = "anyone"
{adapter}"#
        );
        let server = Server::start(&mut folder.write("channels.toml", settings).serve()).await;
        until(listed.kind, || fake.is_connected()).await;
        let wire = Wire::at(&format!("http://{}", server.address), "/api/agents/support/channels/chat").unwrap();
        if let Some(request) = fake.deliver(&wire, &fake.say(0, "Hello marmalade")) {
            let (status, _) = wire.fetch(request).await.unwrap();
            assert!(status.is_success(), "{}: {status}", listed.kind);
        }
        let answer = async || fake.seen(&wire, 0).await.into_iter().find(|shown| shown.text.contains("said marmalade"));
        eventually(listed.kind, answer).await;
    }
}
