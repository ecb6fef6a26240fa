//! Each method of the store, as a call to its script.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use channels_core::state::{
    Accepted, Changes, Claimed, Committed, ConversationKey, Entry, Expect, Export, Forget, Holdings, Incoming, Item,
    Lease, Log, Record, RecordKey, Span, StateResult, Trace, TraceFilter, Traces, Work,
};
use channels_core::{BoxStream, Bytes, ConfigError, StateAdapter, Timestamp, async_trait};

use crate::bus::Bus;
use crate::scripts::{
    ACCEPT, ACTIVE, CLAIM, COMMIT, FIND_TRACES, HOLDINGS, LIST, PRUNE, PRUNE_TRACES, PUT, READ, RENEW, STATE,
};
use crate::server::Server;
use crate::wire::{Answer, UNLIMITED, conversation_id, log_name, millis, record_id};
use crate::{RedisStateBuilder, moving};

/// A store on a Redis server or cluster, which any number of instances can share.
pub struct RedisState {
    server: Arc<Server>,
    bus: Bus,
    /// Tells this handle from all others. With `commits`, it lets the server refuse a commit that arrives late.
    writer: u64,
    commits: AtomicU64,
}

impl RedisState {
    /// Opens the store at `redis://user:password@host:port/database`, or `rediss://` for TLS. The host may be any node
    /// of a cluster. The query takes these options:
    ///
    /// | Option | Meaning |
    /// |---|---|
    /// | `key_prefix` | See [`RedisStateBuilder::key_prefix`]. |
    /// | `accept_data_loss` | See [`RedisStateBuilder::accept_data_loss`]. |
    /// | `ca_file` | A PEM file of the authorities to trust, in place of the system's. |
    pub async fn connect(url: &str) -> Result<Self, ConfigError> {
        Self::builder(url).connect().await
    }

    /// Like [`RedisState::connect`], with settings given in code.
    pub fn builder(url: &str) -> RedisStateBuilder {
        RedisStateBuilder::new(url)
    }

    /// [`StateAdapter::export`] for the store at a URL. It writes nothing, and fails if there is no store there.
    pub async fn export_url(url: &str) -> Result<Export, ConfigError> {
        Self::builder(url).export().await
    }

    pub(crate) fn new(server: Arc<Server>, writer: u64) -> Self {
        Self { bus: Bus::start(&server), server, writer, commits: AtomicU64::new(0) }
    }

    /// Live records whose ids lie between two bounds, as `ZRANGEBYLEX` takes them.
    async fn records(&self, from: &str, to: &[u8], limit: usize) -> StateResult<Vec<(RecordKey, Record)>> {
        self.server.read(self.server.call(&LIST).arg(from).arg(to).arg(limit).arg(u64::MAX)).await?.records()
    }
}

impl std::fmt::Debug for RedisState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RedisState").field("prefix", &self.server.prefix).finish_non_exhaustive()
    }
}

#[async_trait]
impl StateAdapter for RedisState {
    fn now(&self) -> Timestamp {
        self.server.now()
    }

    async fn accept(&self, events: Vec<Incoming>) -> StateResult<Vec<Accepted>> {
        let mut call = self.server.call(&ACCEPT);
        call.arg(Work::INBOX_PAGE).arg(events.len());
        for event in &events {
            call.event(event).optional(event.lease_for.map(millis));
        }
        let mut answer = self.server.write(&call).await?;
        let outcome = |_| {
            Ok(match &*answer.take::<String>()? {
                "duplicate" => Accepted::Duplicate,
                "not followed" => Accepted::NotFollowed,
                "full" => Accepted::Full,
                "leased" => Accepted::Leased(Box::new(answer.work()?)),
                _ => Accepted::Stored,
            })
        };
        events.iter().map(outcome).collect()
    }

    async fn claim(&self, channels: &[String], limit: usize, ttl: Duration) -> StateResult<Claimed> {
        let mut call = self.server.call(&CLAIM);
        call.arg(Work::INBOX_PAGE).arg(limit).arg(millis(ttl)).arg(channels.len()).arg(channels);
        let (mut answer, mut work) = (self.server.write(&call).await?, Vec::new());
        while answer.take::<String>()? == "leased" {
            work.push(answer.work()?);
        }
        Ok(Claimed { work, next_due: answer.time()? })
    }

    async fn renew(&self, leases: &[Lease], ttl: Duration) -> StateResult<Vec<bool>> {
        let mut call = self.server.call(&RENEW);
        call.arg(millis(ttl)).arg(leases.len());
        for lease in leases {
            call.arg(conversation_id(&lease.key)).arg(lease.number);
        }
        let mut answer = self.server.write(&call).await?;
        leases.iter().map(|_| answer.flag()).collect()
    }

