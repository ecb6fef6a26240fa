use std::time::Duration;

use channels_agent::prelude::*;
use channels_agent::{AgentBuilder, LockScope};
use channels_testkit::{Gate, Step};

use super::support::*;

/// Notes each turn as `SENDER [SKIPPED] TEXT`, with a `!` for a mention.
fn traced(agent: AgentBuilder, diary: &Diary) -> AgentBuilder {
    let diary = diary.clone();
    let handler = move |turn: Turn, next: Next| async move {
        let skipped: Vec<_> = turn.skipped.iter().map(|message| message.text.as_str()).collect();
        let mark = if turn.input.is_mention { "!" } else { "" };
        diary.note(format!("{} [{}] {}{mark}", turn.author.id, skipped.join(" "), turn.input.text));
        if turn.input.text.starts_with("fail") { Err(turn.input.text.into()) } else { next.run(turn).await }
    };
    agent.on_direct_message(handler.clone()).on_mention(handler)
}

#[tokio::test(start_paused = true)]
async fn the_same_senders_message_joins_the_run_and_anothers_waits_for_its_own() {
    let (world, diary, gate) = (world(), Diary::default(), Gate::new());
    let _server = world.start(world.agent().tool(diary.gated_tool("slow", &gate))).await;
    let ann = world.chat.thread("t", "ann");
    world.model.push(call("slow", "a"));
    ask(&ann, "plan a trip").await;
    tell(&ann, "add Oslo").await;
    tell(&ann.by("bo"), "and me").await;
    gate.open();
    settle().await;
    let runs: Vec<_> = world.model.prompts().into_iter().map(|prompt| prompt.run).collect();
    assert_eq!(world.asked(), ["[ann (@ann)]: plan a trip", "[ann (@ann)]: add Oslo", "[bo (@bo)]: and me"]);
    assert!(runs[0].run_id == runs[1].run_id && runs[1].run_id != runs[2].run_id);
    assert_eq!((&*runs[2].sender.id, world.model.most_open_steps()), ("bo", 1));
}

#[tokio::test(start_paused = true)]
async fn a_message_during_the_last_step_starts_the_next_run() {
    let (world, gate) = (world(), Gate::new());
    let _server = world.start(world.agent()).await;
    let dm = world.chat.dm("ann");
    world.model.push(Step::text("first").wait(&gate));
    tell(&dm, "one").await;
    tell(&dm, "two").await;
    gate.open();
    settle().await;
    assert_eq!(texts(&world.prompt()), ["one", "first", "two"]);
    assert_eq!(dm.seen(), ["first", "ok"]);
}

#[tokio::test(start_paused = true)]
async fn the_lock_scope_says_whether_a_rooms_threads_run_side_by_side() {
    for (scope, at_once) in [(LockScope::Thread, 2), (LockScope::Channel, 1)] {
        let world = world();
        let _server = world.start(world.agent().lock_scope(scope)).await;
        let threads = ["a", "b"].map(|topic| world.chat.thread(topic, "ann"));
        for thread in &threads {
            world.model.push(Step::text("done").pause(Duration::from_secs(3)));
            thread.mention("go").await;
        }
        pass(30.0).await;
        assert_eq!(world.model.most_open_steps(), at_once);
        assert_eq!(threads.map(|thread| thread.seen()), [["done"], ["done"]]);
    }
}

