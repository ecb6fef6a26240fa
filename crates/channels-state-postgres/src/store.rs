//! The public handle: one statement for each call.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use channels_core::state::{
    Accepted, Changes, Claimed, Committed, ConversationKey, Entry, Expect, Export, Forget, Holdings, Incoming, Item,
    Lease, Log, Record, RecordKey, ServerClock, Span, StateError, StateResult, Trace, Traces,
};
use channels_core::{BoxStream, Bytes, ConfigError, Result, StateAdapter, Timestamp, async_trait};
use tokio_postgres::Row;

use crate::bus::Bus;
use crate::database::{Database, PATIENCE, Params, describe, unavailable, within};
use crate::rows::{
    self, ConversationRow, DedupeRow, EntryRow, IncomingRow, RecordRow, bigint, code, conversation_id, millis,
};
use crate::traces::{PersonRow, RevisionRow, TraceRow, upto};
use crate::url::Target;
use crate::{export, schema};

/// A hosted database may have to wake first.
const CONNECTING: Duration = Duration::from_secs(10);
/// Other instances may be ahead in the queue.
const MIGRATING: Duration = Duration::from_secs(60);

/// Live records, with each value in rows of a megabyte, so that a large one is seen to be coming.
macro_rules! records_where {
    ($rest:literal) => {
        concat!(
            "SELECT name, expires, owner, person, start, substr(value, start, 1048576) AS part
             FROM (SELECT * FROM records WHERE coalesce(expires > (SELECT clock()), true) AND ",
            $rest,
            ") found, generate_series(1, greatest(length(value), 1), 1048576) start"
        )
    };
}

/// A [`StateAdapter`] in a schema of a PostgreSQL database.
pub struct PostgresState {
    database: Database,
    bus: Bus,
    clock: Arc<ServerClock>,
    /// These two tell the database the order in which this handle sent its commits.
    writer: i64,
    commits: AtomicI64,
}

impl std::fmt::Debug for PostgresState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PostgresState").finish_non_exhaustive()
    }
}

impl PostgresState {
    /// Connects to `postgres://user:password@host:port/database`, and sets up the schema if it is new.
    ///
    /// | Option | Default | Meaning |
    /// |---|---|---|
    /// | `schema` | `channels` | The schema, which holds nothing else. |
    /// | `pool_size` | 10 | The most sessions for calls. One more listens. |
    /// | `sslmode` | `prefer` | `disable`, `prefer`, `require`, `verify-ca` or `verify-full`, as for `psql`. |
    /// | `sslrootcert` | the system's | A PEM file of authorities. Alone, it means `verify-full`. |
    ///
    /// Other options are those of [`tokio_postgres::Config`].
    pub async fn connect(url: &str) -> Result<Self, ConfigError> {
        opening(async {
            let target = Target::parse(url)?;
            let database = Database::new(&target)?;
            let mut session = within(CONNECTING, database.session()).await?;
            within(MIGRATING, async {
                if session.query_one("SHOW fsync", &[]).await?.try_get::<_, &str>(0)? == "off" {
                    tracing::warn!("PostgreSQL runs with fsync = off, so a power cut can lose or corrupt the store");
                }
                schema::migrate(&mut session, &target.schema).await
            })
            .await?;
            let clock = Arc::<ServerClock>::default();
            let bus = within(CONNECTING, Bus::start(target, clock.clone())).await?;
            let writer = uuid::Uuid::new_v4().as_u64_pair().0.cast_signed();
            Ok(Self { database, bus, clock, writer, commits: AtomicI64::new(0) })
        })
        .await
    }

    /// [`StateAdapter::export`] that only reads, so it sets nothing up and needs no right to write.
    pub async fn export_url(url: &str) -> Result<Export, ConfigError> {
        opening(within(CONNECTING, async {
            let target = Target::parse(url)?;
            let session = Database::new(&target)?.session().await?;
            schema::expect(&session, &target.schema).await?;
            export::start(session).await
        }))
        .await
    }
}

async fn opening<T>(open: impl Future<Output = Result<T>>) -> Result<T, ConfigError> {
    open.await.map_err(|error| ConfigError::new(format!("cannot open the PostgreSQL store: {}", describe(&*error))))
}

fn only(rows: &[Row]) -> Result<&Row> {
    Ok(rows.first().ok_or("the answer is empty")?)
}

fn flag(rows: Vec<Row>) -> Result<bool> {
    Ok(only(&rows)?.try_get(0)?)
}

/// Reads the answer to a `records_where!`.
fn records(rows: Vec<Row>) -> Result<Vec<(String, Record)>> {
    let record = |parts: &[Row]| {
        let value = parts.iter().map(|row| row.try_get("part")).collect::<Result<Vec<&[u8]>, _>>()?.concat();
        Ok((rows::text(only(parts)?, "name")?, rows::record(only(parts)?, value)?))
    };
    rows.chunk_by(|_, next| next.try_get("start").is_ok_and(|start: i32| start > 1)).map(record).collect()
}

