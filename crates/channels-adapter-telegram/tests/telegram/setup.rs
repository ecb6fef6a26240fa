use channels_adapter_telegram::fake::{FakeTelegram, SECRET};
use channels_adapter_telegram::{FACTORY, Mode, Telegram, TelegramConfig};
use channels_agent::{Agent, Server};
use channels_core::adapter::{Failure, Request};
use channels_core::settings::Allow;
use channels_core::{Adapter, Channel, ConfigError};
use channels_testkit::{MemoryState, RecordingHost, ScriptedModel};
use serde_json::{Value, json};

use crate::support::*;

const TOKEN: (&str, &str) = ("TELEGRAM_BOT_TOKEN", "1:hush-key");
const WEBHOOK: (&str, &str) = ("TELEGRAM_WEBHOOK_SECRET_TOKEN", "hush-secret");

fn build(settings: Value, env: &[(&str, &str)]) -> Result<Channel, ConfigError> {
    (FACTORY.build)(settings, &env.iter().copied().collect())
}

#[test]
fn the_mode_follows_the_secret_unless_it_is_set() {
    let polls = |settings, env| build(settings, env).unwrap().adapter.listener().is_some();
    assert!(polls(json!({}), &[TOKEN]));
    assert!(!polls(json!({}), &[TOKEN, WEBHOOK]));
    assert!(polls(json!({ "mode": "polling" }), &[TOKEN, WEBHOOK]));
    assert!(!polls(json!({ "bot_token": " 1:a\r\n", "secret_token": "s" }), &[]));
}

#[test]
fn a_missing_or_wrong_setting_is_named_and_never_quoted() {
    for (settings, env, named) in [
        (json!({}), vec![], "TELEGRAM_BOT_TOKEN is not set"),
        (json!({ "mode": "webhook" }), vec![TOKEN], "TELEGRAM_WEBHOOK_SECRET_TOKEN is not set"),
        (json!({ "bot_token": "1:hush/../x" }), vec![], "bot_token"),
        (json!({ "bot_token": "bot1:hush" }), vec![], "bot_token"),
        (json!({ "secret_token": "hush+=" }), vec![TOKEN], "secret_token"),
        (json!({ "api_url": "localhost:8081" }), vec![TOKEN], "api_url"),
        (json!({ "mode": "poll" }), vec![TOKEN], "polling"),
        (json!({}), vec![TOKEN, ("TELEGRAM_ALLOWED_USER_IDS", "@ann")], "TELEGRAM_ALLOWED_USER_IDS"),
        (json!({}), vec![TOKEN, ("TELEGRAM_ALLOWED_USER_IDS", ",")], "TELEGRAM_ALLOWED_USER_IDS"),
    ] {
        let error = build(settings, &env).unwrap_err().to_string();
        assert!(error.contains(named) && !error.contains("hush"), "{error}");
    }
}

#[test]
fn allowed_ids_become_the_default_allow_list() {
    let channel = build(json!({}), &[TOKEN, ("TELEGRAM_ALLOWED_USER_IDS", "501, 502,")]).unwrap();
    assert_eq!(channel.settings.allow, Some(Allow::from(["501", "502"])));
    assert_eq!(build(json!({}), &[TOKEN]).unwrap().settings.allow, None);
}

#[test]
fn debug_shows_no_secret() {
    let config =
        TelegramConfig { bot_token: Some(TOKEN.1.into()), secret_token: Some(WEBHOOK.1.into()), ..Default::default() };
    let shown = format!("{config:?} {:?}", adapter(config.clone()));
    assert!(!shown.contains("hush"), "{shown}");
}

#[tokio::test]
async fn a_wrong_token_stops_start_up() {
    let fake = FakeTelegram::start().await.unwrap();
    let env = [TOKEN, ("TELEGRAM_API_BASE_URL", &format!("{}/", fake.url()))].into_iter().collect();
    let telegram = Telegram::with_env(TelegramConfig::default(), &env).unwrap();
    let error = telegram.start(RecordingHost::new().cx()).await.unwrap_err();
    assert_eq!(error.failure, Failure::Credentials);
    assert!(error.detail.contains("TELEGRAM_BOT_TOKEN"), "{error}");
}

