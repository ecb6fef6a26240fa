//! A large store, quickly, for benchmarks.

use channels_agent::{Agent, Server};
use channels_core::state::{Conversation, ConversationKey, Entry, Item, Trace};
use channels_core::{Bytes, ChannelExt, Result, StateAdapter};
use futures_util::TryStreamExt;

use crate::{MemoryAdapter, MemoryState, ScriptedModel, eventually};

/// Stands for the person, and is part of their room's id.
const PERSON: &str = "PERSON";
/// How many items are imported at once.
const BATCH: usize = 2000;

/// Fills an empty store with `conversations` direct conversations of `turns` answered messages each, as the channel
/// `agent/channel` would have stored them just now.
///
/// It plays one conversation through the runtime and imports copies of it. Number `n` is the thread `dm-user<n>` of
/// the person `user<n>`, and its fates have the message ids `<n>-1`, `<n>-2` and so on.
pub async fn fill_store(store: &dyn StateAdapter, channel: &str, conversations: u64, turns: usize) -> Result<()> {
    let (model, mut batch) = (played(turns).await?, Vec::new());
    for number in 0..conversations {
        let user = format!("user{number}");
        let key = || ConversationKey { channel: channel.into(), install: "".into(), thread: format!("dm-{user}") };
        let person = || format!("{channel}//{user}");
        let renamed = |payload: &Bytes| Bytes::from(String::from_utf8_lossy(payload).replace(PERSON, &user));
        batch.extend(model.iter().filter_map(|item| match item {
            Item::Conversation(model) => {
                let (state, active) = (model.state.as_ref().map(renamed), model.active.map(|last| rank(last, number)));
                Some(Item::Conversation(Conversation { key: key(), state, active, ..model.clone() }))
            }
            Item::Entry(_, log, Entry { number, person: whose, payload }) => {
                let entry =
                    Entry { number: *number, person: whose.as_ref().map(|_| person()), payload: renamed(payload) };
                Some(Item::Entry(key(), *log, entry))
            }
            Item::Trace(_, model) => {
                let (message, payload) = (Some(format!("{number}-{}", model.number)), renamed(&model.payload));
                Some(Item::Trace(
                    key(),
                    Trace { rank: rank(model.rank, number), message, person: Some(person()), payload, ..model.clone() },
                ))
            }
            Item::Person(..) => Some(Item::Person(key(), person())),
            Item::Dedupe(_) | Item::Record(..) => None,
        }));
        if batch.len() >= BATCH || number + 1 == conversations {
            store.import(std::mem::take(&mut batch)).await?;
        }
    }
    Ok(())
}

/// The model's turns are a millisecond or more apart, which leaves room for a million ranks.
fn rank(model: u64, copy: u64) -> u64 {
    model + copy
}

async fn played(turns: usize) -> Result<Vec<Item>> {
    let (chat, state) = (MemoryAdapter::builder().streams_by_default(false).build(), MemoryState::new());
    let model =
        ScriptedModel::answering(|_| "Your order left our warehouse this morning, and should arrive on Friday.");
    let agent = Agent::builder("model").responder(model).adapter(chat.clone().pacing(false)).sender_turns_per_minute(0);
    let _running = Server::new().agent(agent.build()?).state(state.clone()).start().await?;
    for _ in 0..turns {
        chat.dm(PERSON).say("Where is my order?").await;
        eventually(|| state.is_idle()).await;
    }
    Ok(state.export().await?.try_collect().await?)
}
