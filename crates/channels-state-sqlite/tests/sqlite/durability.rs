use std::fs;

use channels_core::state::{
    Accepted, Changes, Entry, Expect, Incoming, Log, Record, RecordKey, Release, Span, StateError,
};
use channels_core::{Bytes, StateAdapter};
use channels_state_sqlite::SqliteState;
use channels_testkit::state_suite::event;
use futures_util::FutureExt;
use futures_util::future::join_all;

use crate::{Folder, HOUR, claim, lease};

fn log_bytes(folder: &Folder) -> u64 {
    fs::metadata(folder.file().with_extension("db-wal")).unwrap().len()
}

fn small_disk(folder: &Folder) -> SqliteState {
    SqliteState::options().max_bytes(256 << 10).open(folder.file()).unwrap()
}

fn sized(thread: &str, bytes: usize) -> Incoming {
    Incoming { payload: vec![7; bytes].into(), lease_for: Some(HOUR), ..event(thread) }
}

#[tokio::test]
async fn the_files_as_a_crash_leaves_them_hold_all_that_was_answered() {
    let (folder, crashed) = (Folder::new(), Folder::new());
    let state = folder.open();
    let (held, waiting) = (lease(&state, "held").await, event("waiting"));
    state.commit(&held.lease, Changes { state: Some("half".into()), ..Changes::default() }).await.unwrap();
    state.accept(vec![waiting.clone()]).await.unwrap();
    for extension in ["db", "db-wal"] {
        fs::copy(folder.file().with_extension(extension), crashed.file().with_extension(extension)).unwrap();
    }

    let state = crashed.open();
    assert_eq!(state.commit(&held.lease, Changes::default()).await, Err(StateError::LeaseLost));
    let work = claim(&state).await;
    let found: Vec<_> =
        work.iter().map(|work| (&*work.lease.key.thread, work.interrupted, work.state.clone())).collect();
    assert_eq!(found, [("held", true, Some("half".into())), ("waiting", false, None)]);
    assert_ne!(work[0].lease, held.lease);
    assert_eq!(state.accept(vec![waiting]).await.unwrap(), [Accepted::Duplicate]);
}

#[tokio::test]
async fn dropping_the_store_finishes_what_has_queued() {
    let folder = Folder::new();
    let state = folder.open();
    for thread in 0..50 {
        state.accept(vec![event(&thread.to_string())]).now_or_never();
    }
    drop(state);
    assert_eq!(claim(&folder.open()).await.len(), 50);
}

#[tokio::test]
async fn what_changes_nothing_writes_nothing() {
    let folder = Folder::new();
    let state = folder.open();
    let (first, record) = (event("a"), RecordKey::new("space", "name"));
    state.accept(vec![first.clone()]).await.unwrap();
    let lease = claim(&state).await.remove(0).lease;
    let before = log_bytes(&folder);

    let dropped = [Incoming { only_if_followed: true, ..event("b") }, Incoming { max_pending: 1, ..event("a") }, first];
    state.accept(dropped.into()).await.unwrap();
    claim(&state).await;
    state.renew(std::slice::from_ref(&lease), HOUR).await.unwrap();
    state.read(&lease.key, Log::Inbox, Span::After { number: 0, limit: 9 }).await.unwrap();
    state.put(&record, Some(Record::new("new")), Expect::Value("old".into())).await.unwrap();
    state.commit(&lease, Changes::default()).await.unwrap();
    state.prune().await.unwrap();
    assert_eq!(log_bytes(&folder), before);

    state.accept(vec![event("a")]).await.unwrap();
    assert!(log_bytes(&folder) > before);
}

#[tokio::test]
async fn a_full_disk_refuses_events_until_there_is_room() {
    let folder = Folder::new();
    let state = small_disk(&folder);
    let ballast = RecordKey::new("space", "ballast");
    state.put(&ballast, Some(Record::new(vec![1; 100 << 10])), Expect::Any).await.unwrap();
    let mut stored = 0;
    let (refused, error) = loop {
        let event = sized(&stored.to_string(), 10_000);
        match state.accept(vec![event.clone()]).await {
            Ok(_) => stored += 1,
            Err(error) => break (event, error),
        }
        assert!(stored < 99);
    };
    assert!(matches!(error, StateError::Unavailable(why) if why.contains("full")));
    assert_eq!(folder.count("entries WHERE conversation > 0"), stored);
    assert!(state.get(&ballast).await.unwrap().is_some());

    state.put(&ballast, None, Expect::Any).await.unwrap();
    assert!(matches!(&state.accept(vec![refused]).await.unwrap()[0], Accepted::Leased(work) if work.last_event == 1));
}

#[tokio::test]
async fn one_failure_neither_spoils_its_group_nor_half_applies() {
    let folder = Folder::new();
    let state = small_disk(&folder);
    let batch = |n: usize| vec![sized(&n.to_string(), 10), sized("shared", if n % 5 == 4 { 1 << 20 } else { 10 })];
    let answers = join_all((0..40).map(|n| state.accept(batch(n)))).await;
    for (n, answer) in answers.into_iter().enumerate() {
        let work = match answer {
            Ok(mut answers) if n % 5 != 4 => match answers.remove(0) {
                Accepted::Leased(work) => *work,
                other => panic!("{other:?}"),
            },
            // Neither its first event nor that one's lease is left.
            Err(StateError::Unavailable(_)) if n % 5 == 4 => lease(&state, &n.to_string()).await,
            other => panic!("batch {n}: {other:?}"),
        };
        assert_eq!((work.last_event, work.interrupted), (1, false));
        assert_eq!(state.renew(&[work.lease], HOUR).await.unwrap(), [true]);
    }
    assert_eq!(folder.count("entries WHERE conversation > 0"), 40 + 32);
}

#[tokio::test]
async fn a_failed_commit_keeps_the_lease_and_changes_nothing() {
    let folder = Folder::new();
    let state = small_disk(&folder);
    let lease = lease(&state, "a").await.lease;
    let release = Some(Release { due: None });
    let good = Changes { state: Some("new".into()), seen: 1, release, ..Changes::default() };
    let too_large = Changes { forward: vec![sized("b", 1 << 20)], ..good.clone() };
    let append = vec![(Log::Inbox, Entry { number: 2, person: None, payload: Bytes::new() })];
    for bad in [too_large, Changes { append, ..good.clone() }] {
        assert!(matches!(state.commit(&lease, bad).await, Err(StateError::Unavailable(_))));
        assert_eq!(state.state(&lease.key).await.unwrap(), None);
    }
    assert!(state.commit(&lease, good).await.unwrap().released);
}
