//! Reading everything, on a connection of its own, so that the server goes on meanwhile.

use std::path::Path;

use channels_core::state::{Conversation, ConversationKey, Dedupe, Export, Item, RecordKey, StateError};
use channels_core::{InstallId, Result, Timestamp};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::mpsc::{Sender, channel};

use crate::db::{Sql, blob, millis, timestamp};
use crate::records::INLINE_BYTES;
use crate::traces::{MARK, select_trace, trace};
use crate::{entries, open};

/// Items cross from the reading thread about this many bytes at a time.
const PAGE_BYTES: usize = 256 << 10;

/// `None` is the end, so that a thread that dies cannot pass for one that has finished.
type Page = Result<Option<Vec<Item>>>;

struct Pages {
    reader: Sender<Page>,
    items: Vec<Item>,
    bytes: usize,
}

impl Pages {
    fn push(&mut self, item: Item) -> Result<()> {
        self.bytes += item.size();
        self.items.push(item);
        if self.bytes >= PAGE_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        Ok(self.reader.blocking_send(Ok(Some(std::mem::take(&mut self.items))))?)
    }
}

pub fn start(path: &Path) -> Result<Export> {
    let (sql, now) = (open::snapshot(path)?, Timestamp::now());
    let (reader, pages) = channel(1);
    std::thread::Builder::new().name("channels-export".into()).spawn(move || {
        let mut pages = Pages { reader, items: Vec::new(), bytes: 0 };
        let outcome = sql.export(&mut pages, now);
        drop(sql);
        // The reader may have gone.
        let _ = pages.reader.blocking_send(outcome.map(|()| None));
    })?;
    let pages = stream::try_unfold(pages, |mut pages| async {
        match pages.recv().await.unwrap_or_else(|| Err("the export has stopped".into())) {
            Ok(page) => Ok(page.map(|items| (stream::iter(items).map(Ok), pages))),
            Err(error) => Err(StateError::Unavailable(error.to_string())),
        }
    });
    Ok(pages.try_flatten().boxed())
}

impl Sql {
    fn export(&self, pages: &mut Pages, now: Timestamp) -> Result<()> {
        self.export_conversations(pages)?;

        let mut dedupe = self.0.prepare("SELECT channel, install, key, expires FROM dedupe WHERE +expires > ?")?;
        for row in dedupe.query_map([millis(now)], |row| <(String, String, String, i64)>::try_from(row))? {
            let (channel, install, key, expires) = row?;
            pages.push(Item::Dedupe(Dedupe {
                channel,
                install: InstallId(install),
                key,
                expires: timestamp(expires),
            }))?;
        }

        let sql = "SELECT id, expires, owner, person, iif(length(value) <= ?, value, NULL), space, name FROM records
                   WHERE coalesce(expires > ?, TRUE)";
        let mut records = self.0.prepare(sql)?;
        let mut rows = records.query((INLINE_BYTES, millis(now)))?;
        while let Some(row) = rows.next()? {
            pages.push(Item::Record(RecordKey { space: row.get(5)?, name: row.get(6)? }, self.record(row)?))?;
        }
        pages.flush()
    }

    fn export_conversations(&self, pages: &mut Pages) -> Result<()> {
        // Traces that are not indexed yet count towards the activity and the people all the same.
        let mark: i64 = self.one(MARK, [], |row| row.get(0))?;
        let sql = "SELECT id, channel, install, thread, lock, followed, last_event, due, state, active,
                   (SELECT max(rank) FROM entries WHERE conversation = c.id AND log = 4 AND +id > ?) FROM conversations c";
        let mut conversations = self.0.prepare(sql)?;
        let sql =
            "SELECT number, person, payload, log FROM entries WHERE conversation = ? AND log < 4 ORDER BY log, number";
        let mut logs = self.0.prepare(sql)?;
        let mut traces = self.0.prepare(select_trace!(" FROM entries e WHERE conversation = ? AND log = 4"))?;
        let sql = "SELECT person FROM people WHERE conversation = ?1 UNION
                   SELECT person FROM entries WHERE conversation = ?1 AND log = 4 AND +id > ?2 AND person IS NOT NULL";
        let mut people = self.0.prepare(sql)?;
        let mut rows = conversations.query([mark])?;
        while let Some(row) = rows.next()? {
            let key = ConversationKey { channel: row.get(1)?, install: InstallId(row.get(2)?), thread: row.get(3)? };
            let (id, due): (i64, Option<i64>) = (row.get(0)?, row.get(7)?);
            pages.push(Item::Conversation(Conversation {
                key: key.clone(),
                state: blob(row, 8)?,
                followed: row.get(5)?,
                lock: row.get(4)?,
                due: due.map(timestamp),
                interrupted: due.is_some_and(i64::is_negative),
                last_event: row.get::<_, i64>(6)?.unsigned_abs(),
                active: row.get::<_, Option<i64>>(9)?.max(row.get(10)?).map(i64::unsigned_abs),
            }))?;
            let mut rows = logs.query([id])?;
            while let Some(row) = rows.next()? {
                let log = entries::log(row.get(3)?).ok_or("an entry belongs to no known log")?;
                pages.push(Item::Entry(key.clone(), log, entries::entry(row)?))?;
            }
            for trace in traces.query_map([id], trace)? {
                pages.push(Item::Trace(key.clone(), trace?))?;
            }
            for person in people.query_map([id, mark], |row| row.get(0))? {
                pages.push(Item::Person(key.clone(), person?))?;
            }
        }
        Ok(())
    }
}
