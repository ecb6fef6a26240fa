//! Background work for operators: saving the charts' figures, and expiring fates, conversations and parked work.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use channels_core::admin::{AdminError, AdminResult};
use channels_core::state::{ConversationKey, Log, Span};
use channels_core::{Author, ThreadId, ThreadKind, ThreadRef};
use futures_util::StreamExt;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::{conversations, parked};
use crate::observe::rank_at;
use crate::route::Admission;
use crate::server::{LiveChannel, Shared, ingest};
use crate::stored::{self, Erasure, Inbound, Input, ParkedWork, decode, space};

/// Tells every instance whom to forget among the events that it dropped.
pub const ERASED_TOPIC: &str = "erased";

const SAVE: Duration = Duration::from_secs(60);
const EXPIRE: Duration = Duration::from_secs(600);
/// How many conversations expire at once, so that a backlog of them leaves room for people's turns.
const BATCH: usize = 64;
/// How long an erasure is waited for.
const PATIENCE: Duration = Duration::from_secs(30);

pub fn spawn_chores(shared: &Arc<Shared>, tasks: &mut JoinSet<()>) {
    let own = shared.clone();
    tasks.spawn(async move {
        loop {
            sleep(SAVE).await;
            save_figures(&own).await;
        }
    });
    let own = shared.clone();
    tasks.spawn(async move {
        loop {
            sleep(EXPIRE / 2).await;
            // Work that nobody waits for would be frozen half done, so there a drain does it.
            if !own.may_freeze.load(Relaxed) {
                expire(&own, Duration::MAX).await;
            }
            sleep(EXPIRE / 2).await;
        }
    });
    tasks.spawn(forget_erased(shared.clone()));
}

async fn forget_erased(shared: Arc<Shared>) {
    loop {
        if let Ok(mut people) = shared.state.subscribe(ERASED_TOPIC).await {
            while let Some(person) = people.next().await {
                shared
                    .all_channels()
                    .iter()
                    .for_each(|channel| channel.meter.dropped.forget(&String::from_utf8_lossy(&person)));
            }
        }
        sleep(Duration::from_secs(5)).await;
    }
}

pub async fn save_figures(shared: &Shared) {
    shared.metrics.tidy();
    for channel in &shared.all_channels() {
        if let Err(error) = channel.meter.tallies.save(&*shared.state, &channel.id).await {
            return tracing::debug!("the charts' figures are saved later: {error}");
        }
    }
}

/// Removes what is too old. It starts on no more conversations once `budget` is used up.
pub async fn expire(shared: &Arc<Shared>, budget: Duration) {
    let start = Instant::now();
    let all = async {
        for channel in &shared.all_channels() {
            shared.state.prune_traces(&channel.id, rank_at(shared.state.now() - shared.settings.fate_ttl)).await?;
            expire_conversations(shared, channel, || start.elapsed() < budget).await?;
        }
        expire_parked(shared).await
    };
    if let Err(error) = all.await {
        tracing::warn!("cannot remove what has expired: {error}");
    }
}

async fn expire_conversations(
    shared: &Arc<Shared>,
    channel: &Arc<LiveChannel>,
    has_time: impl Fn() -> bool,
) -> AdminResult<()> {
    let Some(retention) = channel.agent.settings.retention.filter(|_| channel.is_ready()) else { return Ok(()) };
    let since = shared.state.now() - retention;
    let mut next = Some(rank_at(since));
    while let Some(before) = next.filter(|_| has_time()) {
        let idle = shared.state.active(&channel.id, before, BATCH).await?;
        next = idle.last().map(|(_, rank)| *rank);
        let mut orders = Vec::new();
        for (key, _) in idle {
            // One that has work, or an order from last time, is left for the next round.
            if shared.state.read(&key, Log::Inbox, Span::After { number: 0, limit: 1 }).await?.is_empty() {
                orders.push((key, Erasure::Idle(since)));
            }
        }
        erase(shared, channel, orders).await?;
    }
    Ok(())
}

async fn expire_parked(shared: &Shared) -> AdminResult<()> {
    let shortest = shared.agents.iter().filter_map(|agent| agent.settings.retention).min();
    let (Some(shortest), now, mut after) = (shortest, shared.state.now(), None) else { return Ok(()) };
    loop {
        let page = shared.state.list(space::PARKED, after.as_deref(), BATCH).await?;
        if page.is_empty() {
            return Ok(());
        }
        for (name, record) in page {
            after = Some(name);
            let Ok(work) = decode::<ParkedWork>(&record.value) else { continue };
            let (age, address) = (now.since(work.parked.at), &work.parked.address);
            if age < shortest {
                return Ok(());
            }
            let channel = shared.channel_of(&address.agent, &address.channel).ok();
            if channel.and_then(|channel| channel.agent.settings.retention).is_some_and(|retention| age >= retention) {
                parked::discard(shared, &work).await?;
            }
        }
    }
}

/// Stores an order in each of these conversations, and gives each order's key.
pub async fn order_erasures<'a>(
    shared: &Arc<Shared>,
    channel: &Arc<LiveChannel>,
    orders: &'a [(ConversationKey, Erasure)],
) -> AdminResult<Vec<(&'a ConversationKey, String)>> {
    let mut open = Vec::new();
    for batch in orders.chunks(BATCH) {
        let mut events = Vec::new();
        for (conversation, erasure) in batch {
            let mut thread = ThreadRef::new(ThreadKind::Room, "");
            thread.id = ThreadId::named(conversation.install.clone(), &conversation.thread);
            let (at, key, input) =
                (shared.state.now(), format!("erase:{}", stored::unique()), Input::Erase(erasure.clone()));
            open.push((conversation, key.clone()));
            events.push((Inbound { number: 0, at, key, thread, author: Author::default(), input }, Admission::Store));
        }
        ingest::store(shared, channel, events).await.map_err(|refusal| AdminError::Unavailable(refusal.to_string()))?;
    }
    Ok(open)
}

/// The same, and waits. Says how many are still to be carried out.
pub async fn erase(
    shared: &Arc<Shared>,
    channel: &Arc<LiveChannel>,
    orders: Vec<(ConversationKey, Erasure)>,
) -> AdminResult<u64> {
    let mut open = order_erasures(shared, channel, &orders).await?;
    let start = Instant::now();
    while !open.is_empty() && start.elapsed() < PATIENCE {
        sleep((start.elapsed() / 4).clamp(Duration::from_millis(10), Duration::from_secs(1))).await;
        for (conversation, key) in std::mem::take(&mut open) {
            let inbox =
                shared.state.read(conversation, Log::Inbox, Span::After { number: 0, limit: usize::MAX }).await?;
            if inbox.iter().filter_map(conversations::event).any(|event| event.key == key) {
                open.push((conversation, key));
            }
        }
    }
    Ok(open.len() as u64)
}
