//! Agent sessions.

use channels_adapter_linear::Mode;
use channels_adapter_linear::fake::FakeLinear;
use channels_core::adapter::Content;
use channels_core::agent::ModelErrorKind;
use channels_core::{Button, Card, ChannelExt, EventKind, Next, Select, ToolCx, Turn, tool};
use channels_testkit::adapter_suite::FakePlatform;
use channels_testkit::{Gate, Step, eventually};
use serde_json::{Value, json};

use crate::support::{Bench, Bot, ISSUE, PATIENCE, message, text};

async fn fake() -> FakeLinear {
    FakeLinear::start(Mode::AgentSessions).await.unwrap()
}

/// The kinds of all activities that stay, once the latest is of this kind.
async fn until(fake: &FakeLinear, kind: &str) -> Vec<String> {
    let is_there = || fake.posts(0).last().is_some_and(|post| post["content"]["type"] == kind);
    let wait = async {
        while !is_there() {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    assert!(tokio::time::timeout(PATIENCE, wait).await.is_ok(), "{:#?}", fake.posts(0));
    let lasting = fake.posts(0).into_iter().filter(|post| post["ephemeral"] != true);
    lasting.map(|post| post["content"]["type"].as_str().unwrap().to_owned()).collect()
}

fn last_body(fake: &FakeLinear) -> Value {
    fake.posts(0).pop().unwrap()["content"]["body"].clone()
}

#[tokio::test]
async fn the_first_thought_waits_for_no_handler_and_no_setting() {
    let fake = fake().await;
    let never = async |_: Turn, _: Next| std::future::pending().await;
    let bot = Bot::start(fake.adapter().unwrap().typing_status(false), |agent| agent.on_mention(never)).await;
    bot.deliver(fake.say(0, "Hi").value()).await;
    assert_eq!(until(&fake, "thought").await, [""; 0]);
    assert_eq!(last_body(&fake), "Thinking…");
}

#[tokio::test]
async fn a_run_shows_actions_asks_and_ends_with_one_response() {
    let fake = fake().await;
    let named = |name| tool(name, "Does it", async |_: Value, _: ToolCx| Ok("done".to_owned()));
    let tools = |agent: channels_agent::AgentBuilder| agent.tool(named("look")).tool(named("fix").require_approval());
    let bot = Bot::start(fake.adapter().unwrap(), tools).await;
    bot.model.push(Step::text("Let me look.").then_call("look", json!({ "at": "logs" }))).push("It is the cache.");
    bot.deliver(fake.say(0, "Why?").value()).await;
    assert_eq!(until(&fake, "response").await, ["action", "action", "response"]);
    assert_eq!(last_body(&fake), "Let me look.\n\nIt is the cache.");
    assert!(fake.posts(0).iter().any(|post| post["content"]["parameter"] == r#"{"at":"logs"}"#));

    bot.model.push(Step::call("fix", json!({}))).push("Fixed.");
    bot.deliver(fake.say(0, "Fix it").value()).await;
    until(&fake, "elicitation").await;
    // Linear's docs leave open whether the label or the value comes back. The suite sends the value.
    let label = fake.posts(0).pop().unwrap()["signalMetadata"]["options"][0]["label"].clone();
    bot.deliver(fake.say(0, label.as_str().unwrap()).value()).await;
    until(&fake, "response").await;
    assert_eq!(last_body(&fake), "Fixed.");
}

#[tokio::test]
async fn a_failed_run_ends_with_an_error() {
    let fake = fake().await;
    let bot = Bot::start(fake.adapter().unwrap(), |agent| agent).await;
    bot.model.push(Step::fail(ModelErrorKind::Rejected));
    bot.deliver(fake.say(0, "Hi").value()).await;
    assert_eq!(until(&fake, "error").await, ["error"]);
}

#[tokio::test]
async fn a_run_that_says_nothing_still_ends_its_session() {
    let fake = fake().await;
    let look = tool("look", "Does it", async |_: Value, _: ToolCx| Ok("done".to_owned()));
    let bot = Bot::start(fake.adapter().unwrap(), |agent| agent.tool(look)).await;
    bot.model.push(Step::call("look", json!({}))).push(Step::new());
    bot.deliver(fake.say(0, "Hi").value()).await;
    assert_eq!(until(&fake, "response").await, ["action", "action", "response"]);
    assert_eq!(last_body(&fake), "I have no answer to this.");
}

#[tokio::test]
async fn a_handler_that_declines_or_fails_ends_its_session() {
    for kind in ["response", "error"] {
        let fake = fake().await;
        let handler =
            move |_: Turn, _: Next| async move { if kind == "error" { Err("private".into()) } else { Ok(()) } };
        let bot = Bot::start(fake.adapter().unwrap(), |agent| agent.on_mention(handler)).await;
        bot.deliver(fake.say(0, "Hi").value()).await;
        assert_eq!(until(&fake, kind).await, [kind]);
        assert_eq!(last_body(&fake), "I have no answer to this.");
    }
}

#[tokio::test]
async fn the_stop_signal_halts_the_run_and_is_confirmed() {
    let (fake, gate) = (fake().await, Gate::new());
    let bot = Bot::start(fake.adapter().unwrap(), |agent| agent).await;
    bot.model.push(Step::text("").wait(&gate).then_text("Never"));
    bot.deliver(fake.say(0, "Hi").value()).await;
    eventually(|| gate.waiting() > 0).await;
    let stop = fake.server.world().stop("ann", ISSUE);
    bot.deliver(stop).await;
    assert_eq!(until(&fake, "response").await, ["response"]);
    assert_eq!(last_body(&fake), "Stopped.");
}

#[tokio::test]
async fn long_work_keeps_a_session_alive_and_no_thought_follows_its_end() {
    let bench = Bench::new(Mode::AgentSessions).await;
    let mut event = bench.say("Hi").await;
    bench.adapter.enrich(&mut event).await.unwrap();
    let refresh = bench.adapter.abilities(&event.thread).status.unwrap().refresh.unwrap();
    assert!(refresh.as_secs() < 30 * 60);
    let thoughts = async |thread| {
        bench.adapter.status().unwrap().set(thread, Some("is typing…")).await.unwrap();
        bench.fake.posts(0).iter().filter(|post| post["content"]["type"] == "thought").count()
    };
    let wait = async || {
        tokio::time::pause();
        tokio::time::advance(refresh).await;
        tokio::time::resume();
    };
    wait().await;
    assert_eq!(thoughts(&event.thread).await, 2);
    bench.post(&event.thread, "k", text("Done")).await.unwrap();
    wait().await;
    assert_eq!(thoughts(&event.thread).await, 2);
    bench.adapter.enrich(&mut bench.say("More").await).await.unwrap();
    assert_eq!(thoughts(&event.thread).await, 3);
}

#[tokio::test]
async fn a_delegation_comes_with_its_issue_and_an_automation_is_a_bot() {
    let bench = Bench::new(Mode::AgentSessions).await;
    for by in [Some("ann"), None] {
        let payload = bench.fake.server.world().open_session(by, ISSUE, None);
        let event = bench.event(&payload).await.unwrap();
        assert_eq!(message(&event).text, "[Delegated to you: ENG-1, Checkout fails]");
        assert_eq!(message(&event).quote.as_deref(), payload["promptContext"].as_str());
        assert_eq!(event.author.is_bot, by.is_none());
    }
}

#[tokio::test]
async fn a_mention_is_heard_in_one_mode_only() {
    for (mode, heard) in [(Mode::Comments, [true, false]), (Mode::AgentSessions, [false, true])] {
        let bench = Bench::new(mode).await;
        let session = bench.fake.server.world().open_session(Some("ann"), ISSUE, Some("@acme hi"));
        let comment = bench.comment("ann", None, "@acme hi");
        assert_eq!([bench.event(&comment).await.is_some(), bench.event(&session).await.is_some()], heard);
    }
}

#[tokio::test]
async fn a_chosen_option_comes_back_as_its_action() {
    let bench = Bench::new(Mode::AgentSessions).await;
    let thread = bench.say("Hi").await.thread;
    let card =
        Card::new("Ship?").button(Button::new("ship_now", "Ship")).select(Select::new("to", "To").option("EU", "e*u"));
    bench.post(&thread, "k", Content::Card(&card)).await.unwrap();
    let options = bench.fake.posts(0).pop().unwrap()["signalMetadata"]["options"].clone();
    for (at, id, value) in [(0, "ship_now", None), (1, "to", Some("e*u"))] {
        let EventKind::Action(action) = bench.say(options[at]["value"].as_str().unwrap()).await.kind else { panic!() };
        assert_eq!((&*action.id, action.value.as_deref()), (id, value));
    }
}