    async fn commit(&self, lease: &Lease, changes: Changes) -> StateResult<Committed> {
        let mut call = self.server.call(&COMMIT);
        call.arg(conversation_id(&lease.key)).arg(lease.number);
        call.arg(self.writer).arg(self.commits.fetch_add(1, Ordering::Relaxed));
        call.arg(changes.seen).optional(changes.state.as_deref()).optional(changes.followed);
        call.arg(changes.append.len());
        for (log, entry) in &changes.append {
            call.entry(*log, entry)?;
        }
        call.arg(changes.remove.len());
        for (log, number) in &changes.remove {
            call.arg(log_name(*log)).arg(number);
        }
        call.arg(changes.traces.len());
        for (number, revision) in &changes.traces {
            call.arg(number).arg(revision.is_some());
            if let Some(revision) = revision {
                call.arg(revision.flagged).arg(&revision.payload[..]);
            }
        }
        call.arg(changes.people.len()).arg(&changes.people).arg(changes.forget.is_some());
        if let Some(forget) = &changes.forget {
            call.optional(if let Forget::Person(person) = forget { Some(person) } else { None });
        }
        call.arg(changes.records.len());
        for (key, record) in &changes.records {
            call.arg(record_id(&key.space, &key.name)).record(record.as_ref());
        }
        call.arg(changes.forward.len());
        for event in &changes.forward {
            call.event(event);
        }
        call.arg(changes.release.is_some()).time(changes.release.and_then(|release| release.due));
        let mut answer = self.server.write(&call).await?;
        Ok(Committed { released: answer.flag()?, last_event: answer.take()? })
    }

    async fn read(&self, key: &ConversationKey, log: Log, span: Span) -> StateResult<Vec<Entry>> {
        let (command, first, end, limit) = match span {
            Span::After { number, limit } => ("XRANGE", number.checked_add(1), "+", limit),
            Span::Before { number, limit } => ("XREVRANGE", number.checked_sub(1), "-", limit),
        };
        let Some(first) = first.filter(|_| limit > 0) else { return Ok(Vec::new()) };
        let mut call = self.server.call(&READ);
        call.arg(log_name(log)).arg(conversation_id(key)).arg(command).arg(first).arg(end).arg(limit.min(UNLIMITED));
        let mut entries = self.server.read(&call).await?.entries()?;
        if let Span::Before { .. } = span {
            entries.reverse();
        }
        Ok(entries)
    }

    async fn state(&self, key: &ConversationKey) -> StateResult<Option<Bytes>> {
        self.server.read(self.server.call(&STATE).arg(conversation_id(key))).await?.take()
    }

    async fn get(&self, key: &RecordKey) -> StateResult<Option<Record>> {
        let only = format!("[{}", record_id(&key.space, &key.name));
        Ok(self.records(&only, only.as_bytes(), 1).await?.pop().map(|(_, record)| record))
    }

    async fn put(&self, key: &RecordKey, record: Option<Record>, expect: Expect) -> StateResult<bool> {
        let mut call = self.server.call(&PUT);
        call.arg(record_id(&key.space, &key.name));
        match &expect {
            Expect::Any => call.arg("any"),
            Expect::Absent => call.arg("absent"),
            Expect::Value(value) => call.arg("value").arg(&value[..]),
        };
        self.server.write(call.record(record.as_ref())).await?.flag()
    }

    async fn list(&self, space: &str, after: Option<&str>, limit: usize) -> StateResult<Vec<(String, Record)>> {
        let from =
            format!("{}{}", if after.is_some() { '(' } else { '[' }, record_id(space, after.unwrap_or_default()));
        // UTF-8 has no such byte, so it sorts after every name.
        let to = [b"(", record_id(space, "").as_bytes(), b"\xff"].concat();
        Ok(self.records(&from, &to, limit).await?.into_iter().map(|(key, record)| (key.name, record)).collect())
    }

    async fn traces(&self, which: Traces, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, Trace)>> {
        let (name, term) = match which {
            Traces::Conversation(key) => (conversation_id(&key), None),
            Traces::Channel(channel, TraceFilter::All) => (channel, Some(String::new())),
            Traces::Channel(channel, TraceFilter::Flagged) => (channel, Some("!".to_owned())),
            Traces::Channel(channel, TraceFilter::Message(id)) => (channel, Some(format!("#{id}"))),
        };
        let mut call = self.server.call(&FIND_TRACES);
        call.arg(name).optional(term).arg(before).arg(limit.min(UNLIMITED));
        self.server.read(&call).await?.rest(|rest| Ok((rest.key()?, rest.trace()?)))
    }

    async fn active(&self, channel: &str, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, u64)>> {
        let answer =
            self.server.read(self.server.call(&ACTIVE).arg(channel).arg(before).arg(limit.min(UNLIMITED))).await?;
        answer.rest(|rest| Ok((rest.key()?, rest.take()?)))
    }

    async fn holdings(&self, person: &str) -> StateResult<Holdings> {
        let mut answer = self.server.read(self.server.call(&HOLDINGS).arg(person)).await?;
        let conversations = (0..answer.take::<usize>()?).map(|_| answer.key()).collect::<StateResult<_>>()?;
        Ok(Holdings { conversations, records: answer.rest(Answer::record_key)? })
    }

    async fn prune_traces(&self, channel: &str, before: u64) -> StateResult<()> {
        while self.server.write(self.server.call(&PRUNE_TRACES).arg(channel).arg(before)).await?.flag()? {}
        Ok(())
    }

    async fn prune(&self) -> StateResult<()> {
        while self.server.write(&self.server.call(&PRUNE)).await?.flag()? {}
        Ok(())
    }

    async fn export(&self) -> StateResult<Export> {
        Ok(moving::export(self.server.clone()))
    }

    async fn import(&self, items: Vec<Item>) -> StateResult<()> {
        moving::import(&self.server, &items).await
    }

    fn publish(&self, topic: &str, message: Bytes) {
        self.bus.publish(topic, message);
    }

    async fn subscribe(&self, topic: &str) -> StateResult<BoxStream<'static, Bytes>> {
        self.bus.subscribe(topic).await
    }
}
