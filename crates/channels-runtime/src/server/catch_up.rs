//! Takes the messages whose webhooks failed, from a platform's [`Backlog`].
//!
//! Nothing here learns that a webhook failed, as when a proxy is down. So the log is read again and again from a mark
//! in the store, and what came by webhook is known by its key. That also lets every instance read at once.

use std::sync::Arc;
use std::time::Duration;

use channels_core::Timestamp;
use channels_core::adapter::Failure;
use channels_core::setup::{Backlog, Registered, Registrar};
use channels_core::state::Expect;

use super::ingest::{self, WhenFull};
use super::{ChannelScope, Connection, LiveChannel, Shared};
use crate::route::Admission;
use crate::{shield, stored};

const MARK: &str = "taken_until";
const EVERY: Duration = Duration::from_secs(60);
/// For clocks that differ, and a log that is behind.
const OVERLAP: Duration = Duration::from_secs(120);
const OLDEST: Duration = Duration::from_secs(24 * 3600);
/// How many events go in one write.
const BATCH: usize = 50;

/// Reads the channel's log now and then every minute. It returns at once if there is none.
pub async fn keep_up(shared: &Arc<Shared>, channel: &Arc<LiveChannel>) {
    while channel.adapter.registrar().is_some_and(|registrar| registrar.backlog().is_some()) {
        once(shared, channel).await;
        tokio::time::sleep(EVERY).await;
    }
}

/// Reads the channel's log, if it has one and its webhook is set. After a failure the next reading starts as early.
pub async fn once(shared: &Arc<Shared>, channel: &Arc<LiveChannel>) {
    let Some(registrar) = channel.adapter.registrar() else { return };
    let is_up = matches!(*channel.connection.lock(), Connection::Up);
    let (Some(backlog), Some(base), true) = (registrar.backlog(), &shared.settings.public_url, is_up) else { return };
    let taken = shield::caught(take(shared, channel, registrar, backlog, base)).await;
    if let Err(error) = taken.unwrap_or_else(|panic| Err(Failure::Transient.because(panic).into())) {
        tracing::warn!(channel = %channel.id, "cannot look for missed messages now: {error}");
    }
}

async fn take(
    shared: &Arc<Shared>,
    channel: &Arc<LiveChannel>,
    registrar: &dyn Registrar,
    backlog: &dyn Backlog,
    public_url: &str,
) -> channels_core::Result<()> {
    let (scope, began) = (ChannelScope::new(&channel.agent.id, &channel.name), shared.state.now());
    let mark = shared.state.get(&scope.key(MARK)).await?;
    // With no mark nothing is taken: what came before the first start was not meant for the agent.
    let mark = mark.and_then(|mark| stored::decode::<Timestamp>(&mark.value).ok());
    if let Some(mark) = mark {
        // A message that is older than the memory of its key would be answered again.
        let mut events = backlog.since(mark.max(began - OLDEST.min(channel.dedupe_ttl() / 2))).await?;
        // What is turned away would otherwise be logged and counted at each reading.
        events.retain(|event| !matches!(channel.rules().admit(event), Admission::Refuse | Admission::Drop));
        let ours = format!("{}{}/webhook", public_url.trim_end_matches('/'), scope.prefix());
        if !events.is_empty() && matches!(registrar.registered().await?, Registered::At(url) if url != ours) {
            tracing::warn!(channel = %channel.id, "the webhook is not {ours}, so messages are left to its server");
            events.clear();
        }
        for some in events.chunks(BATCH) {
            let stored = ingest::ingest(shared, channel, some.to_vec(), WhenFull::Reread).await;
            stored.map_err(|refusal| Failure::Transient.because(refusal.reason))?;
        }
    }
    let mark = stored::encode(&mark.map_or(began, |mark| mark.max(began - OVERLAP)));
    scope.put(&*shared.state, MARK, Some(mark), None, None, Expect::Any).await?;
    Ok(())
}
