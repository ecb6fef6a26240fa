//! Erasing what a removed install leaves, so that its id can go to another customer.
//!
//! Its record stays until that is done, so any instance finishes what a dead one began.

use std::sync::Arc;
use std::time::Duration;

use channels_core::adapter::{
    Abilities, AdapterCx, PlatformResult, Post, Profile, Received, Refusal, Request, Started,
};
use channels_core::admin::{AdminError, AdminResult};
use channels_core::state::{Expect, RecordKey};
use channels_core::tools::Account;
use channels_core::{Adapter, ChannelExt, MessageId, ThreadRef, async_trait};
use channels_markdown::{Limit, Plain};
use tokio::time::sleep;

use super::{record, sync};
use crate::server::admin::{discard_parked, order_erasures};
use crate::server::{LiveChannel, Shared, lead};
use crate::stored::{Erasure, decode, space};
use crate::{AgentDefinition, Handlers};

const PAGE: usize = 256;
/// How long conversations may take to carry out their orders before they get them again.
const PATIENCE: Duration = Duration::from_secs(60);
const LOOK: Duration = Duration::from_millis(250);

/// Takes the adapter's place, since the credentials are gone. What was still to be sent is dropped.
struct Removed(Profile);

#[async_trait]
impl Adapter for Removed {
    fn profile(&self) -> &Profile {
        &self.0
    }

    fn abilities(&self, _: &ThreadRef) -> Abilities<'_> {
        Abilities::new(&Plain, Limit::bytes(1 << 20))
    }

    async fn start(&self, _: AdapterCx) -> PlatformResult<Started> {
        Ok(Started::default())
    }

    async fn receive(&self, _: Request) -> Result<Received, Refusal> {
        Err(Refusal::not_found())
    }

    async fn send(&self, _: &ThreadRef, _: Post<'_>) -> PlatformResult<Option<MessageId>> {
        Ok(None)
    }
}

pub(super) fn stand_in(agent: &AgentDefinition, name: &str) -> AgentDefinition {
    let channel = Removed(Profile::new("removed", "A removed install")).named(name);
    AgentDefinition { handlers: Handlers::default(), ..agent.narrowed(channel, &[]) }
}

pub(super) async fn finish(shared: Arc<Shared>, channel: Arc<LiveChannel>, revision: String) {
    let until_done = || async {
        while let Err(error) = erase_all(&shared, &channel, &revision).await {
            tracing::warn!(channel = %channel.id, "a removed install is not erased yet: {error}");
            sleep(sync::EVERY).await;
        }
    };
    lead::while_leading(&shared, &channel, until_done).await;
    sync::forget(shared, channel.id.clone());
}

async fn erase_all(shared: &Arc<Shared>, channel: &Arc<LiveChannel>, revision: &str) -> AdminResult<()> {
    let Some(stored) = record::read(shared, &channel.id).await?.filter(|stored| stored.revision == revision) else {
        return Ok(());
    };
    // An instance that missed the news takes events until it next compares its installs.
    if !shared.state.is_exclusive() {
        sleep((stored.changed + 2 * sync::EVERY).since(shared.state.now())).await;
    }
    erase_conversations(shared, channel).await?;
    erase_records(shared, &channel.id).await?;
    record::tell(shared, &channel.id).await?;
    record::update(shared, &channel.id, |stored| Ok(stored.take_if(|it| it.revision == revision).is_some())).await
}

async fn erase_conversations(shared: &Arc<Shared>, channel: &Arc<LiveChannel>) -> AdminResult<()> {
    let mut next = Some(u64::MAX);
    while let Some(before) = next {
        let page = shared.state.active(&channel.id, before, PAGE).await?;
        next = page.last().map(|(_, rank)| *rank);
        order_erasures(shared, channel, &Vec::from_iter(page.into_iter().map(|(key, _)| (key, Erasure::All)))).await?;
    }
    // Only now may its conversations be worked on, since each has its order, which goes ahead of any turn.
    let _ = channel.started.set(Started::default());
    shared.workers.agenda.note(&channel.id, shared.state.now());
    let start = tokio::time::Instant::now();
    while !shared.state.active(&channel.id, u64::MAX, 1).await?.is_empty() {
        if start.elapsed() > PATIENCE {
            return Err(AdminError::Unavailable("some conversations are left".to_owned()));
        }
        sleep(LOOK).await;
    }
    Ok(())
}

/// Those that neither go with a conversation nor expire soon.
async fn erase_records(shared: &Shared, id: &str) -> AdminResult<()> {
    let own = format!("{id}/");
    let named = [space::ADAPTER, space::NOTES].map(|space| (space, true));
    let owned = [space::PARKED, space::DECISION, space::DECIDED, space::DIRECT, space::SIGN_IN_LINK, Account::SPACE];
    for (space, is_by_name) in named.into_iter().chain(owned.map(|space| (space, false))) {
        let mut next = Some(if is_by_name { own.clone() } else { String::new() });
        while let Some(after) = next {
            let mut page = shared.state.list(space, Some(&after), PAGE).await?;
            page.retain(|(name, _)| !is_by_name || name.starts_with(&own));
            next = page.last().filter(|_| page.len() == PAGE).map(|(name, _)| name.clone());
            // Work that is parked in a staff room is that room's, but tells of a person of this install.
            page.retain(|(_, record)| {
                is_by_name || record.owner.iter().chain(&record.person).any(|it| it.starts_with(&own))
            });
            for (name, record) in page {
                match Some(&record.value).filter(|_| space == space::PARKED).map(|value| decode(value)) {
                    Some(Ok(work)) => discard_parked(shared, &work).await?,
                    _ => drop(shared.state.put(&RecordKey::new(space, name), None, Expect::Any).await?),
                }
            }
        }
    }
    shared.state.put(&RecordKey::new(space::SERIES, id), None, Expect::Any).await?;
    Ok(())
}
