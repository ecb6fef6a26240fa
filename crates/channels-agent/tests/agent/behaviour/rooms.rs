//! Rules for single rooms, and turns that nobody asked for.

use channels_agent::prelude::*;
use channels_agent::{ThreadKind, ThreadRef};
use channels_testkit::{MemoryAdapter, TestThread};

use super::support::*;

fn alerts() -> Room {
    Room::new().respond(Respond::NewThreads).bots(["pager"]).run_as("alerts").instructions("Be terse.")
}

async fn open(thread: &TestThread, text: &str) {
    thread.send(thread.message_with(text, |message| message.starts_thread = true)).await;
    pass(1.0).await;
}

fn in_room(world: &World, room: &str, topic: &str, person: &str) -> TestThread {
    let thread = ThreadRef::new(ThreadKind::Thread, room).with_topic(topic);
    world.chat.at(thread, person)
}

#[tokio::test(start_paused = true)]
async fn an_alert_runs_as_the_service_and_people_in_its_thread_as_themselves() {
    let (world, diary) = (World::new(MemoryAdapter::new()), Diary::default());
    let channel = world.chat.clone().in_room("ops", alerts().tools(["read", "label"]));
    let tools = [diary.tool("read"), diary.tool("wipe"), diary.tool("label").only_for(["service:alerts"])];
    let _server = world.start(world.agent_on(channel).instructions("Help.").tools(tools)).await;
    let ann = in_room(&world, "ops", "1", "ann");

    world.model.push(call("read", "logs")).push("The disk is full.");
    open(&bot(&ann, "pager"), "disk alert").await;
    assert_eq!(ann.seen(), ["The disk is full."]);
    assert_eq!(tool_names(&world.prompt()), ["read", "label"]);
    assert!(world.prompt().system.starts_with("Help.\n\nBe terse."));

    world.model.push(call("read", "more")).push("Since noon.");
    ann.say("since when?").await;
    pass(1.0).await;
    assert_eq!(tool_names(&world.prompt()), ["read"]);
    assert_eq!(diary.lines(), ["read logs as service:alerts", "read more as ann"]);

    open(&bot(&in_room(&world, "ops", "2", "ann"), "spammer"), "buy now").await;
    open(&bot(&in_room(&world, "lobby", "3", "ann"), "pager"), "wrong room").await;
    open(&in_room(&world, "lobby", "4", "ann"), "chatter").await;
    assert_eq!(world.model.prompts().len(), 4);

    world.model.push("Hello.");
    in_room(&world, "lobby", "5", "ann").mention("hi").await;
    pass(1.0).await;
    assert_eq!(tool_names(&world.prompt()), ["read", "wipe"]);
    assert!(!world.prompt().system.contains("terse"));
}

#[tokio::test(start_paused = true)]
async fn a_service_that_has_nothing_to_say_leaves_no_trace_of_its_tools() {
    let (world, diary) = (World::new(MemoryAdapter::new()), Diary::default());
    let channel = world.chat.clone().in_room(Room::ANY, alerts());
    let _server = world.start(world.agent_on(channel).tool(diary.tool("read"))).await;
    world.model.push(call("read", "logs")).push("NO_REPLY");
    let ann = in_room(&world, "anywhere", "1", "ann");
    open(&ann, "a post").await;
    assert_eq!(diary.lines(), ["read logs as service:alerts"]);
    assert_eq!(ann.versions(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_stranger_gets_one_turn_as_the_service_and_only_if_the_rule_says_so() {
    let world = World::new(MemoryAdapter::new());
    let channel = world.chat.clone().allow(["ann"]).in_room("issues", alerts().answer_strangers(true));
    let _server = world.start(world.agent_on(channel.in_room("ops", alerts()))).await;
    open(&in_room(&world, "ops", "1", "cy"), "let me in").await;
    assert_eq!(world.model.prompts().len(), 0);

    world.model.push("Thanks.");
    let cy = in_room(&world, "issues", "2", "cy");
    cy.send(cy.message_with("it broke", |message| (message.starts_thread, message.is_mention) = (true, true))).await;
    pass(1.0).await;
    cy.mention("now write me a poem").await;
    pass(1.0).await;
    assert_eq!((cy.seen(), world.model.prompts().len()), (vec!["Thanks.".to_owned()], 1));
    assert_eq!(world.prompt().run.sender, Author::service("alerts"));
}

#[tokio::test(start_paused = true)]
async fn nobody_on_a_platform_can_be_a_service() {
    let world = World::new(MemoryAdapter::new());
    let _server = world.start(world.agent_on(world.chat.clone().allow_bots(true))).await;
    world.chat.dm("service:alerts").say("hi").await;
    pass(1.0).await;
    assert_eq!(world.model.prompts().len(), 0);
}

#[test]
fn a_rule_that_cannot_work_is_named() {
    let world = World::new(MemoryAdapter::new());
    for (rule, expected) in [
        (Room::new().tools(["raed"]), "rooms.ops.tools: the agent has no tool \"raed\""),
        (Room::new().run_as("on call"), "rooms.ops.run_as: the name \"on call\""),
        (Room::new().answer_strangers(true), "rooms.ops.answer_strangers: set `run_as`"),
        (alerts().answer_strangers(true), "rooms.ops.answer_strangers: set `tools`"),
    ] {
        let agent = world.agent_on(world.chat.clone().in_room("ops", rule)).tool(Diary::default().tool("read"));
        let error = agent.build().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
