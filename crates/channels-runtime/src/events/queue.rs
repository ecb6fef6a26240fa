//! The events that wait: listing, moving and discarding them.

use std::time::Duration;

use channels_core::admin::{AdminError, AdminResult, UnsentEvent};
use channels_core::state::{Expect, Record, RecordKey, StateResult};
use channels_core::{StateAdapter, Timestamp};

use super::{Queued, SPACE};
use crate::stored::decode;

/// How long an event that was given up on waits for an operator.
const KEEP: Duration = Duration::from_secs(30 * 24 * 3600);

/// Gives an event another time, or none. A crash between the two writes sends it twice, under one id.
pub(super) async fn reschedule(
    state: &dyn StateAdapter,
    event: Queued,
    record: Record,
    due: Option<Timestamp>,
) -> StateResult<()> {
    let (old, moved) = (event.key(), Queued { due, held_until: Timestamp::default(), ..event });
    if moved.key() == old {
        return Ok(());
    }
    let expires = due.is_none().then(|| state.now() + KEEP);
    let is_new = state.put(&moved.key(), Some(Record { expires, ..moved.record(&record) }), Expect::Absent).await?;
    // It was taken, discarded or erased meanwhile.
    if !state.put(&old, None, Expect::Value(record.value)).await? && is_new {
        state.put(&moved.key(), None, Expect::Any).await?;
    }
    Ok(())
}

pub async fn list(state: &dyn StateAdapter, after: Option<&str>, limit: usize) -> AdminResult<Vec<UnsentEvent>> {
    let describe = |(name, record): (String, Record)| {
        let Queued { id, body, due, failures, problem, .. } = decode(&record.value)?;
        Ok(UnsentEvent { id: name, webhook_id: id, body, failures, problem, next_try: due })
    };
    state.list(SPACE, after, limit).await?.into_iter().map(describe).collect()
}

async fn find(state: &dyn StateAdapter, id: &str) -> AdminResult<Record> {
    let record = state.get(&RecordKey::new(SPACE, id)).await?;
    record.ok_or_else(|| AdminError::NotFound("no event waits under this id".to_owned()))
}

pub async fn retry(state: &dyn StateAdapter, id: &str) -> AdminResult<()> {
    let record = find(state, id).await?;
    Ok(reschedule(state, decode(&record.value)?, record, Some(state.now())).await?)
}

pub async fn discard(state: &dyn StateAdapter, id: &str) -> AdminResult<()> {
    find(state, id).await?;
    state.put(&RecordKey::new(SPACE, id), None, Expect::Any).await?;
    Ok(())
}
