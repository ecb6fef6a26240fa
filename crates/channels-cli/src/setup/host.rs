//! What an adapter is started with outside a server: its stored state, and no way to hand events in.

use std::sync::Arc;
use std::time::Duration;

use channels_agent::adapter::transcript::Transcripts;
use channels_agent::adapter::{AdapterHost, Refusal};
use channels_agent::sqlite::SqliteState;
use channels_agent::state::{Expect, RecordKey, StateError};
use channels_agent::{Bytes, ChannelScope, ConfigError, Event, StateAdapter, async_trait, open_state};
use tokio::sync::OnceCell;

/// The configured store, opened when it is first needed. It is the real one, because a token that an adapter renews
/// on starting may work only once.
pub struct Store {
    url: String,
    /// `None` while a server holds the file, which can then only be read.
    state: OnceCell<Option<Arc<dyn StateAdapter>>>,
}

impl Store {
    pub fn new(url: String) -> Arc<Self> {
        Arc::new(Self { url, state: OnceCell::new() })
    }

    async fn open(&self) -> Result<Option<&dyn StateAdapter>, StateError> {
        let open =
            async || if SqliteState::is_in_use(&self.url) { Ok(None) } else { open_state(&self.url).await.map(Some) };
        Ok(self.state.get_or_try_init(open).await.map_err(unavailable)?.as_deref())
    }

    async fn get(&self, key: &RecordKey) -> Result<Option<Bytes>, StateError> {
        let record = match self.open().await? {
            Some(state) => state.get(key).await?,
            None => SqliteState::get_url(&self.url, key).map_err(unavailable)?,
        };
        Ok(record.map(|record| record.value))
    }

    /// Reads from it, and says whether a server holds it.
    pub async fn probe(&self) -> Result<bool, StateError> {
        self.get(&ChannelScope::new("", "").key("")).await?;
        Ok(self.open().await?.is_none())
    }
}

fn unavailable(error: ConfigError) -> StateError {
    StateError::Unavailable(error.message)
}

#[derive(Clone)]
pub struct IdleHost {
    pub store: Arc<Store>,
    pub scope: ChannelScope,
    pub user_name: String,
    pub public_url: Option<String>,
    pub gateway: bool,
}

impl IdleHost {
    async fn put(
        &self,
        key: &str,
        value: Option<Bytes>,
        ttl: Option<Duration>,
        expect: Expect,
    ) -> Result<bool, StateError> {
        let in_use = || StateError::Unavailable("a server is using it; stop that one and try again".to_owned());
        self.scope.put(self.store.open().await?.ok_or_else(in_use)?, key, value, ttl, None, expect).await
    }
}

#[async_trait]
impl AdapterHost for IdleHost {
    fn user_name(&self) -> &str {
        &self.user_name
    }

    fn prefix(&self) -> &str {
        self.scope.prefix()
    }

    fn public_url(&self) -> Option<&str> {
        self.public_url.as_deref().map(|url| url.trim_end_matches('/'))
    }

    fn gateway(&self) -> bool {
        self.gateway
    }

    async fn accept(&self, _: Vec<Event>) -> Result<(), Refusal> {
        Err(Refusal::unavailable("only a server takes events"))
    }

    fn connected(&self) {}

    async fn get(&self, key: &str) -> Result<Option<Bytes>, StateError> {
        self.store.get(&self.scope.key(key)).await
    }

    async fn set(&self, key: &str, value: Option<Bytes>, ttl: Option<Duration>) -> Result<(), StateError> {
        self.put(key, value, ttl, Expect::Any).await.map(drop)
    }

    async fn swap(
        &self,
        key: &str,
        expected: Option<Bytes>,
        value: Option<Bytes>,
        ttl: Option<Duration>,
    ) -> Result<bool, StateError> {
        self.put(key, value, ttl, expected.into()).await
    }

    fn transcripts(&self) -> Option<&dyn Transcripts> {
        None
    }
}
