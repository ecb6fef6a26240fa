//! Random messages, calls, decisions, stops, posts, erasures and crashes in one shared thread.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use channels_agent::admin::{FateQuery, Person};
use channels_agent::prelude::*;
use channels_agent::{Action, AgentBuilder, AgentTool, EventKind};
use channels_testkit::state_suite::exported;
use channels_testkit::{MemoryAdapter, ScriptedModel, Step};
use fastrand::Rng;
use parking_lot::Mutex;
use serde_json::json;

use super::support::*;

const PEOPLE: [&str; 3] = ["ann", "bo", "cy"];

/// Each call's path is unique, and ends with the sender for whom the model made it.
fn model(seed: u64, tools: &'static [&str]) -> ScriptedModel {
    let (rng, calls) = (Mutex::new(Rng::with_seed(seed)), AtomicU32::new(0));
    ScriptedModel::answering(move |prompt| {
        let mut rng = rng.lock();
        let step = Step::text(["", "ok", "NO_REPLY"][rng.usize(..3)]).pause(Duration::from_millis(rng.u64(..400)));
        (0..rng.usize(..5).saturating_sub(2)).fold(step, |step, _| {
            let path = format!("{}/{}", calls.fetch_add(1, Relaxed), prompt.run.sender.id);
            step.then_call(tools[rng.usize(..tools.len())], json!({ "path": path }))
        })
    })
}

fn busy_tool(name: &'static str, runs: &Diary) -> AgentTool {
    let runs = runs.clone();
    tool(name, "Works", async move |Target { path }, cx: ToolCx| {
        let is_resumed = cx.resumed_with.is_some();
        runs.note(format!("{name} {path} {} {is_resumed}", cx.run.sender.id));
        if path.contains('3') {
            cx.thread.unwrap().post("from a tool").await?;
        }
        tokio::time::sleep(Duration::from_millis(300)).await;
        Ok(if name == "asks" && !is_resumed { ToolOutcome::suspend("Which?") } else { "done".into() })
    })
}

async fn posting(turn: Turn, next: Next) -> Result<()> {
    let (thread, text) = (turn.thread.clone(), turn.input.text.clone());
    if text.contains('1') {
        thread.post("before").await?;
    }
    next.run(turn).await?;
    if text.contains('2') {
        thread.post("after").await?;
    }
    Ok(())
}

fn cy() -> Person {
    Person { agent: "support".into(), channel: "memory".into(), user: "cy".into(), ..Person::default() }
}

