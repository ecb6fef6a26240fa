//! Measures unstreamed turns through the runtime on any new store: this process's CPU, and the time that passes.
//! It reads `/proc`, so it needs Linux.
//!
//! `cargo run --release -p channels-state-postgres --example turns -- URL [idle conversations]`

use std::time::{Duration, Instant};

use channels_agent::{Agent, Server, open_state};
use channels_core::state::{Conversation, ConversationKey, Entry, Item, Log};
use channels_core::{Bytes, ChannelExt, Result, StateAdapter, Timestamp};
use channels_testkit::{MemoryAdapter, ScriptedModel};
use futures_util::future::join_all;

const CHANNEL: &str = "agent/memory";
const TURNS: u32 = 512;
const TURNS_PER_THREAD: u32 = 8;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let url = std::env::args().nth(1).ok_or("give the URL of a new store")?;
    let idle = std::env::args().nth(2).map_or(Ok(0), |count| count.parse())?;
    let state = open_state(&url).await?;
    fill(&*state, idle).await?;
    let start = Instant::now();
    for _ in 0..TURNS {
        state.claim(&[CHANNEL.to_owned()], 256, Duration::from_secs(10)).await?;
    }
    println!("{idle} idle conversations; an empty claim takes {:?}", start.elapsed() / TURNS);
    drop(state);

    let chat = MemoryAdapter::builder().streams_by_default(false).build();
    let agent = Agent::builder("agent").responder(ScriptedModel::echo()).adapter(chat.clone().pacing(false));
    let _running = Server::new().agent(agent.build()?).state_url(url).start().await?;
    // The first round opens the sessions.
    for (round, at_once) in [32, 1, 32].into_iter().enumerate() {
        let lane = async |lane| {
            for turn in 0..TURNS / at_once {
                let person = chat.dm(&format!("{round}-{lane}-{}", turn / TURNS_PER_THREAD));
                person.say("hi").await;
                person.replies((turn % TURNS_PER_THREAD + 1) as usize).await;
            }
        };
        let (cpu, start) = (cpu_time()?, Instant::now());
        join_all((0..at_once).map(lane)).await;
        if round > 0 {
            println!(
                "{at_once} at once: {:?} of CPU a turn, {:?} apart",
                (cpu_time()? - cpu) / TURNS,
                start.elapsed() / TURNS
            );
        }
    }
    Ok(())
}

/// Adds conversations with a line of memory each. One in ten is due in the far future.
async fn fill(state: &dyn StateAdapter, count: u64) -> Result<()> {
    let payload = Bytes::from(vec![0; 100]);
    let items = |n: u64| {
        let key = ConversationKey { channel: CHANNEL.into(), install: "".into(), thread: format!("idle-{n}") };
        let conversation = Conversation {
            key: key.clone(),
            state: Some(payload.clone()),
            followed: true,
            lock: None,
            due: n.is_multiple_of(10).then_some(Timestamp(9_000_000_000_000 + n)),
            interrupted: false,
            last_event: 1,
            active: None,
        };
        let entry = Entry { number: 1, person: None, payload: payload.clone() };
        [Item::Conversation(conversation), Item::Entry(key, Log::Memory, entry)]
    };
    for first in (0..count).step_by(2000) {
        state.import((first..count.min(first + 2000)).flat_map(items).collect()).await?;
    }
    Ok(())
}

fn cpu_time() -> Result<Duration> {
    let mut nanos = 0;
    for thread in std::fs::read_dir("/proc/self/task")? {
        let figures = std::fs::read_to_string(thread?.path().join("schedstat"))?;
        nanos += figures.split(' ').next().unwrap_or_default().parse::<u64>()?;
    }
    Ok(Duration::from_nanos(nanos))
}