#[tokio::test]
async fn the_webhook_is_registered_only_with_a_public_url() {
    let fake = FakeTelegram::start().await.unwrap();
    let server = || {
        let agent = Agent::builder("a").responder(ScriptedModel::echo()).adapter(adapter(fake.config(Mode::Webhook)));
        Server::new().agent(agent.build().unwrap()).state(MemoryState::new())
    };
    let started = server().start().await.unwrap().channels().remove(0).started.unwrap();
    assert!(started.summary.contains("set public_url") && started.handle.as_deref() == Some("acme_bot"));
    let error = server().public_url("http://bot.example").start().await.err().unwrap();
    assert!(error.message.contains("HTTPS") && fake.webhook().is_empty(), "{error}");

    server().public_url("https://bot.example").start().await.unwrap();
    assert_eq!(fake.webhook(), "https://bot.example/api/agents/a/channels/telegram/webhook");
    assert_eq!(fake.calls_to("setWebhook")[1].arguments["secret_token"], SECRET);
}

#[tokio::test]
async fn a_webhook_is_deleted_for_polling_only_when_asked() {
    let fake = FakeTelegram::start().await.unwrap();
    fake.set_webhook("https://other.example/their-secret");
    fake.queue(fake.say(DM, ANN, "waiting"));
    let error = adapter(fake.config(Mode::Polling)).start(RecordingHost::new().cx()).await.unwrap_err();
    assert_eq!(error.failure, Failure::Rejected);
    assert!(error.detail.contains("other.example") && error.detail.contains("delete_webhook = true"), "{error}");
    assert!(!error.detail.contains("their-secret") && !fake.webhook().is_empty());

    let config = TelegramConfig { delete_webhook: true, ..fake.config(Mode::Polling) };
    let telegram = adapter(config);
    telegram.start(RecordingHost::new().cx()).await.unwrap();
    telegram.setup().unwrap().prepare().await.unwrap();
    assert_eq!((fake.webhook().as_str(), fake.unconfirmed()), ("", 1));
}

#[tokio::test]
async fn with_no_gateway_only_a_verified_webhook_is_left() {
    let fake = FakeTelegram::start().await.unwrap();
    let host = RecordingHost::new().with_gateway(false);
    let error = adapter(fake.config(Mode::Polling)).start(host.cx()).await.unwrap_err();
    assert!(error.failure == Failure::Rejected && error.detail.contains(WEBHOOK.0), "{error}");

    let telegram = adapter(TelegramConfig { mode: Some(Mode::Polling), ..fake.config(Mode::Webhook) });
    telegram.start(host.cx()).await.unwrap();
    assert_eq!(telegram.receive(request(fake.say(DM, ANN, "hi"))).await.unwrap().events.len(), 1);
}

#[tokio::test]
async fn a_request_is_verified_before_it_is_read() {
    let bot = Bot::new().await;
    let update = bot.fake.say(DM, ANN, "hi");
    let status = async |bot: &Bot, request| match bot.telegram.receive(request).await {
        Ok(received) => received.response.status().as_u16(),
        Err(refusal) => refusal.status.as_u16(),
    };
    let mut wrong = request("not JSON");
    wrong.headers.insert(SECRET_HEADER, "guess".parse().unwrap());
    assert_eq!(status(&bot, wrong).await, 401);
    assert_eq!(status(&bot, Request { headers: Default::default(), ..request(&update) }).await, 401);
    assert_eq!(status(&bot, Request { path: "other".into(), ..request(&update) }).await, 404);
    for body in ["", "null", "[]", "{}", "{\"update_id\":1,"] {
        assert_eq!(status(&bot, request(body)).await, 400, "{body}");
    }
    assert_eq!(status(&bot, request(json!({ "update_id": 1, "hologram": {} }))).await, 200);

    let poller = Bot::on(FakeTelegram::start().await.unwrap(), Mode::Polling).await;
    assert_eq!(status(&poller, request(&update)).await, 401);
}
