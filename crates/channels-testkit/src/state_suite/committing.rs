use channels_core::Bytes;
use channels_core::state::{
    Accepted, Changes, Committed, ConversationKey, Entry, Expect, Incoming, Log, Record, RecordKey, Span, StateError,
    StateResult,
};

use super::{ALL, INSTANT, LONG, Subject, entry, event, key, release, threads};

fn a_bit_of_everything() -> Changes {
    Changes {
        traces: Vec::new(),
        people: vec!["cy".into()],
        forget: None,
        state: Some("state".into()),
        followed: Some(true),
        append: vec![(Log::Memory, entry(1, "said"))],
        remove: vec![(Log::Inbox, 1)],
        records: vec![(RecordKey::new("space", "name"), Some(Record::new("value")))],
        forward: vec![event("b")],
        seen: 1,
        release: None,
    }
}

async fn is_followed(store: &Subject, thread: &str) -> StateResult<bool> {
    // It fits no inbox, so it changes nothing.
    Ok(store.take(Incoming { only_if_followed: true, max_pending: 0, ..event(thread) }).await? == Accepted::Full)
}

/// What [`a_bit_of_everything`] touches.
async fn traces(store: &Subject) -> StateResult<(Option<Bytes>, bool, [Vec<u64>; 3], Option<Record>)> {
    let logs = [
        store.numbers("a", Log::Inbox, ALL).await?,
        store.numbers("a", Log::Memory, ALL).await?,
        store.numbers("b", Log::Inbox, ALL).await?,
    ];
    let record = store.get(&RecordKey::new("space", "name")).await?;
    Ok((store.state(&key("a")).await?, is_followed(store, "a").await?, logs, record))
}

pub async fn a_refused_commit_changes_nothing(store: Subject) -> StateResult<()> {
    let stale = store.lease(event("a"), INSTANT).await?;
    store.claim_all().await?;
    assert_eq!(store.commit(&stale.lease, a_bit_of_everything()).await, Err(StateError::LeaseLost));
    assert_eq!(traces(&store).await?, (None, false, [vec![1], vec![], vec![]], None));
    Ok(())
}

pub async fn repeating_a_commit_does_no_harm(store: Subject) -> StateResult<()> {
    let (work, changes) = (store.lease(event("a"), LONG).await?, a_bit_of_everything());
    for changes in [changes.clone(), changes, Changes::default()] {
        assert_eq!(store.commit(&work.lease, changes).await?, Committed { released: false, last_event: 1 });
        let expected = (Some("state".into()), true, [vec![], vec![1], vec![1]], Some(Record::new("value")));
        assert_eq!(traces(&store).await?, expected);
    }
    Ok(())
}

pub async fn a_release_waits_for_unseen_events(store: Subject) -> StateResult<()> {
    let lease = store.lease(event("a"), LONG).await?.lease;
    store.accept(vec![event("a"), event("a")]).await?;
    let changes = Changes { state: Some("applied".into()), ..release(1, None) };
    assert_eq!(store.commit(&lease, changes).await?, Committed { released: false, last_event: 3 });
    assert_eq!(store.state(&key("a")).await?, Some("applied".into()));

    let changes = Changes { remove: vec![(Log::Inbox, 3)], ..release(2, None) };
    assert_eq!(store.commit(&lease, changes).await?, Committed { released: true, last_event: 3 });
    assert_eq!(store.claim_all().await?, [], "events that were seen and left do not make it due");
    Ok(())
}

pub async fn followed_is_not_cleared_past_an_unseen_event(store: Subject) -> StateResult<()> {
    let lease = store.lease(event("a"), LONG).await?.lease;
    store.take(event("a")).await?;
    for (followed, seen, expected) in [(true, 1, true), (false, 1, true), (false, 2, false)] {
        store.commit(&lease, Changes { followed: Some(followed), seen, ..Changes::default() }).await?;
        assert_eq!(is_followed(&store, "a").await?, expected, "after setting {followed}, having seen {seen}");
    }
    Ok(())
}

pub async fn entries_are_replaced_then_removed(store: Subject) -> StateResult<()> {
    let lease = store.lease(event("a"), LONG).await?.lease;
    let logs = [Log::Memory, Log::Outbox, Log::Transcript];
    let append = logs.map(|log| (log, entry(1, "old"))).into();
    store.commit(&lease, Changes { append, ..Changes::default() }).await?;
    let new = Entry { person: None, ..entry(1, "new") };
    let append = vec![(Log::Memory, new.clone()), (Log::Memory, entry(2, "brief"))];
    let remove = vec![(Log::Memory, 2), (Log::Outbox, 1), (Log::Outbox, 7)];
    store.commit(&lease, Changes { append, remove, ..Changes::default() }).await?;
    for (log, expected) in logs.into_iter().zip([vec![new], vec![], vec![entry(1, "old")]]) {
        assert_eq!(store.read(&lease.key, log, ALL).await?, expected);
    }
    assert_eq!(store.numbers("a", Log::Inbox, ALL).await?, [1]);
    Ok(())
}

