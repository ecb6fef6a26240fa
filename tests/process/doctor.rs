//! `channels doctor`, and the commands that only print.

use channels_adapter_telegram::fake::Fault;
use serde_json::Value;

use crate::support::*;

#[tokio::test]
async fn one_run_shows_all_that_is_wrong_each_with_its_fix() {
    let world = World::new().await;
    world.slack.remove_scope("im:history");
    world.telegram.fail("getMe", Fault::Refuse(400, "\u{1b}]0;owned\u{7}\u{9b}2J".into()));
    let more = "mcp.ops.url = '${MOCK_URL}/mcp'\nmcp.gone.command = ['./gone']\nadapters.discord = {}\n\
                [agents.b]\nmodel = { id = 'custom/x', url = '${MOCK_URL}/nowhere' }\nadapters.web = {}\n\
                [state]\nurl = 'sqlite://no/folder.db'";
    world.folder.write("channels.toml", world.settings(more));
    let report = Process::ends_with(1, &mut world.folder.channels(&["doctor"])).await;
    for expected in [
        "warn  settings: other users can read .env",
        "FAIL  store: ",
        "its folder does not exist",
        "FAIL  b/model: custom/x",
        "ok    support/model: custom/mock answers",
        "ok    support/mcp/ops: tools: 1",
        "FAIL  support/mcp/gone: ",
        "FAIL  support/discord: channels.toml:6: agents.support.adapters.discord: DISCORD_BOT_TOKEN is not set",
        "FAIL  support/slack: the bot token lacks im:history\n      Fix: Add that under OAuth & Permissions, and reinstall",
        "FAIL  support/telegram: Telegram answered 400",
    ] {
        assert_has(&report, expected);
    }
    let lines: Vec<_> = report.lines().collect();
    assert!(lines.windows(2).all(|pair| !pair[0].starts_with("FAIL") || pair[1].starts_with("      Fix: ")));
    assert!(!report.contains(|c: char| c.is_control() && c != '\n'), "{report:?}");
    assert_lacks(&report, MODEL_KEY);
    assert!(world.mock.runs().is_empty());
}

#[tokio::test]
async fn a_missing_scope_is_named_when_the_server_starts() {
    let world = World::new().await;
    world.slack.remove_scope("im:history");
    let mut server = Server::start(world.folder.serve().args(["--log-format", "json"])).await;
    let warning = "lacks im:history. Add that under OAuth & Permissions, and reinstall the app";
    assert_has(&server.stdout(), warning);
    server.stop().await;
    let lines: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["level"] == "WARN" && line["message"].as_str().unwrap().contains("im:history"))
    );
}

#[tokio::test]
async fn check_refuses_server_values_that_serve_would() {
    let folder = Folder::new();
    for line in [
        "listen = '4111'",
        "listen = 'http://localhost:4111'",
        "listen = 'localhost:99999'",
        "public_url = 'bot.example.com'",
        "public_url = 'https://bot.example.com/?a'",
        "public_url = 'https://me:hush@bot.example.com'",
        "lease_ttl = '1ms'",
        "max_concurrent_runs = 0",
        "drain_token = 'hush'",
    ] {
        folder.write("channels.toml", format!("[server]\n{line}\n[agents.a]\nmodel = 'ollama/x'\nadapters.web = {{}}"));
        let error = Process::ends_with(2, &mut folder.channels(&["check"])).await;
        assert_has(&error, &format!("channels.toml:2: server.{}: must ", line.split(' ').next().unwrap()));
        assert_lacks(&error, "hush");
    }
}

#[tokio::test]
async fn the_schema_is_whole_and_the_completions_know_the_commands() {
    let folder = Folder::new();
    let text = Process::ends_with(0, &mut folder.channels(&["schema"])).await;
    let schema: Value = serde_json::from_str(&text).unwrap();
    for target in text.split("\"$ref\": \"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(schema.pointer(target).is_some(), "{target}");
    }
    let telegram = &schema["$defs"]["telegram"];
    assert!(telegram["properties"]["bot_token"].is_object() && telegram["properties"]["allow"].is_object());
    assert_eq!(telegram["additionalProperties"], false);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(&Process::ends_with(0, &mut folder.channels(&["completions", shell])).await, "callback-port");
    }
}
