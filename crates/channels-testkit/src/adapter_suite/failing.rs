//! Cases in which the platform or the server fails.

use std::time::Duration;

use channels_core::adapter::{Failure, PlatformError};
use channels_core::settings::TextFormat;
use channels_core::{ChannelExt, Result};

use super::receiving::malformed_bodies;
use super::replying::{LongReply, begin_stream};
use super::stage::{CONVERSATION, Stage, wait};
use super::{FakePlatform, Trouble, logs, skip};
use crate::Gate;

/// What the adapter makes of a trouble.
async fn error_for(stage: &Stage<impl FakePlatform>, trouble: Trouble) -> Result<PlatformError> {
    stage.fake.inject(trouble);
    let error = stage.send("Probe", TextFormat::Plain).await.err();
    Ok(error.ok_or_else(|| format!("`send` hid {trouble:?}: it must make one attempt and report how that ended"))?)
}

/// Checks what the adapter makes of a trouble, and then that a reply gets through it.
async fn reply_through(
    fake: impl FakePlatform,
    trouble: Trouble,
    must_be: &str,
    is: fn(&Failure) -> bool,
) -> Result<()> {
    let stage = Stage::start(fake).await?;
    if stage.is_tailed() {
        return skip("nothing is sent");
    }
    stage.settle().await?;
    let failure = error_for(&stage, trouble).await?.failure;
    assert!(is(&failure), "{trouble:?} must be {must_be}, not {failure:?}");

    stage.fake.inject(trouble);
    stage.model.push("Answer");
    stage.say("Question").await?;
    stage.sees("Answer").await;
    stage.settle().await?;
    let may_double = trouble == Trouble::LostResponse && !stage.sends_once();
    assert!(may_double || stage.times_seen("Answer").await == 1, "after {trouble:?} the reply shows twice");
    Ok(())
}

pub async fn a_rate_limit_delays_a_reply(fake: impl FakePlatform) -> Result<()> {
    // A wait that is given as a time of day has partly passed.
    let is = |failure: &Failure| matches!(failure, Failure::RateLimited { wait, .. } if *wait > Duration::ZERO);
    reply_through(fake, Trouble::RateLimit, "`RateLimited` with the platform's wait", is).await
}

pub async fn an_outage_delays_a_reply(fake: impl FakePlatform) -> Result<()> {
    reply_through(fake, Trouble::Outage, "`Transient` or `Unknown`", Failure::may_pass).await
}

pub async fn a_reply_whose_outcome_is_unknown_is_not_lost(fake: impl FakePlatform) -> Result<()> {
    reply_through(fake, Trouble::LostResponse, "`Unknown`", |failure| *failure == Failure::Unknown).await
}

pub async fn a_crash_between_the_parts_of_a_reply_loses_nothing(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start(fake).await?;
    if stage.is_tailed() {
        return skip("nothing is sent");
    }
    stage.settle().await?;
    let reply = LongReply::for_stage(&stage);
    // The lost response holds the reply after its first part, with that part in doubt.
    stage.fake.inject(Trouble::LostResponse);
    stage.model.push(reply.markdown());
    stage.say("Question").await?;
    stage.sees(&reply.words[0]).await;
    let stage = stage.crash().await?;
    stage.sees(reply.last_word()).await;
    stage.idle().await;
    reply.check(&stage.screen().await, stage.sends_once());
    Ok(())
}

pub async fn a_crash_during_a_stream_loses_nothing(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start_with(fake, |channel| channel.streaming(true)).await?;
    stage.settle().await?;
    begin_stream(&stage, &Gate::new(), "Never said").await?;
    stage.model.push("Opening words come again, then the Ending");
    let stage = stage.crash().await?;
    stage.sees("Ending").await;
    stage.settle().await?;
    assert_eq!(stage.times_seen("Ending").await, 1, "the reply shows twice");
    let finds_previews = stage.sends_once() && stage.fake.keeps_keys();
    assert!(!finds_previews || stage.times_seen("Opening").await == 1, "the broken-off preview still shows");
    Ok(())
}

/// Has a reply refused for good, and gives the id and the reason that it is parked with.
async fn park(stage: &Stage<impl FakePlatform>) -> Result<(String, String)> {
    stage.fake.inject(Trouble::Revoked);
    stage.model.push("Answer");
    stage.say("Question").await?;
    let control = stage.server.runtime.control();
    let parked = wait(async || control.parked(None, 1).await.ok()?.pop()).await.ok_or("the reply was not parked")?;
    Ok((parked.id, parked.reason))
}

pub async fn revoked_credentials_park_a_reply(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start(fake).await?;
    if stage.is_tailed() {
        return skip("nothing is sent");
    }
    stage.settle().await?;
    let failure = error_for(&stage, Trouble::Revoked).await?.failure;
    assert!(failure == Failure::Credentials, "Revoked must be `Credentials`, not {failure:?}");
    let (id, _) = park(&stage).await?;
    stage.server.runtime.control().retry(&id).await?;
    stage.sees("Answer").await;
    Ok(())
}

pub async fn no_secret_reaches_an_error_or_a_log(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start(fake).await?;
    stage.settle().await?;
    let mut texts = Vec::new();
    let mut requests = stage.fake.forge(&stage.server.wire, &stage.fake.say(CONVERSATION, "Forged"));
    for body in malformed_bodies() {
        requests.extend(stage.fake.deliver(&stage.server.wire, &stage.fake.malformed(&body)));
    }
    for request in requests {
        let (_, body) = stage.server.wire.fetch(request).await?;
        texts.push(("a response", String::from_utf8_lossy(&body).into_owned()));
    }
    if !stage.is_tailed() {
        for trouble in [Trouble::RateLimit, Trouble::Outage, Trouble::LostResponse, Trouble::Revoked] {
            texts.push(("an error", error_for(&stage, trouble).await?.detail));
        }
        texts.push(("a parked reply", park(&stage).await?.1));
    }
    let started = stage.server.runtime.channels().into_iter().filter_map(|channel| channel.started);
    texts.extend(started.map(|started| ("the start-up summary", started.summary)));
    texts.push(("a prompt", format!("{:?}", stage.model.prompts())));
    texts.push(("a reply", stage.screen().await));
    texts.push(("the log", logs::logged()));

    let secrets = stage.fake.secrets();
    assert!(!secrets.is_empty(), "`secrets` must name what the adapter holds");
    for (place, text) in &texts {
        let leak = text.lines().find(|line| secrets.iter().any(|secret| line.contains(secret)));
        assert!(leak.is_none(), "a secret is in {place}: {:.500}", leak.unwrap_or_default());
    }
    Ok(())
}
