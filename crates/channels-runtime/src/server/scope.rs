//! A channel's place among the routes and in the store.

use std::time::Duration;

use channels_core::state::{Expect, Record, RecordKey, StateResult};
use channels_core::{Bytes, StateAdapter};

use crate::stored::space;

/// Where a channel's routes and its adapter's records are, for a host of adapters other than the runtime.
#[derive(Clone, Debug)]
pub struct ChannelScope {
    id: String,
    prefix: String,
}

impl ChannelScope {
    /// The scope of an agent's channel.
    pub fn new(agent: &str, name: &str) -> Self {
        Self { id: format!("{agent}/{name}"), prefix: super::channel::prefix(agent, name) }
    }

    /// The path that its routes are under.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The record that its adapter knows by this name.
    pub fn key(&self, name: &str) -> RecordKey {
        RecordKey::new(space::ADAPTER, format!("{}/{name}", self.id))
    }

    /// Writes or deletes that record if it is as expected, and says whether it was. It is erased with `person`.
    pub async fn put(
        &self,
        state: &dyn StateAdapter,
        name: &str,
        value: Option<Bytes>,
        ttl: Option<Duration>,
        person: Option<String>,
        expect: Expect,
    ) -> StateResult<bool> {
        let (expires, owner) = (ttl.map(|ttl| state.now() + ttl), Some(format!("{}/", self.id)));
        state.put(&self.key(name), value.map(|value| Record { value, expires, owner, person }), expect).await
    }
}
