//! Writing what another store has exported.

use channels_core::Timestamp;
use channels_core::state::{Conversation, ConversationKey, Item, Log};
use rusqlite::{Error, OptionalExtension, Result};

use crate::db::{Sql, columns, millis};
use crate::entries::bound;

/// The mark of generation 1, which never runs.
const LEASED_ELSEWHERE: i64 = -1;

impl Sql {
    pub fn import(&self, items: &[Item], now: Timestamp) -> Result<()> {
        items.iter().try_for_each(|item| self.import_item(item, now))?;
        // Activity and people come as items of their own.
        self.list_traces()
    }

    fn imported(&self, key: &ConversationKey) -> Result<i64> {
        let sql = "SELECT id FROM conversations WHERE channel = ? AND install = ? AND thread = ?";
        let id = self.one(sql, columns(key), |row| row.get(0)).optional()?;
        id.ok_or_else(|| Error::ToSqlConversionFailure("an item came before its conversation".into()))
    }

    /// Notes that a conversation holds something more.
    fn occupy(&self, id: i64, is_new_event: bool) -> Result<()> {
        let sql = "UPDATE conversations SET pending = pending + ?1, vacant_since = NULL
                   WHERE id = ?2 AND (?1 OR vacant_since IS NOT NULL)";
        self.run(sql, (is_new_event, id)).map(drop)
    }

    fn import_item(&self, item: &Item, now: Timestamp) -> Result<()> {
        match item {
            Item::Conversation(conversation) => self.import_conversation(conversation, now),
            Item::Entry(key, log, entry) => {
                let id = self.imported(key)?;
                self.occupy(id, *log == Log::Inbox && !self.remove(id, *log, entry.number)?)?;
                self.append(id, *log, entry)
            }
            Item::Trace(key, trace) => {
                let id = self.imported(key)?;
                self.occupy(id, false)?;
                self.add_trace(id, trace)
            }
            Item::Person(key, person) => self.add_person(self.imported(key)?, person),
            Item::Dedupe(dedupe) => {
                let row = (&dedupe.channel, &*dedupe.install, &dedupe.key, millis(dedupe.expires));
                self.run("REPLACE INTO dedupe VALUES (?, ?, ?, ?)", row).map(drop)
            }
            Item::Record(key, record) => self.set(key, Some(record)),
        }
    }

    fn import_conversation(&self, conversation: &Conversation, now: Timestamp) -> Result<()> {
        let Conversation { key, state, followed, lock, due, interrupted, last_event, active } = conversation;
        let due = if *interrupted { Some(LEASED_ELSEWHERE) } else { due.map(millis) };
        let vacant_since = (state.is_none() && due.is_none() && !followed).then(|| millis(now));
        let sql = "INSERT INTO conversations
                   (channel, install, thread, lock, followed, last_event, pending, due, vacant_since, active, state)
                   VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
        let ((channel, install, thread), state) = (columns(key), state.as_deref());
        self.run(
            sql,
            (channel, install, thread, lock, followed, bound(*last_event), due, vacant_since, active.map(bound), state),
        )
        .map(drop)
    }
}