#[tokio::test(start_paused = true)]
async fn each_strategy_batches_in_its_own_way_and_drops_nothing() {
    let cases = [
        (Concurrency::Queue, vec!["ann [] a", "ann [b c] d"]),
        (Concurrency::Burst, vec!["ann [a] b", "ann [c] d"]),
        (Concurrency::Debounce, vec!["ann [a b c] d"]),
    ];
    for (strategy, turns) in cases {
        let (world, diary) = (world(), Diary::default());
        let _server = world.start(traced(world.agent().concurrency(strategy), &diary)).await;
        let dm = world.chat.dm("ann");
        world.model.push(Step::text("ok").pause(Duration::from_secs(4)));
        for text in ["a", "b", "c", "d"] {
            dm.say(text).await;
            pass(1.0).await;
        }
        pass(20.0).await;
        assert_eq!(diary.lines(), turns, "{strategy:?}");
        assert_eq!(texts(&world.prompt()).into_iter().filter(|text| text != "ok").collect::<String>(), "abcd");
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_is_split_by_sender_and_a_failing_turn_is_logged_while_the_rest_run() {
    let (world, diary, log) = (world(), Diary::default(), Diary::default());
    let _log = log.log();
    let _server = world.start(traced(world.agent().concurrency(Concurrency::Burst), &diary)).await;
    let ann = world.chat.thread("t", "ann");
    ann.mention("a").await;
    for (person, text) in [("bo", "b"), ("bo", "failed first"), ("cy", "failed next"), ("ann", "c")] {
        ann.by(person).say(text).await;
    }
    settle().await;
    assert_eq!(diary.lines(), ["ann [] a!", "bo [b] failed first", "cy [] failed next", "ann [] c"]);
    let errors: Vec<_> = log.lines().into_iter().filter(|line| line.contains("ERROR")).collect();
    assert!(errors.len() == 2 && errors[0].contains("failed first"), "{errors:?}");
    assert_eq!(ann.seen(), ["ok", "ok"]);
}

#[tokio::test(start_paused = true)]
async fn in_one_batch_a_guest_and_an_admin_each_have_their_own_rights() {
    for strategy in [Concurrency::Join, Concurrency::Burst] {
        let (world, diary) = (world(), Diary::default());
        let agent = world.agent().concurrency(strategy).tool(diary.tool("deploy").only_for(["role:admin"]));
        let _server = world.start(agent).await;
        let mut admin = world.chat.thread("t", "ann");
        admin.author.roles.push("admin".into());
        world.model.push(call("deploy", "one")).push("ok").push(call("deploy", "two"));
        let mention = admin.message_with("deploy", |message| message.is_mention = true);
        world.chat.deliver_all(vec![mention, admin.by("guest").message("me too")]).await.unwrap();
        settle().await;
        assert_eq!(diary.lines(), ["deploy one as ann"]);
        assert!(world.prompt().tools.is_empty());
        assert_eq!(texts(&world.prompt()).last().unwrap(), "The tool deploy is not available.");
    }
}

#[tokio::test(start_paused = true)]
async fn an_album_is_one_turn_across_a_crash_and_other_peoples_messages() {
    for strategy in [Concurrency::Join, Concurrency::Queue, Concurrency::Debounce] {
        let world = world();
        let agent = || world.agent().concurrency(strategy);
        let server = world.start(agent()).await;
        let ann = world.chat.thread("t", "ann");
        ask(&ann, "hi").await;
        let piece = |text, name| {
            ann.message_with(text, |message| {
                (message.group, message.attachments) = (Some("album".into()), vec![world.chat.upload(png(name))]);
            })
        };
        ann.send(piece("", "1.png")).await;
        pass(0.45).await;
        ann.by("bo").say("nice").await;
        ann.send(piece("which is best?", "2.png")).await;
        world.crash(server).await;
        let _server = world.start(agent()).await;
        pass(0.45).await;
        ann.send(piece("", "3.png")).await;
        pass(10.0).await;
        assert_eq!(world.asked()[1..], ["[ann (@ann)]: which is best?", "[bo (@bo)]: nice"], "{strategy:?}");
        assert_eq!(files(&world.model.prompts()[1]), ["1.png", "2.png", "3.png"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_flood_is_delayed_and_batched_and_nothing_of_it_is_lost() {
    let world = world();
    let _server = world.start(world.agent()).await;
    let dm = world.chat.dm("ann");
    for number in 0..200 {
        dm.say(&format!("n{number}.")).await;
        pass(0.3).await;
    }
    pass(10.0).await;
    let prompts: Vec<_> = world.model.prompts().iter().flat_map(texts).collect();
    assert!((20..=42).contains(&dm.seen().len()), "{} answers", dm.seen().len());
    assert!((0..200).all(|number| prompts.contains(&format!("n{number}."))));
}

#[tokio::test(start_paused = true)]
async fn one_senders_flood_holds_up_nobody_else_in_the_thread() {
    for strategy in [Concurrency::Join, Concurrency::Queue] {
        let world = world();
        let _server = world.start(world.agent().concurrency(strategy).sender_turns_per_minute(1)).await;
        let ann = world.chat.thread("t", "ann");
        ask(&ann, "one").await;
        tell(&ann, "two").await;
        tell(&ann.by("bo"), "mine").await;
        tell(&ann, "three").await;
        assert_eq!(world.asked()[1..], ["[bo (@bo)]: mine"]);
        pass(60.0).await;
        assert_eq!(texts(&world.prompt())[4..], ["[ann (@ann)]: two", "[ann (@ann)]: three"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_flood_behind_a_run_joins_it_whole_and_in_order() {
    let (world, diary, gate) = (world(), Diary::default(), Gate::new());
    let agent = world.agent().tool(diary.gated_tool("slow", &gate)).sender_turns_per_minute(0).last_messages(500);
    let _server = world.start(agent).await;
    let dm = world.chat.dm("ann");
    world.model.push(call("slow", "a"));
    tell(&dm, "go").await;
    let flood: Vec<_> = (0..200).map(|number| number.to_string()).collect();
    for text in &flood {
        dm.say(text).await;
        pass(0.01).await;
    }
    gate.open();
    settle().await;
    assert_eq!(world.model.prompts().len(), 2);
    assert!(texts(&world.prompt()).ends_with(&flood));
}

#[tokio::test(start_paused = true)]
async fn a_stop_is_heard_behind_a_flood() {
    let (world, gate) = (world(), Gate::new());
    let _server = world.start(world.agent().last_messages(500)).await;
    let dm = world.chat.dm("ann");
    world.model.push(Step::text("half").wait(&gate));
    for number in 0..200 {
        dm.say(&format!("<{number}>")).await;
        pass(0.01).await;
    }
    tell(&dm, "stop").await;
    gate.open();
    settle().await;
    assert_eq!(world.model.prompts().len(), 1);
    assert_eq!(dm.seen(), ["half", "Stopped."]);
    let stored = world.stored();
    assert!((0..200).all(|number| stored.matches(&format!("<{number}>")).count() == 1));
}
