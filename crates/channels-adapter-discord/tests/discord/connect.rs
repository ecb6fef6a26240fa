//! `channels connect` and `channels doctor`.

use channels_adapter_discord::FACTORY;
use channels_core::setup::Level;
use channels_testkit::{RecordingHost, ScriptedPerson};

use crate::support::*;

const VARIABLE: &str = "DISCORD_BOT_TOKEN";

async fn start() -> (FakeDiscord, ScriptedPerson) {
    let fake = FakeDiscord::start().await.unwrap();
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", fake.config().api_url.unwrap());
    (fake, ann)
}

#[tokio::test]
async fn connect_mends_what_doctor_only_reports() {
    let (fake, ann) = start().await;
    fake.gateway(|gateway| gateway.allows_content = false);
    let ann = ann.variable(VARIABLE, TOKEN);
    let problems = ann.problems().await;
    assert_eq!(problems.iter().map(|it| it.level).collect::<Vec<_>>(), [Level::Broken, Level::Warning]);
    assert!(problems[0].fix.contains("Message Content Intent") && problems[1].what.contains("commands"));
    assert!(fake.calls().iter().all(|call| call.route.starts_with("GET")));

    let connected = ann.connect().await.unwrap();
    assert!(connected.started.summary.contains("https://discord.com/oauth2/authorize?client_id=900"));
    // The members intent, which the app had, stays on.
    assert_eq!(fake.calls_to("PATCH /applications/@me")[0].body, json!({ "flags": (1 << 19) | (1 << 15) }));
    assert_eq!(ann.problems().await, []);
}

#[tokio::test]
async fn only_a_token_that_works_is_saved() {
    let (_fake, ann) = start().await;
    let error = ann.clone().answer(VARIABLE, "wrong").connect().await.unwrap_err().to_string();
    assert!(error.contains(VARIABLE) && ann.saved().is_empty(), "{error}");
    ann.clone().answer(VARIABLE, TOKEN).connect().await.unwrap();
    assert_eq!(ann.saved()[VARIABLE], TOKEN);
}

#[tokio::test]
async fn a_bot_in_no_server_gets_its_invite_link() {
    let (fake, ann) = start().await;
    fake.inject("GET /users/@me/guilds", Fault::Answer(200, json!([])));
    let problems = ann.answer(VARIABLE, TOKEN).connect().await.unwrap().problems;
    assert!(problems[0].fix.starts_with("Add the bot to a server: https://discord.com/oauth2/authorize?client_id=900"));
}

#[tokio::test]
async fn the_endpoint_is_needed_only_with_the_gateway_off() {
    let (fake, ann) = start().await;
    let ann = ann.answer(VARIABLE, TOKEN).setting("gateway", false).public_url("https://bot.example");
    assert!(ann.connect().await.unwrap().left[0].contains("`channels serve`"));
    assert_eq!(ann.problems().await[0].what, "no webhook is registered");

    let discord = fake.adapter().unwrap();
    discord.start(RecordingHost::new().cx()).await.unwrap();
    discord.registrar().unwrap().register("https://bot.example/api/agents/test/channels/test/webhook").await.unwrap();
    assert_eq!(ann.problems().await, []);
    let elsewhere = ann.setting("gateway", true).public_url("https://other.example").problems().await;
    assert!(elsewhere[0].fix.starts_with("Clear Interactions Endpoint URL"));
}
