//! `channels connect`, `channels doctor`, and the check of scopes at start-up.

use channels_adapter_slack::FACTORY;
use channels_adapter_slack::fake::{APP_ID, APP_TOKEN, BOT_TOKEN, CONFIG_TOKEN, FakeSlack, SIGNING_SECRET};
use channels_core::Adapter;
use channels_core::setup::Level;
use channels_testkit::{RecordingHost, ScriptedPerson};
use serde_json::{Value, json};
use url::Url;

const WEBHOOK: &str = "https://bot.example/api/agents/test/channels/test/webhook";

async fn start() -> (FakeSlack, ScriptedPerson) {
    let fake = FakeSlack::start().await.unwrap();
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", format!("{}/api", fake.url()));
    (fake, ann.answer("SLACK_BOT_TOKEN", BOT_TOKEN).answer("SLACK_APP_TOKEN", APP_TOKEN))
}

#[tokio::test]
async fn the_link_holds_the_manifest_that_the_api_accepts() {
    let (fake, ann) = start().await;
    assert_eq!(ann.connect().await.unwrap().started.summary, "@acme in Acme, by Socket Mode");
    assert_eq!(ann.saved().into_values().collect::<Vec<_>>(), [APP_TOKEN, BOT_TOKEN]);
    assert_eq!(ann.problems().await, []);
    let link = Url::parse(ann.heard().lines().find(|line| line.starts_with("https://")).unwrap()).unwrap();
    let linked: Value = serde_json::from_str(&link.query_pairs().last().unwrap().1).unwrap();
    assert_eq!(linked["settings"]["socket_mode_enabled"], true);

    let ann = ann.answer("SLACK_APP", "api").answer("SLACK_APP_CONFIG_TOKEN", CONFIG_TOKEN);
    ann.connect_again().await.unwrap();
    assert_eq!(fake.manifest(), linked);
    assert!(!ann.saved().contains_key("SLACK_APP_CONFIG_TOKEN"));
}

#[tokio::test]
async fn either_token_being_wrong_is_named_and_nothing_is_saved() {
    for (name, token) in
        [("SLACK_BOT_TOKEN", "xoxb-wrong"), ("SLACK_APP_TOKEN", "xapp-wrong"), ("SLACK_APP_TOKEN", BOT_TOKEN)]
    {
        let (_fake, ann) = start().await;
        let error = ann.clone().answer(name, token).connect().await.unwrap_err().to_string();
        assert!(error.contains(name) && !error.contains(token) && ann.saved().is_empty(), "{error}");
    }
}

#[tokio::test]
async fn a_configuration_token_moves_the_request_urls() {
    let (fake, ann) = start().await;
    let ann =
        ann.answer("SLACK_APP", "api").answer("SLACK_EVENTS", "webhook").answer("SLACK_APP_CONFIG_TOKEN", CONFIG_TOKEN);
    assert!(ann.connect().await.unwrap().left[1].contains("Request URL"));
    assert_eq!([&ann.saved()["SLACK_SIGNING_SECRET"], &ann.saved()["SLACK_APP_ID"]], [SIGNING_SECRET, APP_ID]);

    let ann = ann.variable("SLACK_APP_CONFIG_TOKEN", CONFIG_TOKEN).public_url("https://bot.example");
    assert_eq!(ann.problems().await[0].level, Level::Broken);
    let slack = ann.channel().unwrap().adapter;
    for _ in 0..2 {
        slack.registrar().unwrap().register(WEBHOOK).await.unwrap();
    }
    for url in [
        "/settings/event_subscriptions/request_url",
        "/settings/interactivity/request_url",
        "/features/slash_commands/0/url",
    ] {
        assert_eq!(fake.manifest().pointer(url), Some(&json!(WEBHOOK)));
    }
    assert_eq!(fake.calls("apps.manifest.update").len(), 1);
    assert_eq!(ann.problems().await, []);
}

#[tokio::test]
async fn a_token_that_can_post_but_not_read_direct_messages_is_found_at_start_up() {
    let (fake, ann) = start().await;
    fake.remove_scope("im:history");
    let summary = fake.adapter().unwrap().start(RecordingHost::new().cx()).await.unwrap().summary;
    assert!(summary.contains("lacks im:history") && summary.contains("reinstall the app"), "{summary}");

    let problem = ann.connect().await.unwrap().problems.remove(0);
    assert_eq!((problem.level, &*problem.what), (Level::Broken, "the bot token lacks im:history"));
    assert_eq!(ann.setting("scopes", ["chat:write"]).problems().await, []);
}
