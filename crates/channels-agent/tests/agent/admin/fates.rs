use std::time::Duration;

use channels_agent::adapter::{Call, Failure};
use channels_agent::agent::{ModelErrorKind, Usage};
use channels_testkit::{Fault, MemoryAdapter, Step};

use super::Outcome::*;
use super::*;

#[tokio::test(start_paused = true)]
async fn an_answered_message_has_its_times_tokens_and_attempts_however_it_is_shown() {
    let second = Duration::from_secs(1);
    for (chat, streams) in
        [(MemoryAdapter::builder(), true), (MemoryAdapter::builder().tailed(), true), (MemoryAdapter::bare(), false)]
    {
        let (world, diary) = (world_on(chat.build()), Diary::default());
        let agent = world.agent_on(world.chat.clone().tool_display(ToolDisplayMode::Hidden).streaming(streams));
        let (server, dm) = (world.start(agent.tool(diary.tool("read"))).await, world.chat.dm("ann"));
        world.model.push(call("read", "a").usage(10, 1)).push(Step::fail(ModelErrorKind::RateLimited(Some(second))));
        world.model.push(Step::new().pause(second).then_text("It ").pause(second * 3).then_text("is.").usage(20, 2));
        dm.say("is it?").await;
        pass(30.0).await;
        let [fate] = &fates(&server).await[..] else { panic!("one message came") };
        let times = [fate.stored, fate.started, fate.first_text, fate.ended, fate.sent];
        let seconds = times.map(|time| time.unwrap().since(fate.received).as_secs());
        assert_eq!((fate.outcome, seconds), (Answered, [0, 0, if streams { 2 } else { 5 }, 5, 5]));
        assert_eq!((fate.tokens, fate.model_calls, fate.tool_calls), (Usage { input: 30, output: 3 }, 3, 1));
        assert_eq!((&fate.conversation, fate.number, fate.user.as_deref()), (&id(&dm), Some(1), Some("ann")));
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_dropped_says_why_and_writes_nothing() {
    let world = world();
    let server = world.start(world.agent_on(world.chat.clone().allow(["ann", "robot"]))).await;
    let (dm, thread) = (world.chat.dm("ann"), world.chat.thread("t", "ann"));
    let answered = dm.say("hi").await;
    settle().await;
    thread.command("mute", "").await;
    pass(70.0).await;
    let writes = world.state.writes();
    dm.send(answered).await;
    world.chat.room("lobby", "ann").say("chatter").await;
    world.chat.dm("eve").say("let me in").await;
    bot(&thread, "robot").mention("beep").await;
    thread.say("anyone?").await;
    pass(200.0).await;
    assert_eq!(outcomes(&server).await, [Answered, Handled, Duplicate, NotAddressed, NotAllowed, FromBot, Muted]);
    assert_eq!((world.state.writes(), fates(&server).await[4].number), (writes, None));

    for _ in 0..1000 {
        world.chat.room("lobby", "ann").say("chatter").await;
    }
    let (mut query, mut count) = (FateQuery::default(), 0);
    while count == 0 || query.cursor.is_some() {
        let page = server.admin().fates(query.clone()).await.unwrap();
        (query.cursor, count) = (page.next, count + page.items.len());
    }
    assert_eq!(count, 256 + 2);
}

#[tokio::test(start_paused = true)]
async fn a_stored_message_that_is_not_answered_says_why() {
    let world = world();
    let agent =
        world.agent().daily_tokens_per_sender(100).on_direct_message(async |turn: Turn, next: Next| {
            match &*turn.input.text {
                "skip" => Ok(()),
                "fail" => Err("no database".into()),
                _ => next.run(turn).await,
            }
        });
    start_of_day(&world).await;
    let (server, dm, thread) = (world.start(agent).await, world.chat.dm("ann"), world.chat.thread("t", "ann"));
    world
        .model
        .push(Step::fail(ModelErrorKind::Rejected))
        .push(Step::hang())
        .push("NO_REPLY")
        .push(Step::text("a").usage(500, 0));
    for text in ["skip", "fail", "break", "hang", "/stop"] {
        tell(&dm, text).await;
    }
    ask(&thread, "thanks").await;
    thread.send(thread.message_with("@bo look", |message| message.addresses_others = true)).await;
    settle().await;
    server.admin().pause(&address(&dm)).await.unwrap();
    tell(&dm, "hello?").await;
    server.admin().resume(&address(&dm)).await.unwrap();
    tell(&dm, "costly").await;
    tell(&dm, "more").await;
    let expected = [
        Declined,
        HandlerFailed,
        ModelFailed,
        Stopped,
        Handled,
        Silent,
        NotAddressed,
        Handled,
        Paused,
        Handled,
        Answered,
        OverBudget,
    ];
    assert_eq!(outcomes(&server).await, expected);
    assert_eq!(fates(&server).await[1].detail.as_deref(), Some("a handler failed: no database"));
    let unanswered = server.admin().fates(FateQuery { unanswered: true, ..FateQuery::default() }).await.unwrap().items;
    assert!(unanswered.iter().rev().map(|fate| fate.outcome).eq(expected.into_iter().filter(|o| o.is_unanswered())));
}

#[tokio::test(start_paused = true)]
async fn messages_on_their_way_are_queued_limited_running_or_sending() {
    let world = world_on(MemoryAdapter::bare().build());
    let server = world.start(world.agent().sender_turns_per_minute(1).concurrency(Concurrency::Queue)).await;
    let dm = world.chat.dm("ann");
    world.model.push(Step::new().pause(Duration::from_secs(10)).then_text("one"));
    world.chat.inject(Call::Post, Fault::fail(Failure::Transient).always());
    for text in ["a", "b", "c"] {
        dm.say(text).await;
        pass(1.0).await;
    }
    assert_eq!(outcomes(&server).await, [Running, Queued, Queued]);
    pass(30.0).await;
    let other = world.start(world.agent().sender_turns_per_minute(1).concurrency(Concurrency::Queue)).await;
    assert_eq!(outcomes(&other).await, [Sending, RateLimited, RateLimited]);
    world.chat.clear_faults();
    pass(120.0).await;
    let all = fates(&server).await;
    assert_eq!(outcomes(&server).await, [Answered, Joined, Answered]);
    assert!(all[0].send_attempts > 3 && all[1].was_limited && all[1].joined == Some(3), "{all:#?}");
}

#[tokio::test(start_paused = true)]
async fn a_fate_survives_a_crash_a_long_queue_and_being_parked() {
    let world = world_on(MemoryAdapter::bare().build());
    let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    world.model.push(Step::hang());
    tell(&dm, "first").await;
    world.crash(server).await;
    world.chat.inject(Call::Post, Fault::fail(Failure::Transient).always());
    let server = world.start(world.agent()).await;
    for _ in 0..14 {
        settle().await;
        dm.say("more").await;
    }
    settle().await;
    assert_eq!(outcomes(&server).await, [Sending; 15]);
    world.chat.clear_faults();
    world.chat.inject(Call::Post, Fault::fail(Failure::Rejected).skip(14));
    pass(120.0).await;
    let all = fates(&server).await;
    assert!(all[..14].iter().all(|fate| fate.outcome == Answered && fate.sent.is_some()), "{all:#?}");
    assert_eq!((all[0].crashes, all[14].outcome, all[14].sent), (1, Parked, None));

    let parked = server.admin().parked(None, 9).await.unwrap().remove(0);
    assert_eq!(server.admin().parked_work(&parked.id).await.unwrap().texts, ["ok"]);
    server.admin().retry(&parked.id).await.unwrap();
    settle().await;
    assert_eq!(outcomes(&server).await[14..], [Answered, Handled]);
    assert_eq!(server.admin().fates(FateQuery { unanswered: true, ..FateQuery::default() }).await.unwrap().items, []);
}

#[tokio::test(start_paused = true)]
async fn fates_are_paged_found_by_message_or_thread_and_expire() {
    let world = world();
    let server = world.server(world.agent()).configure(|settings| settings.fate_ttl = Duration::from_secs(3600));
    let (server, mut said) = (server.start().await.unwrap(), Vec::new());
    let (admin, ann, bo) = (server.admin(), world.chat.dm("ann"), world.chat.dm("bo"));
    for person in [&ann, &bo, &ann, &ann, &bo] {
        said.push(person.say("hi").await);
        person.send(said[said.len() - 1].clone()).await;
        settle().await;
    }
    let (agent, channel) = (Some("support".to_owned()), Some("memory".to_owned()));
    let of_ann = FateQuery { agent, channel, thread: Some(id(&ann).thread), ..FateQuery::default() };
    for (mut query, count) in [(FateQuery::default(), 10), (of_ann, 6)] {
        let (whole, mut paged) = (admin.fates(query.clone()).await.unwrap(), Vec::new());
        query.limit = Some(1);
        while paged.is_empty() || query.cursor.is_some() {
            let page = admin.fates(query.clone()).await.unwrap();
            paged.extend(page.items);
            query.cursor = page.next;
        }
        assert_eq!((whole.items.len(), whole.next, whole.items), (count, None, paged));
    }
    let channels_agent::EventKind::Message(second) = &said[1].kind else { panic!("it was a message") };
    let found = admin.fates(FateQuery { message: Some(second.id.to_string()), ..FateQuery::default() }).await.unwrap();
    assert!(
        found
            .items
            .iter()
            .map(|fate| (fate.outcome, &fate.conversation))
            .eq([(Duplicate, &id(&bo)), (Answered, &id(&bo))])
    );
    let bad = admin.fates(FateQuery { cursor: Some("x".into()), ..FateQuery::default() }).await;
    assert!(matches!(bad, Err(AdminError::Invalid(_))));

    pass(4300.0).await;
    assert_eq!(outcomes(&server).await, [Duplicate; 5]);
    assert_eq!(admin.conversations(ConversationQuery::default()).await.unwrap().items.len(), 2);
}