async fn simulate(seed: u64) {
    let (erases, mut erased) = (seed >= 50, Vec::new());
    let mut rng = Rng::with_seed(seed);
    // With nothing that may leave a message unanswered, each must also reach the model.
    let (is_calm, memory) = (seed.is_multiple_of(3), rng.u8(..4) > 0);
    let tools: &[&str] = if is_calm { &["plain", "guarded", "admin"] } else { &["plain", "guarded", "admin", "asks"] };
    let chat = MemoryAdapter::builder().streams_by_default(rng.bool()).build();
    let (world, runs) = (World { model: model(seed, tools), ..World::new(chat) }, Diary::default());
    let (window, auto_resume) = ([0, 1, 5, 40][rng.usize(..4)], rng.bool());
    let strategy = [Concurrency::Join, Concurrency::Join, Concurrency::Queue, Concurrency::Debounce][rng.usize(..4)];
    let agent = || -> AgentBuilder {
        let [plain, guarded, admin, asks] = ["plain", "guarded", "admin", "asks"].map(|name| busy_tool(name, &runs));
        let agent = world.agent().tools([plain, guarded.require_approval(), admin.only_for(["ann"]), asks]);
        let agent = agent.memory(memory).last_messages(window).concurrency(strategy).sender_turns_per_minute(8);
        agent.auto_resume_suspended_tools(auto_resume).on_mention(posting).on_subscribed_message(posting)
    };
    world.state.set_latency(Duration::from_millis(rng.u64(..3) * 10));
    let mut server = world.start(agent()).await;
    let (mut messages, mut approved, mut crashes) = (Vec::new(), HashSet::new(), 0);
    for turn in 0..40 {
        let (person, control) = (world.chat.thread("t", PEOPLE[rng.usize(..3)]), server.control());
        let to = address(&person);
        match rng.u8(..20) {
            0..8 => {
                if erases && *person.author.id == *"cy" { &mut erased } else { &mut messages }
                    .push(format!("m{turn}."));
                person.mention(&format!("m{turn}.")).await;
            }
            8..14 => {
                let Some(approval) = rng.choice(control.approvals(None, 100).await.unwrap()) else { continue };
                let (person, approves) =
                    (if rng.bool() { person.by(&approval.requester.id) } else { person }, rng.u8(..4) > 0);
                if approves && person.author.id == approval.requester.id {
                    approved.insert(approval.call.arguments["path"].as_str().unwrap().to_owned());
                }
                for _ in 0..rng.u8(1..3) {
                    person.send(person.event(EventKind::Action(Action::decision(&approval.code, approves)))).await;
                }
            }
            14 | 18 if erases => {
                let admin = server.admin();
                tokio::spawn(async move { admin.erase_person(&cy()).await });
            }
            14 => control.post(&to, "from the application".into(), &turn.to_string()).await.unwrap(),
            15 | 16 if crashes < 4 => {
                crashes += 1;
                world.crash(server).await;
                server = world.start(agent()).await;
            }
            17 if !is_calm => drop(person.command(["stop", "stop", "new"][rng.usize(..3)], "").await),
            18 if !is_calm && rng.u8(..3) == 0 => control.pause(&to).await.unwrap(),
            18 | 19 => control.resume(&to).await.unwrap(),
            _ => {}
        }
        pass([0.0, 0.02, 0.3, 2.0][rng.usize(..4)] * rng.f64()).await;
    }
    pass(300.0).await;

    let prompts = world.model.prompts();
    prompts.iter().for_each(assert_well_formed);
    let runs = runs.lines();
    assert_eq!(runs.iter().collect::<HashSet<_>>().len(), runs.len(), "a tool ran twice: {runs:?}");
    for run in &runs {
        let [name, path, sender, _] = run.split(' ').collect::<Vec<_>>()[..] else { panic!("{run}") };
        assert!(
            path.ends_with(&format!("/{sender}")) && (name != "admin" || sender == "ann"),
            "borrowed rights: {run}"
        );
        assert!(name != "guarded" || approved.contains(path), "not approved: {run}");
    }
    // A message that has left the window may come back as part of the thread's history.
    let stored = world.stored();
    let stored: String = stored.split("{\"said\"").filter(|entry| !entry.contains("thread-history")).collect();
    let asked: String = prompts.iter().flat_map(texts).collect();
    for message in &messages {
        assert_eq!(stored.matches(message).count(), usize::from(memory), "{message} in memory");
        assert!(!is_calm || asked.contains(message), "{message} never reached the model");
    }
    let fates = server.admin().fates(FateQuery { limit: Some(200), ..FateQuery::default() }).await.unwrap().items;
    assert!(fates.len() >= messages.len() && fates.iter().all(|fate| !fate.outcome.is_open()), "{fates:#?}");
    assert_eq!(server.admin().erase_person(&cy()).await.unwrap().unfinished, 0);
    let left = format!("{:?}", exported(&world.state).await.unwrap());
    assert!(erased.iter().all(|message| !left.contains(message)) && !left.contains("/cy"), "{left}");
    assert!(world.state.is_idle() && server.control().parked(None, 1).await.unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn prompts_stay_well_formed_tools_run_once_with_their_rights_and_no_message_is_dropped() {
    let mut failed = Vec::new();
    for seed in 0..100 {
        failed.extend(tokio::spawn(simulate(seed)).await.is_err().then_some(seed));
    }
    assert!(failed.is_empty(), "with the seeds {failed:?}");
}
