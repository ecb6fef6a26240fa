//! Fills a new store of any kind with answered messages, and times what the console asks of it.
//!
//! `cargo run --release -p channels-state-postgres --example pages -- URL [messages]`

use std::time::Instant;

use channels_agent::admin::{AdminResult, ConversationId, ConversationQuery, FateQuery, Person, SeriesQuery};
use channels_agent::{Agent, Result, Server, open_state};
use channels_testkit::state_suite::fill_store;
use channels_testkit::{MemoryAdapter, ScriptedModel};

const TURNS: u64 = 10;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let url = std::env::args().nth(1).ok_or("give the URL of a new store")?;
    let messages: u64 = std::env::args().nth(2).map_or(Ok(1_000_000), |count| count.parse())?;
    let start = Instant::now();
    fill_store(&*open_state(&url).await?, "support/memory", messages / TURNS, TURNS as usize).await?;
    println!("{messages} messages in {:.0?}", start.elapsed());

    let agent = Agent::builder("support").responder(ScriptedModel::echo()).adapter(MemoryAdapter::new()).build()?;
    let runtime = Server::new().agent(agent).state_url(url).start().await?;
    let (admin, middle) = (runtime.admin(), messages / TURNS / 2);
    let (agent, channel, user) = ("support".to_owned(), "memory".to_owned(), format!("user{middle}"));
    let id = ConversationId {
        agent: agent.clone(),
        channel: channel.clone(),
        thread: format!("dm-{user}"),
        ..Default::default()
    };
    let person = Person { agent: agent.clone(), channel: channel.clone(), user: user.into(), ..Default::default() };

    let cursor = time("conversations", admin.conversations(ConversationQuery::default())).await?.next;
    time("their next page", admin.conversations(ConversationQuery { cursor, ..Default::default() })).await?;
    time("paused ones", admin.conversations(ConversationQuery { paused: true, ..Default::default() })).await?;
    let thread = Some(id.thread.clone());
    time("one by its id", admin.conversations(ConversationQuery { thread: thread.clone(), ..Default::default() }))
        .await?;
    time("how it stands", admin.conversation(&id)).await?;
    time("its transcript", admin.transcript(&id, None, 50)).await?;
    time(
        "its fates",
        admin.fates(FateQuery { agent: Some(agent), channel: Some(channel), thread, ..Default::default() }),
    )
    .await?;
    let cursor = time("fates", admin.fates(FateQuery::default())).await?.next;
    time("their next page", admin.fates(FateQuery { cursor, ..Default::default() })).await?;
    time("unanswered ones", admin.fates(FateQuery { unanswered: true, ..Default::default() })).await?;
    let found =
        time("one by its id", admin.fates(FateQuery { message: Some(format!("{middle}-1")), ..Default::default() }))
            .await?;
    time("charts", admin.series(SeriesQuery::default())).await?;
    let data = time("a person's data", admin.export_person(&person)).await?;
    let erased = time("its erasure", admin.erase_person(&person)).await?;
    match (found.items.len(), data.conversations.len(), erased.conversations) {
        (1, 1, 1) => Ok(()),
        counts => Err(format!("expected one fate, one export and one erasure, and got {counts:?}").into()),
    }
}

async fn time<T>(what: &str, call: impl Future<Output = AdminResult<T>>) -> AdminResult<T> {
    let start = Instant::now();
    let output = call.await?;
    println!("{what}: {:.1} ms", start.elapsed().as_secs_f64() * 1000.0);
    Ok(output)
}
