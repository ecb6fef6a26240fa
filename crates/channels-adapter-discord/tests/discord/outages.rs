//! Outages and crashes, through the runtime.

use channels_agent::{Connection, Runtime};
use channels_core::ChannelExt;
use channels_state_sqlite::SqliteState;
use channels_testkit::{Gate, MemoryState, ScriptedModel, Step};

use crate::support::*;

fn connection(running: &Runtime) -> Connection {
    running.channels().remove(0).connection
}

#[tokio::test]
async fn an_unreachable_gateway_is_tried_again_with_a_resume() {
    let (fake, model) = (FakeDiscord::start().await.unwrap(), ScriptedModel::answering(|_| "OK"));
    let running = serve(agent(&model, channel(&fake)), MemoryState::new()).await;
    fake.gateway(|gateway| gateway.is_up = false);
    fake.close(4000);
    until(|| matches!(connection(&running), Connection::Down(why) if why.contains("socket"))).await;
    fake.say(DM, ANN, "Anyone there?");
    fake.gateway(|gateway| gateway.is_up = true);
    assert_eq!(texts(&replies(&fake, 1).await), ["OK"]);
    assert_eq!((fake.frames(IDENTIFY).len(), fake.frames(RESUME).len()), (1, 1));
}

#[tokio::test]
async fn a_missing_intent_stops_that_adapter_and_no_other() {
    let (broken, working) = (FakeDiscord::start().await.unwrap(), FakeDiscord::start().await.unwrap());
    for fake in [&broken, &working] {
        fake.gateway(|gateway| gateway.allows_content = false);
    }
    let config = DiscordConfig { message_content: false, ..working.config() };
    let mut other = Discord::with_env(config, &Default::default()).unwrap().allow([ANN]);
    other.name = "other".into();
    let model = ScriptedModel::answering(|_| "OK");
    let running = serve(agent(&model, channel(&broken)).adapter(other), MemoryState::new()).await;
    until(|| running.channels().iter().any(|channel| matches!(channel.connection, Connection::Up))).await;
    working.say(DM, ANN, "hi");
    replies(&working, 1).await;
    let names_the_fix = |channel: &channels_agent::ChannelReport| matches!(&channel.connection, Connection::Failed(why) if why.contains("Message Content Intent"));
    until(|| running.channels().iter().any(names_the_fix)).await;
    assert_eq!(broken.frames(IDENTIFY).len(), 1);
}

#[tokio::test]
async fn mentions_from_an_outage_too_long_to_resume_are_each_answered_once() {
    let (fake, model, state) =
        (FakeDiscord::start().await.unwrap(), ScriptedModel::answering(|_| "OK"), MemoryState::new());
    fake.say(CHANNEL, ANN, &mention("from before the first start"));
    std::thread::sleep(std::time::Duration::from_millis(2));
    let start = || serve(agent(&model, channel(&fake).allow(["role:902", DM])), state.clone());
    let running = start().await;
    let root = fake.say(CHANNEL, ANN, &mention("answered"));
    fake.say(DM, ANN, "answered");
    replies(&fake, 2).await;
    until(|| state.is_idle()).await;
    running.shutdown().await;
    fake.expire_session();

    let missed = ["one", "two", "three"].map(|text| fake.say(CHANNEL, ANN, &mention(text)));
    fake.say(CHANNEL, ANN, "chatter");
    fake.say(id(&root), ANN, "a follow-up");
    fake.say(DM, ANN, "in private");
    let _running = start().await;
    replies(&fake, 7).await;
    until(|| state.is_idle()).await;
    missed.iter().for_each(|root| assert_eq!(texts(&fake.messages(id(root))), ["OK"]));
    assert_eq!((fake.replies().len(), model.prompts().len()), (7, 7));
    assert_eq!((fake.frames(RESUME).len(), fake.frames(IDENTIFY).len()), (1, 2));
}

#[tokio::test]
async fn a_first_dm_during_an_outage_is_answered_if_allow_names_its_writer() {
    let (fake, model, state) =
        (FakeDiscord::start().await.unwrap(), ScriptedModel::answering(|_| "OK"), MemoryState::new());
    let start = || serve(agent(&model, channel(&fake).allow([CHANNEL, "role:902", BO])), state.clone());
    let mut running = start().await;
    for outage in 1..=2 {
        running.shutdown().await;
        fake.expire_session();
        let asked = fake.say_in_private(BO, "Anyone there?");
        running = start().await;
        assert_eq!(replies(&fake, outage).await[outage - 1]["channel_id"], asked["channel_id"]);
        until(|| state.is_idle()).await;
    }
    let opened = fake.calls().iter().filter(|call| call.path == "/users/@me/channels").count();
    assert_eq!((opened, fake.replies().len()), (2, 2), "each id is asked for once");
}

#[tokio::test]
async fn a_crash_with_fifty_messages_in_flight_loses_and_doubles_nothing() {
    let (fake, folder) = (FakeDiscord::start().await.unwrap(), tempfile::tempdir().unwrap());
    let start = async |model: &ScriptedModel| {
        // The file is locked until the last task of the earlier server has gone.
        let mut state = None;
        until(|| {
            state = SqliteState::open(folder.path().join("state.db")).ok();
            state.is_some()
        })
        .await;
        serve(agent(model, channel(&fake)), state.unwrap()).await
    };

    // Half are cut off in the model, and half with their reply posted but not confirmed.
    let (model, never) = (ScriptedModel::new(), Gate::new());
    for _ in 0..25 {
        model.push(Step::new().wait(&never)).push("OK");
        fake.inject(POST, Fault::LostResponse);
    }
    let running = start(&model).await;
    let roots: Vec<_> = (0..50).map(|number| fake.say(CHANNEL, ANN, &mention(&number.to_string()))).collect();
    until(|| never.waiting() == 25 && fake.replies().len() == 25).await;
    drop(running);

    let model = ScriptedModel::answering(|_| "OK");
    let _running = start(&model).await;
    replies(&fake, 50).await;
    // A reply waits behind those before it in its thread, so this one shows that all is settled.
    roots.iter().for_each(|root| drop(fake.say(id(root), ANN, "/new")));
    until(|| roots.iter().all(|root| !matches!(texts(&fake.messages(id(root))).pop(), Some("OK" | "/new")))).await;
    for root in &roots {
        assert_eq!(texts(&fake.messages(id(root))).iter().filter(|text| **text == "OK").count(), 1);
    }
    assert_eq!((fake.replies().len(), model.prompts().len(), fake.frames(IDENTIFY).len()), (100, 25, 1));
}
