//! The example `deployments/remote-agent` as it is shipped, with Pydantic AI's own AG-UI server.

use std::process::Command;

use channels_adapter_slack::fake::{ANN, BOT_USER, CHANNEL, FakeSlack, Webhook};
use serde_json::Value;

use crate::support::*;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/deployments/remote-agent");

async fn deliver(server: &Server, webhook: Webhook) {
    let request = webhook.request();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let post = client.post(format!("http://{}/api/agents/orders/channels/slack/webhook", server.address));
    assert_eq!(post.headers(request.headers).body(request.body).send().await.unwrap().status(), 200);
}

async fn message_with(slack: &FakeSlack, words: &str) -> Value {
    eventually(words, async || slack.bot_messages().into_iter().find(|message| message.to_string().contains(words)))
        .await
}

#[tokio::test]
#[ignore = "needs Pydantic AI in CHANNELS_PYTHON"]
async fn deployment_remote_agent() {
    let mut uvicorn = Command::new(std::env::var_os("CHANNELS_PYTHON").expect("set CHANNELS_PYTHON"));
    let mut agent = Process::spawn(
        uvicorn.args(["-B", "-m", "uvicorn", "agent:app", "--port", "0"]).current_dir(EXAMPLE).env_clear(),
    );
    let url = eventually("the agent listens", async || {
        agent.log().split_whitespace().find(|word| word.starts_with("http://127.0.0.1:")).map(str::to_owned)
    });
    let (url, slack, folder) = (url.await, FakeSlack::start().await.unwrap(), Folder::new());
    let variables = slack.env().into_iter().chain([("AGENT_URL", url)]);
    folder.write(".env", variables.map(|(name, value)| format!("{name}={value}\n")).collect::<String>());
    folder.write("channels.toml", std::fs::read(format!("{EXAMPLE}/channels.toml")).unwrap());
    let mention = |thread, text| {
        Webhook::event("app_mention", &slack.write(CHANNEL, thread, ANN, &format!("<@{BOT_USER}> {text}")))
    };

    let mut server = Server::start(&mut folder.serve()).await;
    deliver(&server, mention(None, "refund my order")).await;
    let card = message_with(&slack, "Run refund?").await;
    let shown = message_with(&slack, "Order 0 has shipped.").await;
    let tasks: Vec<_> =
        shown["tasks"].as_object().unwrap().values().map(|task| (&task["title"], &task["status"])).collect();
    assert_eq!(tasks, [(&"find_order".into(), &"complete".into())]);

    server.stop().await;
    let server = Server::start(&mut folder.serve()).await;
    let buttons = card["blocks"].as_array().unwrap().iter().find(|block| block["type"] == "actions").unwrap();
    deliver(&server, Webhook::action(&card, ANN, &buttons["elements"][0])).await;
    let refunded = format!("Order 0 was refunded for {ANN}.");
    let answers =
        || slack.bot_texts().iter().filter(|text| text.contains("has shipped") && text.contains(&refunded)).count();
    until("the answer", || answers() == 1).await;

    // The scripted model repeats the results in its history, so the agent has them back.
    let thread = card["thread_ts"].as_str();
    deliver(&server, mention(thread, "say that again")).await;
    until("the second answer", || answers() == 2).await;

    agent.signal("KILL");
    agent.exit_code().await;
    deliver(&server, mention(thread, "still there?")).await;
    message_with(&slack, "Error").await;
    assert_eq!(slack.bot_texts().iter().filter(|text| text.contains("Error")).count(), 1);
}
