//! Measures the store alone: CPU and bytes written for each turn, and memory. It reads `/proc`, so it needs Linux.
//!
//! `cargo run --release -p channels-state-sqlite --example measure -- [idle conversations]`

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use channels_core::state::{
    Accepted, Changes, Entry, Expect, Incoming, Log, NewTrace, Record, RecordKey, Release, Revision, Span,
};
use channels_core::{Bytes, Result, StateAdapter};
use channels_state_sqlite::SqliteState;
use channels_testkit::state_suite::event;
use futures_util::future::try_join_all;

const TURNS: u64 = 2048;
const HOUR: Duration = Duration::from_secs(3600);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let idle: u64 = std::env::args().nth(1).map_or(Ok(0), |count| count.parse())?;
    let folder = tempfile::tempdir()?;
    let path = fill(folder.path(), idle)?;
    let start = Instant::now();
    let state = SqliteState::open(&path)?;
    println!("{idle} idle conversations: opened in {:?}, RSS {} kB", start.elapsed(), figure("status", "VmRSS:")?);

    for (at_once, threads) in [(1, 16), (32, 16), (32, TURNS)] {
        for is_traced in [false, true] {
            let case = format!("turn, {at_once} at once, {threads} threads each at most, traced: {is_traced}");
            let folder = tempfile::tempdir()?;
            let state = SqliteState::open(fill(folder.path(), idle)?)?;
            let lane = async |lane: u64| {
                for n in 0..TURNS / at_once {
                    let mut thread = DefaultHasher::new();
                    (&case, lane, n % threads).hash(&mut thread);
                    turn(&state, &format!("{:x}", thread.finish() >> 32), is_traced).await?;
                }
                Ok(())
            };
            measure(&case, TURNS, try_join_all((0..at_once).map(lane))).await?;
        }
    }
    let channels = [event("").key.channel];
    let claims = async {
        for _ in 0..TURNS {
            state.claim(&channels, 64, HOUR).await?;
        }
        Ok(())
    };
    measure("empty claim", TURNS, claims).await?;

    let (key, before) = (RecordKey::new("files", "large"), figure("status", "VmRSS:")?);
    for _ in 0..2 {
        state.put(&key, Some(Record::new(vec![1; 20 << 20])), Expect::Any).await?;
        state.get(&key).await?;
    }
    println!("RSS {before} kB; peak with a 20 MB record {} kB", figure("status", "VmHWM:")?);
    Ok(())
}

/// Makes a store of conversations with a line of memory each. One in ten is due in the far future.
fn fill(folder: &Path, count: u64) -> Result<PathBuf> {
    let path = folder.join("channels.db");
    drop(SqliteState::open(&path)?);
    rusqlite::Connection::open(&path)?.execute_batch(&format!(
        "WITH RECURSIVE n(i) AS (SELECT 1 WHERE {count} UNION ALL SELECT i + 1 FROM n WHERE i < {count})
         INSERT INTO conversations (channel, install, thread, followed, last_event, pending, due, state)
         SELECT 'agent/chat', '', printf('%08x.', i * 4294967296 / {count}), 1, 1, 0,
                iif(i % 10, NULL, 9000000000000 + i), zeroblob(100) FROM n;
         INSERT INTO entries (conversation, log, number, payload) SELECT id, 0, 1, zeroblob(100) FROM conversations;
         UPDATE entries SET id = (SELECT max(id) + 1 FROM entries) WHERE conversation = 0;"
    ))?;
    Ok(path)
}

/// Accept with a lease, read the memory, commit the reply, and commit that it was sent.
async fn turn(state: &SqliteState, thread: &str, is_traced: bool) -> Result<()> {
    static RANK: AtomicU64 = AtomicU64::new(1 << 60);
    let bytes = |count| Bytes::from(vec![b'x'; count]);
    let entry = |number, size| Entry { number, person: None, payload: bytes(size) };
    let (rank, person) = (RANK.fetch_add(1, Ordering::Relaxed), Some(format!("agent/chat//{thread}")));
    let trace = is_traced.then(|| NewTrace { rank, message: Some(rank.to_string()), payload: bytes(40) });
    let event = Incoming { lease_for: Some(HOUR), follow: true, person, trace, payload: bytes(400), ..event(thread) };
    let Some(Accepted::Leased(work)) = state.accept(vec![event]).await?.pop() else { return Err("no lease".into()) };
    let n = work.last_event;
    state.read(&work.lease.key, Log::Memory, Span::Before { number: u64::MAX, limit: 20 }).await?;
    let append =
        vec![(Log::Memory, entry(2 * n, 100)), (Log::Memory, entry(2 * n + 1, 500)), (Log::Outbox, entry(n, 700))];
    let remove = vec![(Log::Inbox, n)];
    state.commit(&work.lease, Changes { state: Some(bytes(200)), append, remove, ..Changes::default() }).await?;
    let (remove, release) = (vec![(Log::Outbox, n)], Some(Release { due: None }));
    let traces = Vec::from_iter(is_traced.then(|| (n, Some(Revision { flagged: false, payload: bytes(130) }))));
    state.commit(&work.lease, Changes { remove, traces, seen: n, release, ..Changes::default() }).await?;
    Ok(())
}

async fn measure<T>(what: &str, count: u64, work: impl Future<Output = Result<T>>) -> Result<()> {
    let (cpu, written) = (cpu_nanos()?, figure("io", "wchar:")?);
    work.await?;
    let (cpu, written) = ((cpu_nanos()? - cpu) / count / 1000, (figure("io", "wchar:")? - written) / count);
    println!("{what}: {cpu} µs of CPU, {written} bytes written");
    Ok(())
}

fn cpu_nanos() -> Result<u64> {
    let of_thread = |thread: std::io::Result<std::fs::DirEntry>| -> Result<u64> {
        Ok(std::fs::read_to_string(thread?.path().join("schedstat"))?.split(' ').next().unwrap_or_default().parse()?)
    };
    std::fs::read_dir("/proc/self/task")?.map(of_thread).sum()
}

fn figure(file: &str, label: &str) -> Result<u64> {
    let text = std::fs::read_to_string(format!("/proc/self/{file}"))?;
    Ok(text.split_whitespace().skip_while(|word| *word != label).nth(1).ok_or("no such figure")?.parse()?)
}
