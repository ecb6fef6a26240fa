//! The public handle.

use std::path::{Path, PathBuf};
use std::time::Duration;

use channels_core::state::{
    Accepted, Changes, Claimed, Committed, ConversationKey, Entry, Expect, Export, Holdings, Incoming, Item, Lease,
    LocalBus, Log, Record, RecordKey, Span, StateError, StateResult, Trace, Traces,
};
use channels_core::{BoxStream, Bytes, ConfigError, StateAdapter, async_trait};

use crate::export;
use crate::open::{self, FileLock};
use crate::writer::Writer;

/// A [`StateAdapter`] in a SQLite file.
#[derive(Debug)]
pub struct SqliteState {
    writer: Writer,
    bus: LocalBus,
    path: PathBuf,
    /// After `writer`, so that it is dropped once the file is closed.
    _lock: FileLock,
}

/// Settings for a [`SqliteState`].
#[derive(Clone, Debug, Default)]
pub struct SqliteOptions {
    pub(crate) max_bytes: Option<u64>,
}

impl SqliteOptions {
    /// Treats the disk as full once the file has this size. The write-ahead log beside it is not counted.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes: Some(max_bytes) }
    }

    /// Like [`SqliteState::open`], with these settings.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<SqliteState, ConfigError> {
        let path = path.as_ref();
        let (db, lock) = open::open(path, self).map_err(|why| open::error(path, why))?;
        let writer = Writer::start(db).map_err(|why| open::error(path, why))?;
        let path = path.canonicalize().map_err(|why| open::error(path, why))?;
        Ok(SqliteState { writer, bus: LocalBus::default(), path, _lock: lock })
    }
}

impl SqliteState {
    /// Opens the store at `path`, and makes it if it is missing. Its folder must exist.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        Self::options().open(path)
    }

    /// Opens `sqlite://relative/path` or `sqlite:///absolute/path`. The path is taken as it is written.
    pub fn from_url(url: &str) -> Result<Self, ConfigError> {
        Self::open(open::path_in(url)?)
    }

    /// [`StateAdapter::export`] without opening the store for writing, so a server may be using it.
    pub fn export_url(url: &str) -> Result<Export, ConfigError> {
        let path = open::path_in(url)?;
        export::start(path).map_err(|why| open::error(path, why))
    }

    /// Whether a server holds the store, so that it can only be read.
    pub fn is_in_use(url: &str) -> bool {
        open::path_in(url).is_ok_and(open::is_locked)
    }

    /// [`StateAdapter::get`] without opening the store for writing, so a server may be using it.
    pub fn get_url(url: &str, key: &RecordKey) -> Result<Option<Record>, ConfigError> {
        let path = open::path_in(url)?;
        let read = open::snapshot(path).and_then(|sql| Ok(sql.get(key, channels_core::Timestamp::now())?));
        read.map_err(|why| open::error(path, why))
    }

    /// The default settings, to change and then open.
    pub fn options() -> SqliteOptions {
        SqliteOptions::default()
    }

    /// On a full disk a search goes on without the latest traces.
    async fn index(&self) {
        let _ = self.writer.write(|db, _| db.index()).await;
    }
}

#[async_trait]
impl StateAdapter for SqliteState {
    fn is_exclusive(&self) -> bool {
        true
    }

    async fn accept(&self, events: Vec<Incoming>) -> StateResult<Vec<Accepted>> {
        self.writer
            .write(move |db, now| events.iter().map(|event| db.accept(event, event.lease_for, now)).collect())
            .await
    }

    async fn claim(&self, channels: &[String], limit: usize, ttl: Duration) -> StateResult<Claimed> {
        let channels = channels.to_vec();
        self.writer.write(move |db, now| db.claim(&channels, limit, ttl, now)).await
    }

    async fn renew(&self, leases: &[Lease], ttl: Duration) -> StateResult<Vec<bool>> {
        let leases = leases.to_vec();
        self.writer
            .read(move |db, now| Ok(leases.iter().map(|lease| db.leases.renew(lease, now + ttl)).collect()))
            .await
    }

    async fn commit(&self, lease: &Lease, changes: Changes) -> StateResult<Committed> {
        let lease = lease.clone();
        self.writer.write(move |db, now| db.commit(&lease, &changes, now)).await?.ok_or(StateError::LeaseLost)
    }

    async fn read(&self, key: &ConversationKey, log: Log, span: Span) -> StateResult<Vec<Entry>> {
        let key = key.clone();
        self.writer.read(move |db, _| db.sql.read(&key, log, span)).await
    }

    async fn state(&self, key: &ConversationKey) -> StateResult<Option<Bytes>> {
        let key = key.clone();
        self.writer.read(move |db, _| db.sql.state(&key)).await
    }

    async fn get(&self, key: &RecordKey) -> StateResult<Option<Record>> {
        let key = key.clone();
        self.writer.read(move |db, now| db.sql.get(&key, now)).await
    }

    async fn put(&self, key: &RecordKey, record: Option<Record>, expect: Expect) -> StateResult<bool> {
        let key = key.clone();
        self.writer.write(move |db, now| db.sql.put(&key, record.as_ref(), &expect, now)).await
    }

    async fn list(&self, space: &str, after: Option<&str>, limit: usize) -> StateResult<Vec<(String, Record)>> {
        let (space, after) = (space.to_owned(), after.map(str::to_owned));
        self.writer.read(move |db, now| db.sql.list(&space, after.as_deref(), limit, now)).await
    }

    async fn traces(&self, which: Traces, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, Trace)>> {
        if let Traces::Channel(..) = which {
            self.index().await;
        }
        self.writer.read(move |db, _| db.sql.traces(&which, before, limit)).await
    }

    async fn active(&self, channel: &str, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, u64)>> {
        let channel = channel.to_owned();
        self.index().await;
        self.writer.read(move |db, _| db.sql.active(&channel, before, limit)).await
    }

    async fn holdings(&self, person: &str) -> StateResult<Holdings> {
        let person = person.to_owned();
        self.writer.write(move |db, now| db.index().and_then(|()| db.sql.holdings(&person, now))).await
    }

    async fn prune_traces(&self, channel: &str, before: u64) -> StateResult<()> {
        let batch = |channel: String| self.writer.write(move |db, now| db.prune_traces(&channel, before, now));
        while batch(channel.to_owned()).await? {}
        Ok(())
    }

    async fn prune(&self) -> StateResult<()> {
        // One fixed time, so that it ends however fast things expire.
        let now = self.now();
        while self.writer.write(move |db, _| db.sql.prune(now)).await? {}
        self.writer.read(|db, _| db.scrub_log()).await
    }

    async fn export(&self) -> StateResult<Export> {
        export::start(&self.path).map_err(|why| StateError::Unavailable(why.to_string()))
    }

    async fn import(&self, items: Vec<Item>) -> StateResult<()> {
        self.writer.write(move |db, now| db.sql.import(&items, now)).await
    }

    fn publish(&self, topic: &str, message: Bytes) {
        self.bus.publish(topic, message);
    }

    async fn subscribe(&self, topic: &str) -> StateResult<BoxStream<'static, Bytes>> {
        Ok(self.bus.subscribe(topic))
    }
}
