//! Export and import.

use std::sync::Arc;

use channels_core::Timestamp;
use channels_core::state::{Conversation, ConversationKey, Dedupe, Export, Item, Log, StateResult};

use crate::scripts::{EXPORT_CONVERSATIONS, EXPORT_DEDUPE, IMPORT, LIST};
use crate::server::Server;
use crate::wire::{Answer, conversation_id, record_id, scoped_id};

/// A page ends at this many items or after this many bytes, so that no script holds the server for long.
const PAGE: usize = 200;
const PAGE_BYTES: usize = 256 << 10;

/// Dedupe keys come first: a key without its event would lose that event if it were delivered again.
pub fn export(server: Arc<Server>) -> Export {
    Box::pin(async_stream::try_stream! {
        let mut cursor = 0_u64;
        loop {
            let mut page = server.read(server.call(&EXPORT_DEDUPE).arg(cursor)).await?;
            cursor = page.take()?;
            while page.has_more() {
                let ConversationKey { channel, install, thread: key } = page.key()?;
                yield Item::Dedupe(Dedupe { channel, install, key, expires: page.time()?.unwrap_or_default() });
            }
            if cursor == 0 {
                break;
            }
        }

        let mut next = Some("-".to_owned());
        while let Some(from) = next.take() {
            let mut page = server.read(server.call(&EXPORT_CONVERSATIONS).arg(from).arg(PAGE).arg(PAGE_BYTES)).await?;
            while page.has_more() {
                let conversation = conversation(&mut page)?;
                let key = conversation.key.clone();
                yield Item::Conversation(conversation);
                for log in [Log::Inbox, Log::Memory, Log::Outbox, Log::Transcript] {
                    for entry in page.entries()? {
                        yield Item::Entry(key.clone(), log, entry);
                    }
                }
                let (traces, people): (usize, usize) = (page.take()?, page.take()?);
                for _ in 0..traces {
                    yield Item::Trace(key.clone(), page.trace()?);
                }
                for _ in 0..people {
                    yield Item::Person(key.clone(), page.take()?);
                }
                next = Some(format!("({}", conversation_id(&key)));
            }
        }

        let mut next = Some("-".to_owned());
        while let Some(from) = next.take() {
            let page = server.read(server.call(&LIST).arg(from).arg("+").arg(PAGE).arg(PAGE_BYTES)).await?;
            for (key, record) in page.records()? {
                next = Some(format!("({}", record_id(&key.space, &key.name)));
                yield Item::Record(key, record);
            }
        }
    })
}

fn conversation(page: &mut Answer) -> StateResult<Conversation> {
    Ok(Conversation {
        key: page.key()?,
        state: page.take()?,
        followed: page.flag()?,
        lock: page.take()?,
        due: page.time()?,
        interrupted: page.flag()?,
        last_event: page.take()?,
        active: page.take()?,
    })
}

pub async fn import(server: &Server, items: &[Item]) -> StateResult<()> {
    for page in items.chunks(PAGE) {
        let mut call = server.call(&IMPORT);
        call.arg(page.len());
        for item in page {
            match item {
                Item::Conversation(new) => {
                    call.arg("conversation").arg(conversation_id(&new.key));
                    call.optional(new.state.as_deref()).arg(new.followed).optional(new.lock.as_ref());
                    call.time(if new.interrupted { Some(Timestamp(0)) } else { new.due });
                    call.arg(new.interrupted).arg(new.last_event).optional(new.active)
                }
                Item::Entry(key, log, entry) => call.arg("entry").arg(conversation_id(key)).entry(*log, entry)?,
                Item::Trace(key, trace) => call.arg("trace").arg(conversation_id(key)).trace(trace),
                Item::Person(key, person) => call.arg("person").arg(conversation_id(key)).arg(person),
                Item::Dedupe(Dedupe { channel, install, key, expires }) => {
                    call.arg("dedupe").arg(scoped_id(channel, install, key)).arg(expires.0)
                }
                Item::Record(key, record) => {
                    call.arg("record").arg(record_id(&key.space, &key.name)).record(Some(record))
                }
            };
        }
        server.write(&call).await?;
    }
    Ok(())
}