fn size_of_events(events: &[Incoming]) -> usize {
    events.iter().map(|event| event.payload.len() + 512).sum()
}

#[async_trait]
impl StateAdapter for PostgresState {
    fn now(&self) -> Timestamp {
        self.clock.now()
    }

    async fn accept(&self, events: Vec<Incoming>) -> StateResult<Vec<Accepted>> {
        let incoming: Vec<_> = events.iter().map(IncomingRow::new).collect();
        let read = |rows: Vec<Row>| rows.iter().map(rows::accepted).collect();
        self.database.call("SELECT * FROM accept($1)", &[&incoming], size_of_events(&events), read).await
    }

    async fn claim(&self, channels: &[String], limit: usize, ttl: Duration) -> StateResult<Claimed> {
        let channels: Vec<_> = channels.iter().map(String::as_bytes).collect();
        let read = |rows: Vec<Row>| {
            let (last, work) = rows.split_last().ok_or("the answer is empty")?;
            let work = work.iter().map(rows::work).collect::<Result<_>>()?;
            Ok(Claimed { work, next_due: rows::time(last, "next_due")? })
        };
        self.database.call("SELECT * FROM claim($1, $2, $3)", &[&channels, &bigint(limit), &millis(ttl)], 0, read).await
    }

    async fn renew(&self, leases: &[Lease], ttl: Duration) -> StateResult<Vec<bool>> {
        let (ids, numbers): (Vec<_>, Vec<_>) =
            leases.iter().map(|lease| (conversation_id(&lease.key), bigint(lease.number))).unzip();
        let read = |rows: Vec<Row>| rows.iter().map(|row| Ok(row.try_get(0)?)).collect();
        self.database.call("SELECT * FROM renew($1, $2, $3)", &[&ids, &numbers, &millis(ttl)], 0, read).await
    }

