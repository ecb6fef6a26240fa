//! An install in the store.

use base64::prelude::{BASE64_STANDARD, Engine};
use channels_core::Timestamp;
use channels_core::admin::{AdminError, AdminResult, AppEvent, Install, InstallChange};
use channels_core::state::{Expect, Record, RecordKey};
use serde::{Deserialize, Serialize};

use super::Registry;
use crate::events::Queued;
use crate::server::Shared;
use crate::stored::{decode, encode};

/// Its records are named by channel id.
pub const SPACE: &str = "channels/install";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stored {
    /// New whenever instances have to build the channel again.
    pub revision: String,
    pub adapter: String,
    /// The encrypted [`Install`], in Base64. `None` once it is removed.
    pub sealed: Option<String>,
    pub added: Timestamp,
    pub changed: Timestamp,
    /// Whether the application has been told that it failed.
    pub has_failed: bool,
    /// Events that were written with a change, and are not records of their own yet.
    pub untold: Vec<Queued>,
}

impl Stored {
    /// Adds an event about this install.
    pub fn announce(&mut self, shared: &Shared, id: &str, kind: fn(InstallChange) -> AppEvent, problem: Option<&str>) {
        let (agent, id) = id.split_once('/').unwrap_or_default();
        let (adapter, problem) = (self.adapter.clone(), problem.map(str::to_owned));
        let event = kind(InstallChange { agent: agent.to_owned(), id: id.to_owned(), adapter, problem });
        self.untold.extend(shared.outlet.as_ref().and_then(|outlet| outlet.queued(&event, shared.state.now())));
    }
}

impl Registry {
    pub(super) fn seal(&self, id: &str, install: &Install) -> AdminResult<String> {
        let sealed = self.sealer.seal(&label(id), encode(install).into());
        Ok(BASE64_STANDARD.encode(sealed.map_err(|error| AdminError::Unavailable(error.detail))?))
    }

    pub(super) fn open(&self, id: &str, sealed: &str) -> Result<Install, String> {
        let sealed = BASE64_STANDARD.decode(sealed).unwrap_or_default();
        let plain = self.sealer.open(&label(id), &sealed).map_err(|error| error.detail)?;
        decode(&plain).map_err(|error| format!("it cannot be read: {error}"))
    }
}

fn label(id: &str) -> String {
    format!("the install {id}")
}

pub async fn read(shared: &Shared, id: &str) -> AdminResult<Option<Stored>> {
    Ok(shared.state.get(&RecordKey::new(SPACE, id)).await?.map(|record| decode(&record.value)).transpose()?)
}

/// Applies `change` to the latest record. It says whether there is anything to write.
pub async fn update(
    shared: &Shared,
    id: &str,
    change: impl Fn(&mut Option<Stored>) -> AdminResult<bool>,
) -> AdminResult<()> {
    let key = RecordKey::new(SPACE, id);
    loop {
        let before = shared.state.get(&key).await?.map(|record| record.value);
        let mut stored = before.as_deref().map(decode).transpose()?;
        if !change(&mut stored)? {
            return Ok(());
        }
        if shared.state.put(&key, stored.map(|stored| Record::new(encode(&stored))), before.into()).await? {
            return Ok(());
        }
    }
}

/// Moves its events to where they are sent from. What a crash leaves is moved by whoever next lists the installs.
pub async fn tell(shared: &Shared, id: &str) -> AdminResult<()> {
    let Some(outlet) = &shared.outlet else { return Ok(()) };
    let untold = read(shared, id).await?.unwrap_or_default().untold;
    for event in &untold {
        shared.state.put(&event.key(), Some(event.record(&Record::default())), Expect::Absent).await?;
    }
    let is_told = |event: &mut Queued| untold.iter().any(|told| told.key() == event.key());
    let forget = |stored: &mut Stored| stored.untold.extract_if(.., is_told).count() > 0;
    update(shared, id, |stored| Ok(stored.as_mut().is_some_and(forget))).await?;
    outlet.wake();
    Ok(())
}
