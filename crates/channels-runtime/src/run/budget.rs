//! Daily token budgets, counted in the store so that they hold across restarts and instances.

use std::time::Duration;

use channels_core::Author;
use channels_core::state::{Expect, Record, RecordKey};

use super::Ending;
use crate::conversation::{owner, person};
use crate::present::Scene;
use crate::stored::{decode, digest, encode, space};

const DAY_MS: u64 = 24 * 3600 * 1000;
const KEEP: Duration = Duration::from_millis(2 * DAY_MS);

pub fn is_on(scene: &Scene) -> bool {
    let settings = &scene.conversation.agent().settings;
    settings.daily_tokens_per_sender.or(settings.daily_tokens_per_install).is_some()
}

/// A digest names the holder, so that a counter can outlast the erasure of a person.
fn key(scene: &Scene, kind: &str, holder: &str) -> RecordKey {
    RecordKey::new(space::BUDGET, format!("{}/{kind}/{}", scene.conversation.now().0 / DAY_MS, digest(&[holder])))
}

/// Today's counters that apply, each with its limit.
fn counters(scene: &Scene, sender: &Author) -> Vec<(RecordKey, u64)> {
    let (conversation, settings) = (scene.conversation.key(), &scene.conversation.agent().settings);
    let of_sender =
        settings.daily_tokens_per_sender.map(|limit| (key(scene, "sender", &person(conversation, &sender.id)), limit));
    let of_install =
        settings.daily_tokens_per_install.map(|limit| (key(scene, "install", &owner(conversation)), limit));
    of_sender.into_iter().chain(of_install).collect()
}

fn count(record: Option<&Record>) -> u64 {
    record.and_then(|record| decode(&record.value).ok()).unwrap_or(0)
}

async fn write(scene: &Scene, key: &RecordKey, tokens: u64, expect: Expect) -> bool {
    let conversation = &scene.conversation;
    let record = Record { expires: Some(conversation.now() + KEEP), ..Record::new(encode(&tokens)) };
    conversation.patiently(|| conversation.shared.state.put(key, Some(record.clone()), expect.clone())).await
}

pub async fn check(scene: &Scene, sender: &Author) -> Result<(), Ending> {
    for (counter, limit) in counters(scene, sender) {
        if count(Box::pin(scene.conversation.record(&counter)).await.as_ref()) >= limit {
            // Each sender is told once a day. A page that waits for an answer is told every time.
            let told = key(scene, "told", &person(scene.conversation.key(), &sender.id));
            let is_news = Box::pin(write(scene, &told, 0, Expect::Absent)).await;
            return Err(Ending::OutOfTokens(is_news || scene.conversation.channel.is_tailed()));
        }
    }
    Ok(())
}

pub async fn spend(scene: &Scene, sender: &Author, tokens: u64) {
    for (counter, _) in counters(scene, sender) {
        loop {
            let before = Box::pin(scene.conversation.record(&counter)).await;
            let total = count(before.as_ref()).saturating_add(tokens);
            if Box::pin(write(scene, &counter, total, before.map(|record| record.value).into())).await {
                break;
            }
        }
    }
}