    async fn commit(&self, lease: &Lease, changes: Changes) -> StateResult<Committed> {
        let Changes { state, followed, append, remove, traces, people, forget, records, forward, seen, release } =
            &changes;
        if append.iter().any(|(log, _)| *log == Log::Inbox) {
            return Err(StateError::Unavailable("only the store appends to the inbox".into()));
        }
        let id = conversation_id(&lease.key);
        let appended: Vec<_> = append.iter().map(|(log, entry)| EntryRow::new(id.clone(), *log, entry)).collect();
        let (logs, numbers): (Vec<_>, Vec<_>) = remove.iter().map(|(log, at)| (code(*log), at.cast_signed())).unzip();
        let written: Vec<_> = records.iter().map(|(key, record)| RecordRow::new(key, record.as_ref())).collect();
        let params: &Params<'_> = &[
            &id,
            &bigint(lease.number),
            &self.writer,
            &self.commits.fetch_add(1, Ordering::Relaxed),
            &state.as_deref(),
            followed,
            &appended,
            &logs,
            &numbers,
            &written,
            &forward.iter().map(IncomingRow::new).collect::<Vec<_>>(),
            &bigint(*seen),
            &release.is_some(),
            &release.and_then(|release| release.due).map(|due| bigint(due.0)),
            &traces.iter().map(RevisionRow::new).collect::<Vec<_>>(),
            &people.iter().map(String::as_bytes).collect::<Vec<_>>(),
            &forget.is_some(),
            &if let Some(Forget::Person(person)) = forget { Some(person.as_bytes()) } else { None },
        ];
        let values = records.iter().filter_map(|(_, record)| Some(&record.as_ref()?.value));
        let blobs = append.iter().map(|(_, entry)| &entry.payload).chain(values).chain(state);
        let sent = blobs.map(Bytes::len).sum::<usize>() + size_of_events(forward);
        let read = |rows: Vec<Row>| {
            let Some(released) = only(&rows)?.try_get("released")? else { return Ok(None) };
            Ok(Some(Committed { released, last_event: rows::number(only(&rows)?, "newest")? }))
        };
        let sql =
            "SELECT * FROM apply($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)";
        self.database.call(sql, params, sent, read).await?.ok_or(StateError::LeaseLost)
    }

    async fn read(&self, key: &ConversationKey, log: Log, span: Span) -> StateResult<Vec<Entry>> {
        let (sql, bound, limit) = match span {
            Span::After { number, limit } => (
                "SELECT e FROM entries e WHERE conversation = $1 AND log = $2 AND number > $3 ORDER BY number LIMIT $4",
                number,
                limit,
            ),
            Span::Before { number, limit } => (
                "SELECT e FROM entries e WHERE conversation = $1 AND log = $2 AND number <= $3
                 ORDER BY number DESC LIMIT $4",
                number.saturating_sub(1),
                limit,
            ),
        };
        let read = |rows: Vec<Row>| rows.iter().map(|row| Ok(row.try_get::<_, EntryRow>(0)?.read()?.1)).collect();
        let params: &Params<'_> = &[&conversation_id(key), &code(log), &bigint(bound), &bigint(limit)];
        let mut entries: Vec<Entry> = self.database.call(sql, params, 0, read).await?;
        entries.sort_by_key(|entry| entry.number);
        Ok(entries)
    }

    async fn state(&self, key: &ConversationKey) -> StateResult<Option<Bytes>> {
        let read = |rows: Vec<Row>| rows.first().map_or(Ok(None), |row| rows::blob(row, "state"));
        self.database.call("SELECT state FROM conversations WHERE id = $1", &[&conversation_id(key)], 0, read).await
    }

    async fn get(&self, key: &RecordKey) -> StateResult<Option<Record>> {
        let mut found = self.database.call(records_where!("id = $1"), &[&rows::record_id(key)], 0, records).await?;
        Ok(found.pop().map(|(_, record)| record))
    }

    async fn put(&self, key: &RecordKey, record: Option<Record>, expect: Expect) -> StateResult<bool> {
        let expected = if let Expect::Value(value) = &expect { Some(&value[..]) } else { None };
        let sent = record.as_ref().map_or(0, |record| record.value.len()) + expected.map_or(0, <[u8]>::len);
        let params: &Params<'_> = &[&RecordRow::new(key, record.as_ref()), &(expect != Expect::Any), &expected];
        self.database.call("SELECT put($1, $2, $3)", params, sent, flag).await
    }

    async fn list(&self, space: &str, after: Option<&str>, limit: usize) -> StateResult<Vec<(String, Record)>> {
        let sql = records_where!(
            "sha256(space) = sha256($1) AND name >= $2 AND substr(name, 1, 1024) >= substr($2::bytea, 1, 1024)
             ORDER BY substr(name, 1, 1024), name LIMIT $3"
        );
        // The least name that comes after it.
        let from = after.map(|after| format!("{after}\0")).unwrap_or_default();
        self.database.call(sql, &[&space.as_bytes(), &from.as_bytes(), &bigint(limit)], 0, records).await
    }

    async fn traces(&self, which: Traces, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, Trace)>> {
        self.database.traces(&which, before, limit).await
    }

    async fn active(&self, channel: &str, before: u64, limit: usize) -> StateResult<Vec<(ConversationKey, u64)>> {
        self.database.active(channel, before, limit).await
    }

    async fn holdings(&self, person: &str) -> StateResult<Holdings> {
        self.database.holdings(person).await
    }

    async fn prune_traces(&self, channel: &str, before: u64) -> StateResult<()> {
        while self.database.call("SELECT prune_traces($1, $2)", &[&channel.as_bytes(), &upto(before)], 0, flag).await? {
        }
        Ok(())
    }

    async fn prune(&self) -> StateResult<()> {
        // One fixed time, so that it ends however fast things expire.
        let now = bigint(self.now().0);
        while self.database.call("SELECT prune(least($1, clock()))", &[&now], 0, flag).await? {}
        Ok(())
    }

    async fn export(&self) -> StateResult<Export> {
        let started = within(PATIENCE, async { export::start(self.database.session().await?).await });
        started.await.map_err(|error| unavailable(&*error))
    }

    async fn import(&self, items: Vec<Item>) -> StateResult<()> {
        let (mut conversations, mut entries, mut keys, mut records) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut traces, mut people) = (Vec::new(), Vec::new());
        for item in &items {
            match item {
                Item::Conversation(conversation) => conversations.push(ConversationRow::new(conversation)),
                Item::Entry(key, log, entry) => entries.push(EntryRow::new(conversation_id(key), *log, entry)),
                Item::Trace(key, trace) => traces.push(TraceRow::new(key, trace)),
                Item::Person(key, person) => people.push(PersonRow::new(key, person)),
                Item::Dedupe(dedupe) => keys.push(DedupeRow::new(dedupe)),
                Item::Record(key, record) => records.push(RecordRow::new(key, Some(record))),
            }
        }
        let params: &Params<'_> = &[&conversations, &entries, &traces, &people, &keys, &records];
        let sent = items.iter().map(Item::size).sum();
        self.database.call("SELECT import_batch($1, $2, $3, $4, $5, $6)", params, sent, |_| Ok(())).await
    }

    fn publish(&self, topic: &str, message: Bytes) {
        self.bus.publish(topic, message);
    }

    async fn subscribe(&self, topic: &str) -> StateResult<BoxStream<'static, Bytes>> {
        Ok(self.bus.subscribe(topic))
    }
}