pub async fn forwarded_events_are_accepted_and_never_leased(store: Subject) -> StateResult<()> {
    let lease = store.lease(event("a"), LONG).await?.lease;
    let eager = Incoming { lease_for: Some(LONG), ..event("b") };
    let forward = vec![eager.clone(), eager, Incoming { only_if_followed: true, ..event("c") }];
    store.commit(&lease, Changes { forward, ..Changes::default() }).await?;
    let work = store.claim_all().await?;
    assert_eq!((threads(&work), work[0].last_event, work[0].interrupted), (vec!["b"], 1, false));
    Ok(())
}

pub async fn logs_are_read_in_pages_from_either_end(store: Subject) -> StateResult<()> {
    const TOP: u64 = i64::MAX as u64;
    let lease = store.lease(event("a"), LONG).await?.lease;
    let append = [10, 1, TOP, 2, TOP - 1].map(|number| (Log::Memory, entry(number, "x"))).into();
    store.commit(&lease, Changes { append, ..Changes::default() }).await?;
    let pages: [(Span, &[u64]); 10] = [
        (ALL, &[1, 2, 10, TOP - 1, TOP]),
        (Span::After { number: 1, limit: 2 }, &[2, 10]),
        (Span::After { number: TOP - 1, limit: 2 }, &[TOP]),
        (Span::After { number: u64::MAX, limit: 2 }, &[]),
        (Span::After { number: 0, limit: 0 }, &[]),
        (Span::Before { number: u64::MAX, limit: 2 }, &[TOP - 1, TOP]),
        (Span::Before { number: TOP, limit: 2 }, &[10, TOP - 1]),
        (Span::Before { number: 10, limit: usize::MAX }, &[1, 2]),
        (Span::Before { number: 1, limit: 2 }, &[]),
        (Span::Before { number: 0, limit: 2 }, &[]),
    ];
    for (span, expected) in pages {
        assert_eq!(store.numbers("a", Log::Memory, span).await?, expected, "{span:?}");
    }
    assert_eq!(store.read(&key("unknown"), Log::Memory, ALL).await?, []);
    assert_eq!(store.state(&key("unknown")).await?, None);
    Ok(())
}

pub async fn keys_and_payloads_may_hold_anything(store: Subject) -> StateResult<()> {
    let parts = ["", ":", "a", "A", "a:", "a\0b", "'; --%", "語", "1", "01"];
    let pairs = parts.iter().flat_map(|install| parts.map(|thread| (*install, thread)));
    let keys = pairs.map(|(install, thread)| ConversationKey { install: install.into(), ..key(thread) });
    let payload = Bytes::from_iter(0..=255);
    store.accept(keys.clone().map(|key| Incoming { key, payload: payload.clone(), ..event("") }).collect()).await?;
    let mut work = store.claim_all().await?;
    work.sort_by(|a, b| a.lease.key.cmp(&b.lease.key));
    let keys = std::collections::BTreeSet::from_iter(keys);
    assert!(work.iter().map(|work| &work.lease.key).eq(&keys));
    assert!(work.iter().all(|work| work.inbox.len() == 1 && work.inbox[0].payload == payload));

    let lease = &work[0].lease;
    let append = vec![(Log::Memory, entry(1, ""))];
    store.commit(lease, Changes { state: Some(Bytes::new()), append, ..Changes::default() }).await?;
    assert_eq!(store.state(&lease.key).await?, Some(Bytes::new()), "empty is not absent");
    assert_eq!(store.read(&lease.key, Log::Memory, ALL).await?, [entry(1, "")]);
    Ok(())
}

pub async fn pruning_keeps_what_is_live(store: Subject) -> StateResult<()> {
    let (seen, name) = (event("just idle"), RecordKey::new("space", "name"));
    store.finish(&store.lease(seen.clone(), LONG).await?, None).await?;
    let held = store.lease(event("held"), LONG).await?;
    store.take(event("waiting")).await?;
    let record = Record { expires: Some(store.now() + LONG), ..Record::new("value") };
    store.put(&name, Some(record.clone()), Expect::Any).await?;

    store.prune().await?;
    assert_eq!(store.take(seen).await?, Accepted::Duplicate);
    assert_eq!(store.get(&name).await?, Some(record));
    assert!(store.holds(&held.lease, LONG).await?);
    assert_eq!(threads(&store.claim_all().await?), ["waiting"]);
    assert_eq!(store.lease(event("just idle"), LONG).await?.last_event, 2);
    Ok(())
}
