//! The example `deployments/remote-agent` as it is shipped, with Pydantic AI's own AG-UI server.

use std::process::Command;

use channels_adapter_slack::fake::{ANN, BOT_USER, CHANNEL, FakeSlack, Webhook};

use super::{EXAMPLES, deliver, deploy, message_with, press};
use crate::support::*;

#[tokio::test]
#[ignore = "needs Pydantic AI in CHANNELS_PYTHON"]
async fn deployment_remote_agent() {
    let mut uvicorn = Command::new(std::env::var_os("CHANNELS_PYTHON").expect("set CHANNELS_PYTHON"));
    let mut agent = Process::spawn(
        uvicorn
            .args(["-B", "-m", "uvicorn", "agent:app", "--port", "0"])
            .current_dir(format!("{EXAMPLES}/remote-agent"))
            .env_clear(),
    );
    let url = eventually("the agent listens", async || {
        agent.log().split_whitespace().find(|word| word.starts_with("http://127.0.0.1:")).map(str::to_owned)
    });
    let (url, slack) = (url.await, FakeSlack::start().await.unwrap());
    let folder = deploy("remote-agent", &[], slack.env().into_iter().chain([("AGENT_URL", url)]));
    let mention = |thread, text| {
        Webhook::event("app_mention", &slack.write(CHANNEL, thread, ANN, &format!("<@{BOT_USER}> {text}"))).request()
    };

    let mut server = Server::start(&mut folder.serve()).await;
    deliver(&server, "orders/slack", mention(None, "refund my order")).await;
    let card = message_with(&slack, "Run refund?").await;
    let shown = message_with(&slack, "Order 0 has shipped.").await;
    let tasks: Vec<_> =
        shown["tasks"].as_object().unwrap().values().map(|task| (&task["title"], &task["status"])).collect();
    assert_eq!(tasks, [(&"find_order".into(), &"complete".into())]);

    server.stop().await;
    let server = Server::start(&mut folder.serve()).await;
    deliver(&server, "orders/slack", press(&card, ANN)).await;
    let refunded = format!("Order 0 was refunded for {ANN}.");
    let answers =
        || slack.bot_texts().iter().filter(|text| text.contains("has shipped") && text.contains(&refunded)).count();
    until("the answer", || answers() == 1).await;

    // The scripted model repeats the results in its history, so the agent has them back.
    let thread = card["thread_ts"].as_str();
    deliver(&server, "orders/slack", mention(thread, "say that again")).await;
    until("the second answer", || answers() == 2).await;

    agent.signal("KILL");
    agent.exit_code().await;
    deliver(&server, "orders/slack", mention(thread, "still there?")).await;
    message_with(&slack, "Error").await;
    assert_eq!(slack.bot_texts().iter().filter(|text| text.contains("Error")).count(), 1);
}
