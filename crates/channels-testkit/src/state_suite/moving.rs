use std::collections::{BTreeSet, HashSet};

use channels_core::state::{
    Accepted, Changes, Conversation, Dedupe, Expect, Incoming, Item, Log, Record, RecordKey, StateResult, Trace,
    TraceFilter, Traces,
};
use channels_core::{Bytes, StateAdapter, Timestamp};
use futures_util::{StreamExt, TryStreamExt};

use super::{CHANNEL, INSTANT, LONG, Subject, entry, event, key, release, threads};

/// A store's whole export, sorted so that two can be compared. It panics if an item comes before its conversation.
pub async fn exported(store: &dyn StateAdapter) -> StateResult<Vec<Item>> {
    let items: Vec<_> = store.export().await?.try_collect().await?;
    let mut known = HashSet::new();
    for item in &items {
        match item {
            Item::Conversation(conversation) => assert!(known.insert(&conversation.key), "it came twice: {item:?}"),
            Item::Entry(key, ..) | Item::Trace(key, _) | Item::Person(key, _) => {
                assert!(known.contains(key), "it came before its conversation: {item:?}")
            }
            Item::Dedupe(_) | Item::Record(..) => {}
        }
    }
    Ok(sorted(items))
}

pub(super) fn sorted(mut items: Vec<Item>) -> Vec<Item> {
    items.sort_by_cached_key(|item| match item {
        Item::Conversation(conversation) => format!("0 {:?}", conversation.key),
        Item::Entry(key, log, entry) => format!("1 {key:?} {log:?} {:020}", entry.number),
        Item::Dedupe(dedupe) => format!("2 {dedupe:?}"),
        Item::Record(key, _) => format!("3 {key:?}"),
        Item::Trace(key, trace) => format!("4 {key:?} {:020}", trace.number),
        Item::Person(key, person) => format!("5 {key:?} {person:?}"),
    });
    items
}

fn bare(thread: &str) -> Conversation {
    let key = key(thread);
    Conversation {
        key,
        state: None,
        followed: false,
        lock: None,
        due: None,
        interrupted: false,
        last_event: 7,
        active: None,
    }
}

pub async fn an_export_holds_what_is_live_and_leaves_leases_working(store: Subject) -> StateResult<()> {
    assert_eq!(exported(&*store).await?, []);
    let (start, seen) = (store.now(), Incoming { lock: Some("room".into()), ..event("held") });
    let held = store.lease(seen.clone(), LONG).await?;
    store.park(Incoming { dedupe_ttl: INSTANT, ..event("parked") }, start + LONG).await?;
    let expired = Record { expires: Some(Timestamp(1)), ..Record::new("old") };
    store.put(&RecordKey::new("space", "expired"), Some(expired), Expect::Any).await?;

    let items = exported(&*store).await?;
    let [Item::Conversation(first), Item::Conversation(second), Item::Entry(_, Log::Inbox, _), Item::Dedupe(dedupe)] =
        &items[..]
    else {
        panic!("{items:?}")
    };
    let due = Some(Timestamp(0));
    assert_eq!(*first, Conversation { lock: seen.lock, due, interrupted: true, last_event: 1, ..bare("held") });
    assert_eq!(*second, Conversation { due: Some(start + LONG), last_event: 1, ..bare("parked") });
    assert!(dedupe.key == seen.dedupe_key && dedupe.expires > start + LONG / 2);
    assert!(store.holds(&held.lease, LONG).await?);
    Ok(())
}

