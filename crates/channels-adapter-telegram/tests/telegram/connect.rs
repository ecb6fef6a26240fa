//! `channels connect` and `channels doctor`.

use channels_adapter_telegram::fake::FakeTelegram;
use channels_adapter_telegram::{FACTORY, Mode};
use channels_core::setup::Level;
use channels_testkit::ScriptedPerson;
use serde_json::{Value, json};

use crate::support::*;

const TOKEN: &str = "TELEGRAM_BOT_TOKEN";
const WEBHOOK: &str = "https://bot.example/api/agents/test/channels/test/webhook";

async fn start() -> (FakeTelegram, ScriptedPerson) {
    let fake = FakeTelegram::start().await.unwrap();
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", fake.url()).answer(TOKEN, fake.token());
    (fake, ann)
}

#[tokio::test]
async fn a_token_is_all_that_polling_needs_and_the_bots_own_commands_stay() {
    let (fake, ann) = start().await;
    let telegram = adapter(fake.config(Mode::Polling));
    let own = json!([{ "command": "help", "description": "Ours" }, { "command": "deploy", "description": "Ours" }]);
    let _: Value = telegram.call_raw("setMyCommands", &json!({ "commands": own })).await.unwrap();
    assert!(ann.connect().await.unwrap().started.summary.starts_with("@acme_bot, polling"));
    assert_eq!(ann.saved().keys().collect::<Vec<_>>(), [TOKEN]);
    let menu: Vec<Value> = telegram.call_raw("getMyCommands", &json!({})).await.unwrap();
    assert_eq!(menu.iter().map(|it| &it["command"]).collect::<Vec<_>>(), ["help", "deploy", "stop", "new", "mute"]);
    assert_eq!(menu[0]["description"], "Ours");
    assert_eq!(ann.problems().await, []);
}

#[tokio::test]
async fn a_wrong_token_is_named_and_nothing_is_saved() {
    let (_fake, ann) = start().await;
    for token in ["1:wrong", "no token"] {
        let error = ann.clone().answer(TOKEN, token).connect().await.unwrap_err().to_string();
        assert!(error.contains(TOKEN) && !error.contains(token) && ann.saved().is_empty(), "{error}");
    }
}

#[tokio::test]
async fn with_a_public_url_it_gets_a_webhook_with_a_new_secret() {
    let (fake, ann) = start().await;
    let ann = ann.public_url("https://bot.example");
    ann.connect().await.unwrap();
    assert_eq!(fake.webhook(), WEBHOOK);
    assert_eq!(fake.calls_to("setWebhook")[0].arguments["secret_token"], ann.saved()["TELEGRAM_WEBHOOK_SECRET_TOKEN"]);
    assert_eq!(ann.problems().await, []);

    fake.set_webhook("https://other.example/");
    assert_eq!(ann.problems().await[0].level, Level::Broken);
    assert_eq!(fake.webhook(), "https://other.example/");
}

#[tokio::test]
async fn another_programs_bot_is_taken_over_only_on_a_yes() {
    let (fake, ann) = start().await;
    fake.set_webhook("https://other.example/their-secret");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("other.example") && !error.contains("their-secret"), "{error}");
    assert!(ann.saved().is_empty() && !fake.webhook().is_empty());
    ann.answer("TELEGRAM_TAKE_OVER", "yes").connect().await.unwrap();
    assert_eq!(fake.webhook(), "");
}

#[tokio::test]
async fn doctor_only_reads_even_where_a_server_would_delete_the_webhook() {
    let (fake, ann) = start().await;
    fake.set_webhook("https://other.example/");
    let problems = ann.variable(TOKEN, fake.token()).setting("delete_webhook", true).problems().await;
    assert_eq!(problems.iter().map(|it| &it.fix).collect::<Vec<_>>(), ["Run `channels connect telegram`."]);
    assert!(fake.calls().iter().all(|call| call.method.starts_with("get")));
}
