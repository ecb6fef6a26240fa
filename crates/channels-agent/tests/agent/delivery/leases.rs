//! Leases, wake-ups, several instances and the cost of a turn.

use channels_agent::{Agent, ChannelExt, StateAdapter};
use channels_core::state::Log;
use channels_testkit::{Gate, Renewals};

use super::*;

#[tokio::test(start_paused = true)]
async fn one_message_at_two_instances_and_again_after_a_restart_is_one_turn() {
    let world = world(plain());
    let (first, at_first) = (world.start(world.agent()).await, world.chat.cx().await);
    let (second, at_second) = (world.start(world.agent()).await, world.chat.cx().await);
    let dm = world.chat.dm("ann");
    let event = dm.message("hi");
    let (one, other) = tokio::join!(at_first.accept(vec![event.clone()]), at_second.accept(vec![event.clone()]));
    assert!(one.is_ok() && other.is_ok());
    pass(1.0).await;
    drop(first);
    world.crash(second).await;
    let _server = world.start(world.agent()).await;
    dm.send(event).await;
    pass(30.0).await;
    assert_eq!((dm.seen(), world.model.prompts().len()), (vec!["echo: hi".to_owned()], 1));
}

#[tokio::test(start_paused = true)]
async fn a_message_at_any_moment_of_a_turns_end_is_answered_at_once_and_in_order() {
    for (room, millis) in [1, 2048].into_iter().flat_map(|room| (0..60).map(move |millis| (room, millis))) {
        let world = world(plain());
        let server = world.server(world.agent()).configure(|settings| settings.max_concurrent_runs = room);
        let (_server, dm) = (server.start().await.unwrap(), world.chat.dm("ann"));
        pass(0.1).await;
        world.state.set_latency(secs(0.005));
        world.model.push(Step::new().pause(secs(0.03)).then_text("Bergen."));
        dm.say("a city?").await;
        tokio::time::sleep(Duration::from_millis(millis + 1)).await;
        dm.say("also add Oslo").await;
        pass(0.5).await;
        assert_eq!(dm.seen(), ["Bergen.", "echo: also add Oslo"], "after {millis} ms, with room for {room}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_turn_longer_than_its_lease_keeps_it_and_never_overlaps_the_next() {
    let world = world(plain());
    let (_first, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    world.model.push(Step::new().pause(secs(90.0)).then_text("At last."));
    dm.say("one").await;
    let _second = world.start(world.agent()).await;
    pass(40.0).await;
    dm.say("two").await;
    pass(60.0).await;
    assert_eq!(dm.seen(), ["At last.", "echo: two"]);
    assert_eq!((world.model.prompts().len(), world.model.most_open_steps()), (2, 1));
}

#[tokio::test(start_paused = true)]
async fn a_holder_that_lost_its_lease_posts_nothing() {
    for chat in [plain(), editing(), native(), drafting()] {
        let (world, gate) = (world(chat), Gate::new());
        let (_first, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
        world.model.push(Step::new().wait(&gate).then_text("Stale words").pause(secs(5.0)));
        world.state.set_renewals(Renewals::Hang);
        dm.say("hi").await;
        let _second = world.start(world.agent()).await;
        pass(20.0).await;
        gate.open();
        pass(20.0).await;
        assert_eq!(dm.versions(), ["echo: hi"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_store_outage_longer_than_the_lease_cuts_off_no_turn() {
    for tenths in 0..25 {
        let world = world(plain());
        let (_server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
        world.model.push(Step::new().pause(secs(60.0)).then_text("Kept."));
        dm.say("hi").await;
        world.state.set_down(true);
        pass(30.0 + f64::from(tenths) / 10.0).await;
        world.state.set_down(false);
        pass(40.0).await;
        assert_eq!(dm.seen(), ["Kept."]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_stop_that_comes_while_the_lease_is_on_its_way_is_not_missed() {
    let world = world(plain());
    let server = world.server(world.agent()).configure(|settings| settings.max_concurrent_runs = 1);
    let (_server, ann, bo) = (server.start().await.unwrap(), world.chat.dm("ann"), world.chat.dm("bo"));
    pass(0.1).await;
    world.model.push(Step::text("Done.").pause(secs(1.0))).push(Step::hang());
    ann.say("hi").await;
    bo.say("hi").await;
    world.state.delay_claims(secs(1.0));
    pass(1.5).await;
    bo.say("/stop").await;
    pass(1.0).await;
    assert_eq!(bo.seen(), ["Stopped."]);
}

#[tokio::test(start_paused = true)]
async fn conversations_past_the_limit_wait_in_the_store_and_each_keeps_its_topic_and_history() {
    let model = ScriptedModel::answering(|prompt| {
        Step::text(prompt.messages.iter().map(|message| message.text()).collect::<String>()).pause(secs(1.0))
    });
    let world = World { model, ..world(plain().history(false)) };
    let server = world.server(world.agent()).configure(|settings| settings.max_concurrent_runs = 3);
    let _server = server.start().await.unwrap();
    let topics: Vec<_> = (0..12).map(|topic| world.chat.thread(&topic.to_string(), "ann")).collect();
    for (at, topic) in topics.iter().enumerate() {
        topic.mention(&format!("topic {at}.")).await;
    }
    pass(4.5).await;
    for (at, topic) in topics.iter().enumerate() {
        let seen = topic.seen().concat();
        assert!(seen.ends_with(&format!("topic {at}.")) && seen.matches("topic").count() == 1, "{seen}");
    }
    assert_eq!(world.model.most_open_steps(), 3);
}

#[tokio::test(start_paused = true)]
async fn work_that_a_frozen_instance_left_is_finished_by_another() {
    let world = world(native());
    let (frozen, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    world.model.push(Step::text("Half an ans").then_hang());
    dm.say("hi").await;
    pass(1.0).await;
    drop(frozen);
    let _server = world.start(world.agent()).await;
    pass(10.0).await;
    assert_eq!((dm.seen(), dm.status()), (vec!["echo: hi".to_owned()], None));
}

#[tokio::test(start_paused = true)]
async fn a_turn_takes_three_writes_or_five_if_it_streams() {
    for (chat, writes) in [(plain(), 3), (MemoryAdapter::bare(), 3), (drafting(), 3), (native(), 5), (editing(), 5)] {
        let world = world(chat);
        let (_server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
        for turn in 1..=3 {
            world.model.push(slowly(&numbered(100), 1, 0.05));
            dm.say("hi").await;
            pass(15.0).await;
            assert_eq!((dm.seen().len(), world.state.writes()), (turn, turn * writes));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn waiting_costs_only_the_polls_and_renewals() {
    for chat in [native(), editing(), drafting(), editing().tailed()] {
        let world = world(chat);
        let _server = world.start(world.agent_on(world.chat.clone().placeholder("…"))).await;
        world.model.push(Step::text("Let me see ").then_hang());
        world.chat.dm("ann").say("hi").await;
        pass(2.0).await;
        let (store, platform) = (world.state.calls(), world.chat.calls().len());
        pass(100.0).await;
        let (claims, renewals, inbox_reads) = (100 / 5, 100 * 4 / 10, 100 * 2 / 10);
        assert!(world.state.calls() - store <= claims + renewals + inbox_reads + 2);
        assert!(world.chat.calls().len() - platform <= 100 / 20);
    }
}

#[tokio::test(start_paused = true)]
async fn finished_work_leaves_only_memory_and_a_key_is_forgotten_after_its_time() {
    let world = world(native());
    let agent = Agent::builder("support").responder(world.model.clone());
    let _server = world.start(agent.adapter(world.chat.clone().dedupe_ttl(secs(600.0)))).await;
    let dm = world.chat.dm("ann");
    world.model.push(slowly("one two three", 1, 1.0));
    let event = dm.say("hi").await;
    pass(590.0).await;
    dm.send(event.clone()).await;
    pass(20.0).await;
    world.state.prune().await.unwrap();
    let logs = [Log::Inbox, Log::Outbox, Log::Transcript, Log::Memory];
    assert_eq!(logs.map(|log| world.state.entries(log).len()), [0, 0, 0, 2]);
    assert_eq!(world.state.record_keys(), [channels_core::state::RecordKey::new("channels/series", "support/memory")]);
    dm.send(event).await;
    assert_eq!(dm.replies(2).await[1], "echo: hi");
}

#[tokio::test(start_paused = true)]
async fn a_stop_whose_wake_up_is_lost_ends_a_long_tool_call_within_half_a_lease() {
    for wait in [1.0, 3.0, 6.0, 100.0] {
        let world = world(plain());
        let agent = || world.agent().tool(work_tool());
        let (_holder, dm) = (world.start(agent()).await, world.chat.dm("ann"));
        world.model.push(then_work(Step::new(), 500.0));
        dm.say("work").await;
        pass(wait).await;
        let _other = world.start(agent()).await;
        world.state.set_bus_down(true);
        dm.command("stop", "").await;
        pass(5.1).await;
        assert!(world.state.is_idle(), "{:?} after {wait} s", dm.seen());
    }
}