pub async fn what_is_imported_works_and_is_exported_again(store: Subject) -> StateResult<()> {
    let (later, seen, binary) = (store.now() + LONG, event("idle"), Bytes::from_iter(0..=255));
    let room = || Some("room\0".to_owned());
    let (owner, person) = (Some("own\0er".into()), Some("語".into()));
    let file = Record { value: binary.repeat(1000).into(), expires: Some(later), owner, person };
    let (message, person) = (Some("m\0".to_owned()), Some("gone".into()));
    let (rank, payload) = (i64::MAX as u64 - 1, binary.clone());
    let trace = Trace { number: 6, rank, stored: later, message, person, flagged: true, payload };
    let items = sorted(vec![
        Item::Conversation(Conversation { active: Some(rank + 1), ..bare("traced") }),
        Item::Trace(key("traced"), trace.clone()),
        Item::Person(key("traced"), "語".into()),
        Item::Conversation(Conversation { due: Some(Timestamp(0)), interrupted: true, lock: room(), ..bare("cut") }),
        Item::Conversation(Conversation { due: Some(Timestamp(5)), lock: room(), ..bare("locked") }),
        Item::Conversation(Conversation { due: Some(later), state: Some(Bytes::new()), ..bare("later") }),
        Item::Conversation(Conversation { followed: true, state: Some(binary.clone()), ..bare("idle") }),
        Item::Conversation(bare("vacant")),
        Item::Entry(key("cut"), Log::Inbox, entry(6, "six")),
        Item::Entry(key("cut"), Log::Inbox, entry(7, "seven")),
        Item::Entry(key("cut"), Log::Outbox, entry(3, "unsent")),
        Item::Entry(key("idle"), Log::Memory, entry(i64::MAX as u64, "")),
        Item::Entry(key("idle"), Log::Transcript, entry(1, "line")),
        Item::Dedupe(Dedupe {
            channel: CHANNEL.into(),
            install: "".into(),
            key: seen.dedupe_key.clone(),
            expires: later,
        }),
        Item::Record(RecordKey::new("files", "a\0"), file.clone()),
    ]);
    for batch in items.chunks(3).flat_map(|batch| [batch, batch, &[]]) {
        store.import(batch.to_vec()).await?;
    }
    store.prune().await?;
    assert!(exported(&*store).await? == items);

    assert!(store.get(&RecordKey::new("files", "a\0")).await? == Some(file));
    for filter in [TraceFilter::All, TraceFilter::Flagged, TraceFilter::Message("m\0".into())] {
        assert_eq!(
            store.traces(Traces::Channel(CHANNEL.into(), filter), u64::MAX, 9).await?,
            [(key("traced"), trace.clone())]
        );
    }
    assert_eq!(store.active(CHANNEL, u64::MAX, 9).await?, [(key("traced"), rank + 1)]);
    let holdings = store.holdings("語").await?;
    assert_eq!((holdings.conversations, holdings.records), (vec![key("traced")], vec![RecordKey::new("files", "a\0")]));
    assert_eq!(store.take(seen).await?, Accepted::Duplicate);
    let work = store.claim_all().await?;
    assert_eq!((threads(&work), work[0].interrupted, work[0].last_event), (vec!["cut"], true, 7));
    assert_eq!((work[0].inbox.len(), &work[0].outbox[..]), (2, &[entry(3, "unsent")][..]));
    let capped = || Incoming { max_pending: 3, ..event("cut") };
    assert_eq!(store.accept(vec![capped(), capped()]).await?, [Accepted::Stored, Accepted::Full]);
    let idle = store.lease(Incoming { only_if_followed: true, ..event("idle") }, LONG).await?;
    assert_eq!((idle.last_event, idle.interrupted, idle.state), (8, false, Some(binary)));
    assert!(store.import(vec![Item::Entry(key("unknown"), Log::Memory, entry(1, "lost"))]).await.is_err());
    assert!(store.import(vec![Item::Trace(key("unknown"), trace)]).await.is_err());
    assert!(store.import(vec![Item::Person(key("unknown"), "ann".into())]).await.is_err());
    Ok(())
}

pub async fn an_export_keeps_each_conversation_whole_while_it_changes(store: Subject) -> StateResult<()> {
    let generation = |letter: u8| {
        let payload = Bytes::from(vec![letter; 4000]);
        let entry = |number| channels_core::state::Entry { number, person: None, payload: payload.clone() };
        let append = (1..=300).map(|number| (Log::Memory, entry(number))).collect();
        Changes { state: Some(payload.clone()), append, release: None, ..release(1, None) }
    };
    let lease = store.lease(event("a"), LONG).await?.lease;
    store.commit(&lease, generation(b'a')).await?;
    let mut export = store.export().await?;
    let mut items: Vec<_> = export.by_ref().take(3).try_collect().await?;
    store.commit(&lease, generation(b'b')).await?;
    items.extend(export.try_collect::<Vec<_>>().await?);

    let letter = |item: &Item| match item {
        Item::Conversation(conversation) => conversation.state.as_ref().map(|state| state[0]),
        Item::Entry(_, Log::Memory, entry) => Some(entry.payload[0]),
        _ => None,
    };
    let letters: Vec<_> = items.iter().filter_map(letter).collect();
    assert_eq!((letters.len(), BTreeSet::from_iter(&letters).len()), (301, 1));
    Ok(())
}
