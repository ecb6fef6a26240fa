//! Reading everything, in one transaction on a session of its own.

use std::time::Duration;

use channels_core::state::{Conversation, Dedupe, Export, Item, RecordKey};
use channels_core::{InstallId, Result, Timestamp};
use deadpool_postgres::{ClientWrapper, Object};
use futures_util::{Stream, StreamExt, TryFutureExt, TryStreamExt};
use tokio_postgres::Row;

use crate::database::{unavailable, within};
use crate::rows::{EntryRow, blob, key, number, optional_text, record, text, time};
use crate::traces::trace;

/// A row may be a whole file.
const ROW_PATIENCE: Duration = Duration::from_secs(60);

/// The reader may be slow, and whole tables are best read by scanning them. The `SELECT` takes the snapshot.
const BEGIN: &str = "
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET tcp_user_timeout = 0;
    SET enable_seqscan = on;
    SELECT 1;
";

type Read = fn(&Row) -> Result<Item>;

const PARTS: [(&str, Read); 6] = [
    ("SELECT * FROM conversations", conversation),
    ("SELECT channel, install, thread, entry FROM conversations JOIN entries entry ON conversation = id", entry),
    ("SELECT t.*, install, thread FROM conversations JOIN traces t ON conversation = id", |row| {
        Ok(Item::Trace(key(row)?, trace(row)?))
    }),
    ("SELECT channel, install, thread, person FROM conversations JOIN people ON conversation = id", |row| {
        Ok(Item::Person(key(row)?, text(row, "person")?))
    }),
    ("SELECT * FROM dedupe WHERE expires + 0 > (SELECT clock())", dedupe),
    ("SELECT * FROM records WHERE coalesce(expires > (SELECT clock()), true)", stored_record),
];

pub async fn start(session: Object) -> Result<Export> {
    let session = Object::take(session);
    session.batch_execute(BEGIN).await?;
    Ok(items(session).map_err(|error| unavailable(&*error)).boxed())
}

/// The driver reads from the socket only as fast as rows are taken.
fn items(session: ClientWrapper) -> impl Stream<Item = Result<Item>> {
    async_stream::try_stream! {
        for (sql, read) in PARTS {
            let rows = within(ROW_PATIENCE, session.query_raw(sql, [0_i32; 0]).err_into()).await?;
            let mut rows = std::pin::pin!(rows);
            while let Some(row) = within(ROW_PATIENCE, rows.try_next().err_into()).await? {
                let item = read(&row)?;
                yield item;
            }
        }
    }
}

fn conversation(row: &Row) -> Result<Item> {
    let interrupted = row.try_get("unreleased")?;
    Ok(Item::Conversation(Conversation {
        key: key(row)?,
        state: blob(row, "state")?,
        followed: row.try_get("followed")?,
        lock: optional_text(row, "lock")?,
        due: if interrupted { Some(Timestamp(0)) } else { time(row, "due")? },
        interrupted,
        last_event: number(row, "last_event")?,
        active: row.try_get::<_, Option<i64>>("active")?.map(i64::unsigned_abs),
    }))
}

fn entry(row: &Row) -> Result<Item> {
    let (log, entry) = row.try_get::<_, EntryRow>("entry")?.read()?;
    Ok(Item::Entry(key(row)?, log, entry))
}

fn dedupe(row: &Row) -> Result<Item> {
    let (install, expires) = (InstallId(text(row, "install")?), Timestamp(number(row, "expires")?));
    Ok(Item::Dedupe(Dedupe { channel: text(row, "channel")?, install, key: text(row, "key")?, expires }))
}

fn stored_record(row: &Row) -> Result<Item> {
    Ok(Item::Record(RecordKey::new(text(row, "space")?, text(row, "name")?), record(row, row.try_get("value")?)?))
}
