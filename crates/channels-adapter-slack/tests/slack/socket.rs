use std::time::Duration;

use channels_adapter_slack::SlackConfig;
use channels_adapter_slack::fake::{ANN, APP_TOKEN, CHANNEL, DM, Webhook};
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::{Adapter, EventKind};
use channels_testkit::eventually;
use serde_json::json;
use tokio::task::JoinHandle;

use crate::support::{Bot, message_of};

async fn start(token: &str) -> (Bot, JoinHandle<PlatformResult<()>>) {
    let bot = Bot::with(SlackConfig { app_token: Some(token.into()), ..Default::default() }).await;
    let (slack, cx) = (bot.slack.clone(), bot.host.cx());
    (bot, tokio::spawn(async move { slack.listener().unwrap().listen(&cx).await }))
}

pub async fn connected() -> (Bot, JoinHandle<PlatformResult<()>>) {
    let (bot, listening) = start(APP_TOKEN).await;
    eventually(|| bot.host.connections() == 1).await;
    (bot, listening)
}

fn say(bot: &Bot, text: &str) -> String {
    bot.fake.push(&Webhook::event("message", &bot.fake.write(DM, None, ANN, text)))
}

#[tokio::test]
async fn frames_are_stored_in_order_and_all_acknowledged_before_a_disconnect() {
    let (bot, listening) = connected().await;
    let texts: Vec<_> = (0..600).map(|number| number.to_string()).collect();
    let mut sent: Vec<_> = texts.iter().map(|text| say(&bot, text)).collect();
    bot.fake.push_frame("not JSON");
    sent.push(bot.fake.push(&Webhook::event("hologram", &json!({}))));
    sent.push(bot.fake.push(&Webhook::command(&bot.fake, CHANNEL, ANN, "/bot stop")));
    bot.fake.push_frame(json!({ "type": "disconnect", "reason": "refresh_requested" }));
    listening.await.unwrap().unwrap();

    let mut events = bot.host.events();
    assert!(matches!(events.pop().unwrap().kind, EventKind::Command(command) if command.name == "stop"));
    assert_eq!(events.iter().map(|event| message_of(event).text.clone()).collect::<Vec<_>>(), texts);
    assert_eq!(bot.fake.acks(), sent);
}

#[tokio::test]
async fn what_was_not_stored_is_not_acknowledged() {
    let (bot, _listening) = connected().await;
    bot.host.refuse(true);
    say(&bot, "refused");
    eventually(|| bot.host.refusals() > 0).await;
    bot.host.refuse(false);
    let stored = say(&bot, "stored");
    eventually(|| !bot.fake.acks().is_empty()).await;
    assert_eq!(bot.fake.acks(), [stored]);
}

#[tokio::test]
async fn a_socket_that_answers_neither_ping_nor_close_is_dropped_on_a_deadline() {
    let (bot, listening) = connected().await;
    bot.fake.fall_silent();
    tokio::time::pause();
    let started = tokio::time::Instant::now();
    let error = listening.await.unwrap().unwrap_err();
    assert_eq!((error.failure, &*error.detail), (Failure::Transient, "the socket answered no ping in time"));
    assert!(started.elapsed() < Duration::from_secs(30));
}

#[tokio::test]
async fn a_quiet_socket_that_answers_pings_stays_open() {
    let (bot, listening) = connected().await;
    for _ in 0..4 {
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(16)).await;
        tokio::time::resume();
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    say(&bot, "still here");
    eventually(|| bot.fake.acks().len() == 1).await;
    assert!(!listening.is_finished());
}

#[tokio::test]
async fn what_reconnecting_cannot_cure_names_its_fix() {
    let (_bot, listening) = start("xapp-wrong").await;
    let error = listening.await.unwrap().unwrap_err();
    assert!(error.failure == Failure::Credentials && error.detail.contains("SLACK_APP_TOKEN"), "{error}");

    let (bot, listening) = connected().await;
    bot.fake.push_frame(json!({ "type": "disconnect", "reason": "link_disabled" }));
    assert_eq!(listening.await.unwrap().unwrap_err().failure, Failure::Rejected);
}
