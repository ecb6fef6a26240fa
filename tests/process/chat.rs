//! `channels chat`, with its input from a pipe.

use serde_json::json;

use crate::support::*;

async fn chat(world: &World, code: i32, input: &str) -> String {
    Process::typed_into(code, &mut world.folder.channels(&["chat"]), input).await
}

#[tokio::test]
async fn it_remembers_the_talk_and_leaves_the_platforms_and_a_running_server_alone() {
    let world = World::new().await;
    let _server = world.serve().await;
    let calls = world.telegram.calls().len();
    let said = chat(&world, 0, "one\n\ntwo\r\n/new\nthree").await;
    assert!(said.starts_with(&format!("{}\n{}\n", answer_to("one"), answer_to("two"))), "{said}");
    let prompts: Vec<_> =
        world.mock.prompts().iter().map(|prompt| prompt.to_string().contains("You said one")).collect();
    assert_eq!(prompts, [false, true, false]);
    assert_eq!(world.telegram.calls().len(), calls);
}

#[tokio::test]
async fn a_call_runs_only_on_a_yes() {
    let world = World::new().await;
    let tools = "approvers = ['someone-else']\nmcp.ops = { url = '${MOCK_URL}/mcp', require_approval = true }";
    world.folder.write("channels.toml", world.settings(tools));
    let said = chat(&world, 0, "delete a.txt\n\ndelete b.txt\nY\ndelete c.txt\n").await;
    assert_eq!(world.mock.runs(), [json!({ "path": "b.txt" })]);
    for part in
        ["Run delete_file {\"path\":\"a.txt\"}? [y/N]", "[delete_file was denied]", "[delete_file returned: deleted]"]
    {
        assert_has(&said, part);
    }
}

#[tokio::test]
async fn a_reply_cannot_drive_the_terminal_and_a_failed_one_is_an_error() {
    let world = World::new().await;
    let said = chat(&world, 0, "a\u{1b}[2Jb\u{9b}c\u{8}d\u{202e}e").await;
    assert!(
        said.contains("You said a") && said.chars().all(|c| c == '\n' || !c.is_control() && c != '\u{202e}'),
        "{said:?}"
    );
    assert_lacks(&chat(&world, 1, "refuse").await, MODEL_KEY);
}
