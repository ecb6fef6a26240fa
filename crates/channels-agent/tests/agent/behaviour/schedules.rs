//! Turns that the clock starts.

use std::time::Duration;

use channels_agent::{AgentBuilder, Author, Destination, Schedule, StateAdapter, ThreadKind, ThreadRef, Timestamp};
use channels_testkit::{Fault, Gate, MemoryAdapter, Op, ScriptedModel, Step};

use super::support::*;

const HOUR: f64 = 3600.0;
/// 01:00 UTC on the days when Berlin's clocks go forward and back in 2099.
const SPRING: Timestamp = Timestamp(4_078_429_200_000);
const AUTUMN: Timestamp = Timestamp(4_096_573_200_000);

fn digest(cron: &str) -> Schedule {
    Schedule::new(cron, "Write the digest.", Destination::room("memory", "ops"))
}

fn agent(world: &World, schedule: Schedule) -> AgentBuilder {
    world.agent().schedule("digest", schedule)
}

fn world() -> World {
    World { model: ScriptedModel::answering(|_| "The digest."), ..World::new(MemoryAdapter::new()) }
}

/// Jumps to this many minutes before `at`. No server may be running.
async fn jump(world: &World, at: Timestamp, minutes: u64) {
    tokio::time::advance((at - Duration::from_secs(minutes * 60)).since(world.state.now())).await;
}

fn posts(world: &World) -> usize {
    world.chat.room("ops", "ann").seen().len()
}

/// The minute after `change` of each turn of the three hours round it.
async fn minutes_of(cron: &str, change: Timestamp) -> Vec<i64> {
    let world = world();
    jump(&world, change, 75).await;
    let start = async || world.start(agent(&world, digest(cron).time_zone("europe/berlin"))).await;
    let mut servers = vec![start().await, start().await, start().await];
    for _ in 0..18 {
        pass(600.0).await;
        drop(servers.remove(0));
        servers.push(start().await);
    }
    assert_eq!(posts(&world), world.model.prompts().len());
    let fates = servers[0].admin().fates(Default::default()).await.unwrap().items;
    fates.iter().rev().map(|fate| (fate.received.0.cast_signed() - change.0.cast_signed()).div_euclid(60_000)).collect()
}

#[tokio::test(start_paused = true)]
async fn three_instances_run_a_time_that_is_skipped_once() {
    assert_eq!(minutes_of("30 2,14 * * *", SPRING).await, [0]);
}

#[tokio::test(start_paused = true)]
async fn three_instances_run_a_time_that_is_repeated_once() {
    assert_eq!(minutes_of("30 2,14 * * *", AUTUMN).await, [-30]);
}

#[tokio::test(start_paused = true)]
async fn an_hourly_schedule_goes_by_real_hours() {
    assert_eq!(minutes_of("30 * * * *", AUTUMN).await, [-30, 30, 90]);
}

#[tokio::test(start_paused = true)]
async fn what_was_missed_runs_once_and_a_new_line_has_missed_nothing() {
    let world = world();
    jump(&world, SPRING, 30).await;
    let server = world.start(agent(&world, digest("0 * * * *"))).await;
    pass(60.0).await;
    world.crash(server).await;
    assert_eq!(posts(&world), 0);

    pass(100.0 * HOUR).await;
    let server = world.start(agent(&world, digest("0 * * * *"))).await;
    pass(60.0).await;
    assert_eq!(posts(&world), 1);
    let prompt = world.prompt();
    assert_eq!(prompt.run.sender, Author::service("digest"));
    assert!(prompt.last_user_text().contains("Write the digest."));
    pass(0.5 * HOUR).await;
    assert_eq!(posts(&world), 2);
    let info = server.admin().schedules().await.unwrap().remove(0);
    let last = SPRING + Duration::from_secs(100 * 3600);
    assert_eq!(
        (info.last.map(|at| at.0 / 1000), info.next),
        (Some(last.0 / 1000), Some(last + Duration::from_secs(3600)))
    );

    world.crash(server).await;
    pass(0.5 * HOUR).await;
    let _server = world.start(agent(&world, digest("15 * * * *"))).await;
    pass(60.0).await;
    assert_eq!(posts(&world), 2);
}

