//! Reactions, which Slack takes by name.

use channels_adapter_kit::emoji::Emoji;
use channels_core::adapter::{Failure, PlatformResult, Reactions};
use channels_core::{MessageId, ThreadRef, async_trait};
use slack_morphism::api::SlackApiReactionsAddRequest;

use crate::Slack;
use crate::api::Done;
use crate::send::{channel, ts};

/// What Slack may call this emoji, likeliest first. Its names are mostly GitHub's short codes, else Unicode's names.
fn names(emoji: &str) -> Vec<String> {
    let Some(known) = Emoji::find(emoji).filter(|_| !emoji.is_ascii()) else {
        return vec![emoji.trim_matches(':').to_owned()];
    };
    // Slack numbers the tones from 2.
    let tone = known.tone.map(|tone| format!("::skin-tone-{}", tone + 1)).unwrap_or_default();
    let mut names: Vec<_> = known.codes().map(str::to_owned).collect();
    let last = names.last().cloned().unwrap_or_default();
    for guess in [known.name.to_lowercase().replace(' ', "_"), format!("{last}_face"), last.replace('_', "-")] {
        if !names.contains(&guess) {
            names.push(guess);
        }
    }
    names.into_iter().map(|name| name + &tone).collect()
}

#[async_trait]
impl Reactions for Slack {
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let method = if add { "reactions.add" } else { "reactions.remove" };
        for name in names(emoji.trim()) {
            // Removing takes the same arguments.
            let request = SlackApiReactionsAddRequest::new(channel(thread), name.into(), ts(message));
            match self.call::<Done>(&thread.id.install, method, &request).await {
                Err(failed) if failed.code == "invalid_name" => {}
                Err(failed) if !matches!(&*failed.code, "already_reacted" | "no_reaction") => return Err(failed.into()),
                _ => return Ok(()),
            }
        }
        Err(Failure::Rejected.because(format!("{method}: invalid_name (give the emoji's name in Slack, such as tada)")))
    }
}
