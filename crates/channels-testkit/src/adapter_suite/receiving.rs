//! Cases about what comes in.

use channels_core::adapter::Request;
use channels_core::http::header::CONTENT_TYPE;
use channels_core::settings::Respond;
use channels_core::{ChannelExt, Result};

use super::stage::{CONVERSATION, Stage};
use super::{FakePlatform, skip, webhook};

pub async fn a_message_reaches_the_model_and_is_answered(fake: impl FakePlatform) -> Result<()> {
    const QUESTION: &str = "Größe 日本語 שלום 🦀";
    let stage = Stage::start(fake).await?;
    stage.model.push("**Answer** to it");
    stage.say(QUESTION).await?;
    stage.sees("Answer").await;
    stage.settle().await?;
    assert_eq!(stage.times_remembered(QUESTION), 1, "the next turn must find the message in its memory, once");
    assert_eq!(stage.times_seen("Answer").await, 1, "the reply must show once");
    Ok(())
}

pub async fn a_forged_request_is_refused_and_stores_nothing(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start(fake).await?;
    let event = stage.fake.say(CONVERSATION, "Question");
    let mut forged = stage.fake.forge(&stage.server.wire, &event);
    let has_forgeries = !forged.is_empty();
    // Whatever proves a request, it is not in its body alone.
    let bare = |request: &Request| {
        let headers = request.headers.get(CONTENT_TYPE).map(|kind| (CONTENT_TYPE, kind.clone())).into_iter().collect();
        Request { headers, query: String::new(), ..request.clone() }
    };
    forged.extend(forged.first().map(bare));
    forged.push(webhook(&[("content-type", "application/json")], "{}"));
    for (number, request) in forged.into_iter().enumerate() {
        let status = stage.server.wire.send(request).await?.status();
        assert!(status.is_client_error(), "forged request {number} was answered with {status}");
    }
    assert!(stage.state.conversations().is_empty(), "a forged request was stored");

    stage.model.push("Answer");
    let by_request = stage.offer(&event).await?.is_some();
    assert!(has_forgeries || !by_request, "events come by request, so `forge` must give at least one forgery");
    stage.sees("Answer").await;
    Ok(())
}

pub(super) fn malformed_bodies() -> [String; 8] {
    let deep = "[".repeat(10_000) + &"]".repeat(10_000);
    ["", "{", "null", "[]", "{}", r#"{"type":7,"id":[],"event":"x","message":0}"#, "a=%zz&\u{0}", &deep]
        .map(String::from)
}

pub async fn malformed_events_do_no_harm(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start(fake).await?;
    for body in malformed_bodies() {
        let status = stage.offer(&stage.fake.malformed(&body)).await?.unwrap_or_default();
        assert!(!status.is_server_error(), "the malformed body {body:.20?} got {status}, so it would be sent again");
    }
    stage.settle().await?;
    assert_eq!(stage.model.prompts().len(), 1, "a malformed event started a run");
    Ok(())
}

pub async fn an_unknown_event_is_acknowledged_and_ignored(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start(fake).await?;
    let Some(event) = stage.fake.unknown() else { return skip("the platform has no other events") };
    let status = stage.offer(&event).await?.unwrap_or_default();
    assert!(status.is_success(), "an unknown event got {status}, and platforms disable webhooks that keep failing");
    stage.settle().await?;
    assert_eq!(stage.model.prompts().len(), 1, "an unknown event started a run");
    Ok(())
}

pub async fn a_redelivery_is_answered_once(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start(fake).await?;
    stage.model.push("Answer");
    let event = stage.say("Question").await?;
    stage.deliver(&event).await?;
    stage.sees("Answer").await;
    stage.idle().await;
    let stage = stage.crash().await?;
    stage.deliver(&event).await?;
    stage.settle().await?;
    stage.settle().await?;
    assert_eq!(stage.times_remembered("Question"), 1, "a redelivery was taken for a new message: check `Event::key`");

    stage.model.push("Again");
    stage.say("Question").await?;
    stage.sees("Again").await;
    Ok(())
}

pub async fn the_echo_of_a_reply_is_not_answered(fake: impl FakePlatform) -> Result<()> {
    // With these settings, only knowing itself keeps the bot from answering itself.
    let stage = Stage::start_with(fake, |channel| channel.allow_bots(true).respond(Respond::All)).await?;
    stage.model.push("Answer");
    stage.say("Question").await?;
    stage.sees("Answer").await;
    stage.idle().await;
    let Some(echo) = stage.fake.echo(CONVERSATION) else { return skip("the platform does not echo") };
    stage.deliver(&echo).await?;
    stage.settle().await?;
    stage.settle().await?;
    let (heard, runs) = (stage.times_remembered("Answer"), stage.model.prompts().len());
    assert_eq!((heard, runs), (1, 3), "the bot took its own post for a message: set `Author::is_self`");
    Ok(())
}
