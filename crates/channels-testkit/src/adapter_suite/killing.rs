//! The case in which a real process is killed.

use std::ops::Range;
use std::sync::Arc;

use channels_core::Result;
use channels_core::adapter::Delivery;
use futures_util::future::try_join_all;

use super::child::{self, Child, HELD};
use super::stage::{sends_once, wait};
use super::{FakePlatform, Trouble};

/// The conversations, by where their turn is when the server dies. [`HELD`] waits for the model.
const ANSWERED: Range<usize> = 0..2;
const IN_DOUBT: Range<usize> = HELD.end..HELD.end + 2;
const JUST_ACKNOWLEDGED: Range<usize> = IN_DOUBT.end..IN_DOUBT.end + 6;
const ALL: Range<usize> = ANSWERED.start..JUST_ACKNOWLEDGED.end;

/// `test` is the running test's path with its crate, by which the test binary starts itself as the server.
pub async fn a_killed_server_answers_every_acknowledged_message(fake: impl FakePlatform, test: &str) -> Result<()> {
    let (fake, test) = (Arc::new(fake), test.split_once("::").map_or(test, |(_, path)| path).to_owned());
    // Processes need a real clock, and the fake's may be paused. Its own runtime goes on serving it meanwhile.
    let work = tokio::task::spawn_blocking(move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            child::serve_if_asked(fake.factory()).await?;
            kill_and_restart(&*fake, &test).await
        })
    });
    work.await.unwrap_or_else(|failed| std::panic::resume_unwind(failed.into_panic()))
}

struct Trial<'a> {
    fake: &'a dyn FakePlatform,
    server: Child,
}

impl Trial<'_> {
    /// Returns once the question is acknowledged.
    async fn ask(&self, conversation: usize, round: usize) -> Result<()> {
        let payload = self.fake.say(conversation, &format!("Question{conversation}r{round}x"));
        let Some(request) = self.fake.deliver(&self.server.wire, &payload) else {
            // A socket or a poll gives no answer to look at, but what the model sees has been stored.
            return self.server.is_asked(conversation, round).await;
        };
        let status = self.server.wire.send(request).await?.status();
        if status.is_success() { Ok(()) } else { Err(format!("a genuine event was answered with {status}").into()) }
    }

    async fn answers(&self, conversation: usize, round: usize) -> usize {
        let answer = format!("Answer{conversation}r{round}x");
        let seen = self.fake.seen(&self.server.wire, conversation).await;
        seen.iter().map(|shown| shown.text.matches(&answer).count()).sum()
    }

    async fn sees(&self, conversation: usize, round: usize) -> Result<()> {
        let seen = wait(async || (self.answers(conversation, round).await > 0).then_some(())).await;
        Ok(seen.ok_or_else(|| format!("question {round} of conversation {conversation} was never answered"))?)
    }

    async fn exchange(&self, conversation: usize, round: usize) -> Result<()> {
        self.ask(conversation, round).await?;
        self.sees(conversation, round).await
    }
}

async fn kill_and_restart(fake: &dyn FakePlatform, test: &str) -> Result<()> {
    let (adapter, folder) = (fake.adapter()?.adapter, tempfile::tempdir()?);
    let trial = Trial { fake, server: Child::start(fake, test, folder.path(), true).await? };
    for conversation in ANSWERED {
        // Replies keep their order, so the second shows that the first is known to be sent.
        trial.exchange(conversation, 0).await?;
        trial.exchange(conversation, 1).await?;
    }
    for conversation in HELD {
        trial.ask(conversation, 0).await?;
        trial.server.is_asked(conversation, 0).await?;
    }
    for conversation in IN_DOUBT {
        if adapter.profile().delivery == Delivery::Sent {
            fake.inject(Trouble::NoResponse);
        }
        trial.exchange(conversation, 0).await?;
    }
    try_join_all(JUST_ACKNOWLEDGED.map(|conversation| trial.ask(conversation, 0))).await?;
    drop(trial);

    let trial = Trial { fake, server: Child::start(fake, test, folder.path(), false).await? };
    for conversation in ALL {
        trial.sees(conversation, 0).await?;
    }
    // Whatever was to be sent again has been by the time that this is answered.
    try_join_all(ALL.map(|conversation| trial.exchange(conversation, 2))).await?;
    for conversation in ALL {
        let may_double = conversation >= IN_DOUBT.start && !sends_once(&*adapter);
        let answers = trial.answers(conversation, 0).await;
        assert!(answers == 1 || (answers > 1 && may_double), "conversation {conversation} has {answers} answers");
    }
    Ok(())
}
