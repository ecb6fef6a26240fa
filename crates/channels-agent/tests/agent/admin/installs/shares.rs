use std::time::Duration;

use channels_testkit::{Gate, ScriptedModel, Step};
use futures_util::future::join_all;
use tokio::time::Instant;

use super::*;

/// A world whose model waits at the gate before it answers "flood".
fn gated(gate: &Gate) -> World {
    let gate = gate.clone();
    let answer = move |prompt: &channels_agent::Prompt| match &*prompt.last_user_text() {
        "flood" => Step::new().wait(&gate).then_text("ok"),
        _ => Step::text("ok"),
    };
    World { model: ScriptedModel::answering(answer), ..world() }
}

async fn flood(server: &Runtime, id: &str, count: usize) -> Vec<TestThread> {
    let chat = add(server, id).await;
    let people = Vec::from_iter((0..count).map(|number| chat.dm(&format!("p{number}"))));
    assert!(join_all(people.iter().map(|person| post(server, id, person, "flood"))).await.iter().all(|it| *it == 200));
    people
}

async fn is_answered_at_once(server: &Runtime, id: &str) -> bool {
    let (ann, start) = (add(server, id).await.dm("ann"), Instant::now());
    post(server, id, &ann, "hi").await;
    ann.replies(1).await;
    start.elapsed() < Duration::from_millis(100)
}

#[tokio::test(start_paused = true)]
async fn a_flood_keeps_to_its_share_across_a_crash_and_loses_nothing() {
    let gate = Gate::new();
    let world = gated(&gate);
    let server = start(&world, host(&world).runs_per_install(4)).await;
    let began = Instant::now();
    let people = flood(&server, "loud", 100).await;
    assert!((1.9..2.1).contains(&began.elapsed().as_secs_f64()), "requests are held back, for two seconds at most");
    assert!(is_answered_at_once(&server, "quiet").await);
    assert_eq!(gate.waiting(), 4);

    world.crash(server).await;
    let server = start(&world, host(&world).runs_per_install(4)).await;
    pass(30.0).await;
    assert!(is_answered_at_once(&server, "other").await);
    assert_eq!(gate.waiting(), 4);
    gate.open();
    pass(10.0).await;
    let answered = people.iter().filter(|person| !person.seen().is_empty()).count();
    assert!((40..50).contains(&answered), "four start each second, and {answered} are answered");
    pass(20.0).await;
    assert!(people.iter().all(|person| person.seen() == ["ok"]));
}

#[tokio::test(start_paused = true)]
async fn floods_of_any_size_leave_room_for_a_newcomer() {
    for seed in 0..12 {
        let (gate, mut rng) = (Gate::new(), fastrand::Rng::with_seed(seed));
        let (world, room) = (gated(&gate), rng.usize(16..40));
        let server = server(&world, host(&world)).configure(|settings| settings.max_concurrent_runs = room);
        let (server, mut people) = (server.start().await.unwrap(), Vec::new());
        for number in 0..rng.usize(1..4) {
            people.extend(flood(&server, &format!("loud{seed}-{number}"), rng.usize(1..40)).await);
        }
        settle().await;
        assert!(gate.waiting() < room && is_answered_at_once(&server, &format!("quiet{seed}")).await, "seed {seed}");
        gate.open();
        settle().await;
        assert!(people.iter().all(|person| person.seen() == ["ok"]), "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn idle_installs_cost_the_store_one_claim_for_all() {
    let world = world();
    let server = start(&world, host(&world)).await;
    let calls_in_a_minute = async || {
        pass(20.0).await;
        let before = (world.state.calls(), world.state.writes());
        pass(60.0).await;
        assert_eq!(world.state.writes(), before.1);
        world.state.calls() - before.0
    };
    add(&server, "first").await;
    let with_one = calls_in_a_minute().await;
    for number in 0..100 {
        add(&server, &format!("idle{number}")).await;
    }
    assert!(calls_in_a_minute().await <= with_one + 2);
}