#[tokio::test(start_paused = true)]
async fn crashes_at_any_moment_neither_lose_nor_repeat_a_turn() {
    let mut random = fastrand::Rng::with_seed(9);
    let slow = ScriptedModel::answering(|_| Step::new().pause(Duration::from_secs(1)).then_text("The digest."));
    let world = World { model: slow, ..world() };
    jump(&world, SPRING, 1).await;
    for round in 0..20 {
        let start = async || world.start(agent(&world, digest("*/5 * * * *"))).await;
        let due = SPRING + Duration::from_secs(round * 300);
        let mut servers = vec![start().await, start().await, start().await];
        tokio::time::sleep((due + Duration::from_millis(random.u64(..1200))).since(world.state.now())).await;
        servers.truncate(random.usize(..3));
        servers.push(start().await);
        pass(60.0).await;
        assert_eq!(posts(&world) as u64, round + 1);
    }
}

#[tokio::test(start_paused = true)]
async fn turns_that_pile_up_behind_a_slow_one_run_once() {
    let (world, gate) = (world(), Gate::new());
    world.model.push(Step::new().wait(&gate).then_text("Late."));
    jump(&world, SPRING, 0).await;
    let _server = world.start(agent(&world, digest("*/10 * * * * *"))).await;
    pass(65.0).await;
    gate.open();
    pass(2.0).await;
    assert_eq!(world.chat.room("ops", "ann").seen(), ["Late.", "The digest."]);
}

#[tokio::test(start_paused = true)]
async fn it_may_open_a_thread_or_stay_silent() {
    let world = World::new(MemoryAdapter::new());
    let quiet = Schedule::new("0 0 29 2 *", "Any news?", Destination::user("memory", "ann"));
    let server = world.start(agent(&world, digest("0 0 29 2 *").open_thread(true)).schedule("quiet", quiet)).await;
    let admin = server.admin();
    world.model.push("NO_REPLY").push("Two alerts.").push("The disk.");
    admin.run_schedule("support", "quiet", "a").await.unwrap();
    pass(1.0).await;
    assert_eq!((world.model.prompts().len(), world.chat.dm("ann").versions()), (1, vec![]));

    for _ in 0..2 {
        admin.run_schedule("support", "digest", "a").await.unwrap();
        pass(1.0).await;
    }
    let [post] = &world.chat.room("ops", "ann").messages()[..] else { panic!("not one post") };
    let ann = world.chat.at(ThreadRef::new(ThreadKind::Thread, "ops").with_topic(&*post.id), "ann");
    ann.say("which?").await;
    assert_eq!(ann.replies(1).await, ["The disk."]);
}

#[tokio::test(start_paused = true)]
async fn a_turn_that_cannot_start_is_shown_and_tried_again() {
    let world = world();
    jump(&world, SPRING, 1).await;
    world.chat.inject(Op::OpenDirect, Fault::fail(channels_agent::adapter::Failure::Transient).always());
    let schedule = Schedule::new("0 1 * * *", "Report.", Destination::user("memory", "ann"));
    let server = world.start(agent(&world, schedule)).await;
    pass(300.0).await;
    let info = async || server.admin().schedules().await.unwrap().remove(0);
    assert_eq!((info().await.problem.is_some(), info().await.next), (true, Some(SPRING)));
    world.chat.clear_faults();
    pass(300.0).await;
    assert_eq!((info().await.problem, world.chat.dm("ann").seen()), (None, vec!["The digest.".to_owned()]));
}

#[test]
fn a_schedule_that_cannot_work_is_named() {
    let to = |to| Schedule::new("@daily", "Report.", to);
    for (schedule, expected) in [
        (digest("0 25 * * *"), "schedules.digest.cron: \"0 25 * * *\" is not a cron line"),
        (digest("every day"), "is not a cron line"),
        (digest(""), "is not a cron line"),
        (digest("0 9 30 2 *"), "names a day that never comes"),
        (digest("0 9 * * *").time_zone("Europe/Berln"), "schedules.digest.time_zone: \"Europe/Berln\""),
        (digest("0 9 * * *").time_zone("Etc/Unknown"), "schedules.digest.time_zone"),
        (digest("0 9 * * *").run_as("a b"), "the name \"a b\""),
        (to(Destination::room("slakc", "ops")), "schedules.digest.to.adapter: the agent has no adapter \"slakc\""),
        (to(Destination::room("memory", "")), "an id is empty"),
        (to(Destination::user("memory", "ann")).open_thread(true), "it must be a whole room"),
    ] {
        let error = agent(&world(), schedule).build().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
