//! Schedules and hand-overs, as an operator sees them.

use std::sync::Arc;

use channels_core::Address;
use channels_core::admin::{AdminError, AdminResult, HandOverInfo, Page, ScheduleInfo};
use futures_util::future::try_join_all;

use super::page;
use crate::server::Shared;
use crate::stored::{decode, digest, space};

pub async fn schedules(shared: &Shared) -> AdminResult<Vec<ScheduleInfo>> {
    try_join_all(shared.schedules.iter().map(|schedule| schedule.describe(shared))).await
}

pub async fn run_schedule(shared: &Arc<Shared>, agent: &str, name: &str, key: &str) -> AdminResult<Address> {
    if key.is_empty() {
        return Err(AdminError::Invalid("the idempotency key is empty".to_owned()));
    }
    let schedule = shared.schedules.iter().find(|schedule| schedule.agent == agent && schedule.name == name);
    let unknown = || AdminError::NotFound(format!("there is no agent {agent:?} with a schedule {name:?}"));
    Ok(schedule.ok_or_else(unknown)?.start_turn(shared, &digest(&[key])).await?)
}

pub async fn hand_overs(shared: &Shared, cursor: Option<&str>, limit: usize) -> AdminResult<Page<HandOverInfo>> {
    let found = shared.state.list(space::HAND_OVER, cursor, limit + 1).await?;
    let found = found.iter().map(|(_, record)| decode(&record.value)).collect::<Result<_, _>>()?;
    Ok(page(found, limit, |info: &HandOverInfo| info.id.clone()))
}
