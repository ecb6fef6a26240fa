//! Cases about history, reactions and the status. They call the adapter itself, since the runtime goes on when one of
//! these fails.

use channels_core::Result;
use channels_core::adapter::HistoryPage;

use super::stage::Stage;
use super::{FakePlatform, skip};

pub async fn history_gives_earlier_messages_in_order(fake: impl FakePlatform) -> Result<()> {
    const SAID: [&str; 3] = ["Earliest", "Middle", "Latest"];
    let stage = Stage::start(fake).await?;
    let Some(history) = stage.server.adapter.history() else { return skip("the adapter reads no history") };
    for (number, text) in SAID.into_iter().enumerate() {
        stage.model.push(format!("Answer{number}x"));
        stage.say(text).await?;
        stage.sees(&format!("Answer{number}x")).await;
        stage.idle().await;
    }
    let said = |page: &HistoryPage| -> Vec<&str> {
        let theirs = page.messages.iter().filter(|earlier| !earlier.author.is_self);
        theirs.filter_map(|earlier| SAID.into_iter().find(|text| earlier.message.text.contains(text))).collect()
    };
    let (thread, latest) = (stage.thread(), stage.message().id);
    let page = history.read(&thread, None, 20).await?;
    assert_eq!(said(&page), SAID, "the history must hold what was said, oldest first");
    let mut answers = page.messages.iter().filter(|earlier| earlier.message.text.starts_with("Answer"));
    assert!(answers.all(|earlier| earlier.author.is_self), "the bot's own messages must have `Author::is_self`");
    assert_eq!(said(&history.read(&thread, Some(&latest), 20).await?), SAID[..2], "the history must end at `before`");
    assert!(history.read(&thread, None, 2).await?.messages.len() <= 2, "the history must keep to `limit`");
    Ok(())
}

pub async fn a_reaction_can_be_added_and_removed_twice(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start(fake).await?;
    let Some(reactions) = stage.server.adapter.reactions() else { return skip("the adapter has no reactions") };
    stage.settle().await?;
    for (emoji, add) in [("👍", true), ("+1", !reactions.can_remove())] {
        let calls = stage.fake.calls();
        // It may be repeated after a crash.
        for _ in 0..2 {
            let outcome = reactions.react(&stage.thread(), &stage.message().id, emoji, add).await;
            outcome.map_err(|error| format!("`react({emoji:?}, {add})` failed: {error}"))?;
        }
        assert!(stage.fake.calls() > calls, "`react({emoji:?}, {add})` made no call");
    }
    Ok(())
}

pub async fn the_platform_takes_a_status(fake: impl FakePlatform) -> Result<()> {
    let stage = Stage::start(fake).await?;
    stage.settle().await?;
    let Some(kind) = stage.abilities().status else { return skip("the thread shows no status") };
    if stage.is_tailed() {
        return skip("nothing is sent");
    }
    let status = stage.server.adapter.status().ok_or("`Abilities::status` is set, and `Adapter::status` is not")?;
    for text in [Some("is thinking…")].into_iter().chain(kind.needs_clearing.then_some(None)) {
        status.set(&stage.thread(), text).await.map_err(|error| format!("the status {text:?} failed: {error}"))?;
    }
    Ok(())
}
