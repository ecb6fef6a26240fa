use std::time::Duration;

use channels_agent::AgentSettings;
use channels_agent::adapter::{Call, Failure};
use channels_testkit::Fault;
use futures_util::StreamExt;

use super::*;

const HOUR: f64 = 3600.0;

#[tokio::test(start_paused = true)]
async fn a_silent_conversation_expires_with_all_that_it_holds_and_a_living_one_stays() {
    let (world, diary) = (world(), Diary::default());
    let settings: AgentSettings = serde_json::from_str(r#"{ "retention": "2h" }"#).unwrap();
    assert_eq!(settings.retention, Some(Duration::from_secs(7200)));
    let agent = || world.agent().retention(Duration::from_secs(7200)).tool(diary.tool("delete").require_approval());
    let (_other, server) = (world.start(agent()).await, world.start(agent()).await);
    let (ann, bo) = (world.chat.thread("t", "ann"), world.chat.dm("bo"));
    world.model.push(call("delete", "secret 1")).push("ok").push(call("delete", "secret 2"));
    ask(&ann, "secret").await;
    press(&ann, "Approve").await;
    ann.send(with_file(&world, &ann, "secret", png("secret"))).await;
    settle().await;
    world.chat.inject(Call::Post, Fault::fail(Failure::Rejected));
    server.admin().post(&address(&ann), "secret post".into(), "k").await.unwrap();
    server.admin().pause(&address(&ann)).await.unwrap();
    for person in 0..150 {
        world.chat.dm(&format!("p{person}")).say("secret").await;
    }
    tell(&bo, "early").await;
    pass(1.9 * HOUR).await;
    assert_eq!((world.stored_files(), server.admin().parked(None, 9).await.unwrap().len()), (1, 1));
    tell(&bo, "late").await;
    let mut news = server.admin().follow(&id(&ann), 0).unwrap();
    while !matches!(news.next().await, Some(Live::State(_))) {}
    assert_eq!(news.next().await, Some(Live::Cleared));
    pass(1.5 * HOUR).await;

    assert_eq!(holding(&world.state, "secret").await, [""; 0]);
    // The ids of sent messages expire by themselves.
    let records = world.state.record_keys().into_iter().map(|key| key.space).filter(|space| space != "channels/sent");
    assert_eq!((world.state.conversations().len(), records.collect()), (1, vec!["channels/series".to_owned()]));
    assert_eq!(transcript(&server, &bo).await, ["early", "ok", "late", "ok"]);
}

#[tokio::test(start_paused = true)]
async fn nothing_expires_by_default() {
    let world = world();
    let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    tell(&dm, "hi").await;
    server.shutdown().await;
    pass(9000.0 * HOUR).await;
    let server = world.start(world.agent()).await;
    pass(HOUR).await;
    assert_eq!((transcript(&server, &dm).await.len(), fates(&server).await), (2, vec![]));
}
