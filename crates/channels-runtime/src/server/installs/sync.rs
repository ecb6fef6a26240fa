//! Keeps this instance's installs in step with the store.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use channels_core::admin::AdminResult;
use futures_util::{StreamExt, stream};

use super::record::{self, SPACE, Stored};
use super::running;
use crate::server::Shared;
use crate::stored::decode;

/// How often all records are compared, since the bus may lose a message.
pub const EVERY: Duration = Duration::from_secs(15);
const TOPIC: &str = "installs";
const PAGE: usize = 256;

/// Puts a change in force here, and tells the other instances and the application.
pub(super) async fn spread(shared: &Arc<Shared>, id: &str) -> AdminResult<()> {
    shared.state.publish(TOPIC, id.to_owned().into());
    let (shared, id) = (shared.clone(), id.to_owned());
    // Seen through even if the caller goes away.
    let spreading = tokio::spawn(async move { refresh(&shared, &id).await.and(record::tell(&shared, &id).await) });
    spreading.await.unwrap_or(Ok(()))
}

async fn refresh(shared: &Arc<Shared>, id: &str) -> AdminResult<()> {
    let Some(registry) = &shared.installs else { return Ok(()) };
    let _alone = registry.applying.lock().await;
    running::apply(shared, registry, id, record::read(shared, id).await?).await;
    Ok(())
}

/// Looks in the store for an install that another instance may have added a moment ago.
pub async fn find(shared: &Arc<Shared>, id: &str) -> AdminResult<()> {
    let Some(registry) = &shared.installs else { return Ok(()) };
    let may_be_new = shared.channel(id).is_none_or(|channel| channel.is_removed())
        && registry.host_of(id).is_some_and(|(_, name)| crate::agent::is_name(name));
    if may_be_new && !shared.state.is_exclusive() && record::read(shared, id).await?.is_some() {
        refresh(shared, id).await?;
    }
    Ok(())
}

/// Compares every record with what runs here.
pub async fn load(shared: &Arc<Shared>) -> AdminResult<()> {
    let Some(registry) = &shared.installs else { return Ok(()) };
    let (mut gone, mut after) = (BTreeSet::from_iter(registry.entries.read().keys().cloned()), None);
    loop {
        let (alone, mut untold) = (registry.applying.lock().await, Vec::new());
        let page = shared.state.list(SPACE, after.as_deref(), PAGE).await?;
        for (id, record) in &page {
            gone.remove(id);
            // One that this version cannot read is left for a version that can.
            let Ok(stored) = decode::<Stored>(&record.value) else { continue };
            untold.extend((!stored.untold.is_empty()).then_some(id));
            running::apply(shared, registry, id, Some(stored)).await;
        }
        drop(alone);
        for id in untold {
            record::tell(shared, id).await?;
        }
        after = page.last().filter(|_| page.len() == PAGE).map(|(id, _)| id.clone());
        if after.is_none() {
            break;
        }
    }
    for id in gone {
        refresh(shared, &id).await?;
    }
    Ok(())
}

/// Errors are left to the next round, and the claim loop reports a store that is down.
pub async fn keep_in_step(shared: Arc<Shared>) {
    let listen = async {
        loop {
            let mut changes = stream::iter(shared.state.subscribe(TOPIC).await).flatten();
            while let Some(id) = changes.next().await {
                let _ = refresh(&shared, &String::from_utf8_lossy(&id)).await;
            }
            tokio::time::sleep(EVERY / 10).await;
        }
    };
    let compare = async {
        loop {
            tokio::time::sleep(EVERY).await;
            let _ = load(&shared).await;
        }
    };
    tokio::join!(listen, compare);
}

/// Has every instance drop an install whose record is gone.
pub(super) fn forget(shared: Arc<Shared>, id: String) {
    shared.state.publish(TOPIC, id.clone().into());
    tokio::spawn(async move { refresh(&shared, &id).await });
}
