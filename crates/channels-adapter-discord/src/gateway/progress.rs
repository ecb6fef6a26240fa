//! How far the bot has got, as it is kept in the store.

use std::collections::BTreeMap;

use channels_adapter_kit::vault::store_error;
use channels_core::Timestamp;
use channels_core::adapter::{AdapterCx, PlatformResult};
use serde::{Deserialize, Serialize};

use crate::snowflake;

/// Each costs one call when catching up.
pub(super) const MAX_DMS: usize = 200;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    pub session: Option<Session>,
    /// The moment of the first start, as an id. Nothing older is ever answered.
    pub first: u64,
    /// The newest message up to which everything is stored.
    pub newest: u64,
    /// What has been missed and not yet caught up on.
    pub gap: Option<Gap>,
    /// The latest DM channels, oldest first. Discord lists none for a bot.
    pub dms: Vec<u64>,
    /// The DM channel of each id on `allow`, or none if it is no person's.
    pub allowed: BTreeMap<u64, Option<u64>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Session {
    pub id: String,
    pub url: String,
    pub intents: u64,
    /// Everything up to this is stored.
    pub sequence: u64,
}

/// A stretch of time between two ids.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Gap {
    pub after: u64,
    pub until: u64,
}

fn key(bot: &str) -> String {
    format!("gateway:{bot}")
}

impl Progress {
    pub async fn load(cx: &AdapterCx, bot: &str) -> PlatformResult<Self> {
        let stored = cx.get(&key(bot)).await.map_err(store_error)?;
        let now = snowflake::at(Timestamp::now());
        Ok(stored
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or(Self { first: now, ..Self::default() }))
    }

    pub async fn save(&self, cx: &AdapterCx, bot: &str) -> PlatformResult<()> {
        cx.set(&key(bot), Some(serde_json::json!(self).to_string().into()), None).await.map_err(store_error)
    }

    /// Says whether it is a new one.
    pub fn note_dm(&mut self, channel: u64) -> bool {
        let is_new = !self.dms.contains(&channel);
        self.dms.retain(|known| *known != channel);
        self.dms.push(channel);
        if self.dms.len() > MAX_DMS {
            self.dms.remove(0);
        }
        is_new
    }
}
