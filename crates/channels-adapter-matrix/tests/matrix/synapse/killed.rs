//! A whole conversation with a server that is killed twice.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use channels_agent::{Agent, Server};
use channels_core::agent::PromptMessage;
use channels_core::{Prompt, ToolCx, tool};
use channels_state_sqlite::SqliteState;
use channels_testkit::Step;

use super::client::{Client, shown};
use crate::support::*;

const TEST: &str = "synapse::killed::a_streamed_reply_and_an_approval_outlast_a_kill";
/// The variable that makes this test the server, and holds its settings.
const JOB: &str = "CHANNELS_MATRIX_SERVER";

/// The test binary as a server. Dropping it is `kill -9`.
struct Process(Child);

impl Process {
    fn start(bot: &Client, person: &Client, folder: &Path, stalls: bool) -> Self {
        let job = json!({ "settings": bot.settings(), "allow": person.id, "folder": folder, "stalls": stalls });
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", TEST, "--ignored"]).env(JOB, job.to_string());
        Self(command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

async fn be_the_server(job: Value) {
    // It ends with the test, however that ends.
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(1);
    });
    let (folder, stalls) = (Path::new(job.string("folder")), job["stalls"] == true);
    let model = ScriptedModel::answering(move |prompt: &Prompt| match prompt.messages.last() {
        Some(PromptMessage::User(_)) if prompt.last_user_text().contains("Thanks") => Step::text("Welcome."),
        Some(PromptMessage::User(_)) => {
            let step = Step::text("Checking the pad. ").pause(Duration::from_millis(500)).then_text("It is clear. ");
            if stalls { step.then_hang() } else { step.then_text("Ready.").then_call("launch", json!({})) }
        }
        _ => Step::deltas(["We have ", "lift-off."], Duration::from_millis(300)),
    });
    let launches = folder.join("launches");
    let launch = tool("launch", "Launches it", move |_: Value, _: ToolCx| {
        let file = std::fs::File::options().create(true).append(true).open(&launches);
        async move { Ok(file?.write_all(b"once").map(|()| "launched".to_owned())?) }
    });
    let channel = channel(job["settings"].clone()).allow([job.string("allow")]).streaming(true);
    let channel = channel.update_interval(Duration::from_millis(100));
    let agent = Agent::builder("support").responder(model).adapter(channel).tool(launch.require_approval());
    let store = SqliteState::open(folder.join("channels.db").to_str().unwrap()).unwrap();
    let _running = Server::new().agent(agent.build().unwrap()).state(store).start().await.unwrap();
    std::future::pending().await
}

#[tokio::test]
#[ignore = "needs Synapse: cargo xtask with-synapse"]
async fn a_streamed_reply_and_an_approval_outlast_a_kill() {
    if let Ok(job) = std::env::var(JOB) {
        return be_the_server(serde_json::from_str(&job).unwrap()).await;
    }
    let (bot, ann, bob) = (Client::register().await, Client::register().await, Client::register().await);
    let (room, folder) = (ann.create(json!({ "invite": [bot.id, bob.id] })).await, tempfile::tempdir().unwrap());
    let says = |text: &'static str| move |event: &Value| shown(event).is_some_and(|shown| shown.contains(text));

    let server = Process::start(&bot, &ann, folder.path(), true);
    ann.sees_member(&room, &bot, "join").await;
    let mention = json!({ "msgtype": "m.text", "body": "Launch it", "m.mentions": { "user_ids": [bot.id] } });
    let root = ann.send(&room, MESSAGE, mention).await;
    // The model never ends this reply, so what shows is a preview.
    let preview = ann.sees(&room, says("It is clear.")).await;
    assert_eq!(preview["content"]["m.relates_to"]["event_id"], *root);
    drop(server);

    let server = Process::start(&bot, &ann, folder.path(), false);
    let prompt = shown(&ann.sees(&room, says("approve ")).await).unwrap();
    let code: String = prompt.rsplit("approve ").next().unwrap().chars().take(7).collect();
    drop(server);
    assert!(!folder.path().join("launches").exists());

    ann.send(&room, MESSAGE, related(words(&format!("approve {code}")), "m.thread", &root)).await;
    let _server = Process::start(&bot, &ann, folder.path(), false);
    ann.sees(&room, says("We have lift-off.")).await;
    // Replies keep their order, so nothing is still to be sent again after this one.
    ann.send(&room, MESSAGE, related(words("Thanks"), "m.thread", &root)).await;
    ann.sees(&room, says("Welcome.")).await;

    assert_eq!(std::fs::read_to_string(folder.path().join("launches")).unwrap(), "once");
    let screen = ann.screen(&room, &bot).await;
    for text in ["Checking the pad.", "It is clear. Ready.", "We have", "Welcome."] {
        assert_eq!(screen.concat().matches(text).count(), 1, "{text} in {screen:#?}");
    }
    assert!(ann.events(&room).await.iter().any(|event| event["content"]["m.new_content"].is_object()));
}
