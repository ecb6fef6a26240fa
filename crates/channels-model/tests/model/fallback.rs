use std::sync::Arc;
use std::time::Duration;

use channels_agent::{Agent, AgentBuilder};
use channels_core::agent::{ModelErrorKind as Kind, PromptMessage};
use channels_core::{ChannelExt, Env, Responder, ToolCx, from_settings, tool};
use channels_model::{Fallback, Model, ModelConfig, Models};
use channels_testkit::{ScriptedModel, Step};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::stage::*;
use crate::support::{Mock, chat, json_response, prompt, run, user};

fn agent(models: &[impl Responder + Clone]) -> AgentBuilder {
    let models = models.iter().map(|model| Arc::new(model.clone()) as Arc<dyn Responder>);
    Agent::builder("support").responder(Fallback::new(models).unwrap()).model_retries(0)
}

#[tokio::test(start_paused = true)]
async fn text_from_a_model_that_dies_is_taken_back() {
    let (stage, models) = (Stage::new(), [ScriptedModel::new(), ScriptedModel::new()]);
    let agent = agent(&models).adapter(stage.chat.clone().streaming(true)).build().unwrap();
    let _running = channels_agent::Server::new().agent(agent).state(stage.state.clone()).start().await.unwrap();
    models[0].push(Step::text("The first half ").pause(Duration::from_secs(5)).cut());
    models[1].push("A whole answer.").push("Again.");

    let ann = stage.chat.dm("ann");
    ann.say("Hi").await;
    sees(&ann, "A whole answer.").await;
    stage.settle().await;
    assert_eq!(ann.seen(), ["A whole answer."]);
    let versions = ann.versions();
    assert!(versions.iter().any(|text| text.contains("first half")));
    assert!(!versions.iter().any(|text| text.contains("first half") && text.contains("whole")));
    ann.say("More").await;
    sees(&ann, "Again.").await;
    assert_eq!(models[1].prompts()[1].messages[1].text(), "A whole answer.");
}

#[tokio::test(start_paused = true)]
async fn a_silent_provider_costs_one_turn_its_timeout_and_is_used_again_when_it_is_back() {
    let (stage, models) = (Stage::new(), [ScriptedModel::answering(|_| Step::hang()), ScriptedModel::echo()]);
    let _running = stage.start(agent(&models).model_timeout(Duration::from_secs(16))).await;
    let ann = stage.chat.dm("ann");
    let seconds_for = async |text: &str, answer: &str| {
        let asked = Instant::now();
        ann.say(text).await;
        sees(&ann, answer).await;
        asked.elapsed().as_secs()
    };
    assert_eq!(seconds_for("one", "echo: one").await, 15);
    assert_eq!(seconds_for("two", "echo: two").await, 0);
    sleep(Duration::from_secs(31)).await;
    assert_eq!(seconds_for("three", "echo: three").await, 15);
    sleep(Duration::from_secs(31)).await;
    assert_eq!(seconds_for("four", "echo: four").await, 0);
    sleep(Duration::from_secs(31)).await;
    models[0].push("I am back.").push("Still here.");
    assert_eq!(seconds_for("five", "I am back.").await + seconds_for("six", "Still here.").await, 0);
}

#[tokio::test(start_paused = true)]
async fn a_stand_in_finishes_its_turn_and_its_reasoning_stays_with_it() {
    let (stage, models) = (Stage::new(), [ScriptedModel::new(), ScriptedModel::new()]);
    let slow = tool("slow", "Takes a minute", async |_: Value, _: ToolCx| {
        sleep(Duration::from_secs(60)).await;
        Ok(())
    });
    let _running = stage.start(agent(&models).tool(slow.timeout(Duration::from_secs(90)))).await;
    models[0].push(Step::fail(Kind::Credentials)).push("First again.");
    models[1].push(Step::call("slow", json!({})).opaque(json!("signed"))).push("Second is done.");

    let ann = stage.chat.dm("ann");
    ann.say("Go").await;
    sleep(Duration::from_secs(61)).await;
    sees(&ann, "Second is done.").await;
    ann.say("More").await;
    sees(&ann, "First again.").await;
    let has_reasoning = |model: &ScriptedModel| {
        let is_signed = |message: &PromptMessage| matches!(message, PromptMessage::Assistant { opaque, .. } if opaque.contains(&json!("signed")));
        model.prompts()[1].messages.iter().any(is_signed)
    };
    assert_eq!(models.each_ref().map(has_reasoning), [false, true]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_request_goes_no_further_and_an_outage_of_all_is_one_notice() {
    let (stage, models) = (Stage::new(), [ScriptedModel::new(), ScriptedModel::new()]);
    let _running = stage.start(agent(&models)).await;
    let ann = stage.chat.dm("ann");
    models[0].push(Step::fail(Kind::Rejected)).push(Step::fail(Kind::Credentials)).push("Back.");
    models[1].push(Step::fail(Kind::Unavailable));
    ann.say("one").await;
    sees(&ann, "could not handle").await;
    assert!(models[1].prompts().is_empty());
    ann.say("two").await;
    sees(&ann, "did not answer").await;
    ann.say("three").await;
    assert_eq!(ann.replies(3).await[2], "Back.");
}

#[tokio::test]
async fn each_provider_gets_only_its_own_key() {
    let down = Mock::start(|_| json_response(503, &json!({}))).await;
    let up = Mock::replaying(chat([json!({ "content": "Hello" })], "stop")).await;
    let env = Env::from_iter([("OPENAI_API_KEY", "key-of-openai"), ("GROQ_API_KEY", "key-of-groq")]);
    let list = json!([{ "id": "openai/m", "url": down.url }, { "id": "custom/m", "url": down.url }, { "id": "groq/m", "url": up.url }]);
    let Models(list) = from_settings(list).unwrap();
    let models: Vec<_> = list.into_iter().map(|config| Model::new(config, &env).unwrap()).collect();
    let stage = Stage::new();
    let _running = stage.start(agent(&models)).await;
    stage.chat.dm("ann").say("Hi").await;
    sees(&stage.chat.dm("ann"), "Hello").await;

    let seen = [down.seen.lock().clone(), up.seen.lock().clone()].concat();
    let keys: Vec<_> = seen.iter().map(|it| it.headers.get("authorization").map(|key| key.to_str().unwrap())).collect();
    assert_eq!(keys, [Some("Bearer key-of-openai"), None, Some("Bearer key-of-groq")]);
}

#[tokio::test]
async fn reasoning_does_not_go_to_a_model_of_the_same_name_at_another_provider() {
    let calls = json!([{ "index": 0, "id": "a", "function": { "name": "f", "arguments": "{}" } }]);
    let mock = Mock::replaying(chat([json!({ "reasoning_content": "hush", "tool_calls": calls })], "stop")).await;
    let step = run(&mock.model("custom/m"), prompt([user("Hi")])).await.unwrap();
    for (model, gets_it) in [("custom/m", true), ("ollama/m", false)] {
        run(&mock.model(model), prompt([vec![user("Hi")], step.answered(&["ok"])].concat())).await.unwrap();
        assert_eq!(mock.last().body.to_string().contains("hush"), gets_it);
    }
}

#[test]
fn a_list_is_checked() {
    let ids =
        |value| from_settings(value).map(|Models(list)| Vec::from_iter(list.into_iter().map(|it: ModelConfig| it.id)));
    assert_eq!(ids(json!("a/b")).unwrap(), ["a/b"]);
    assert_eq!(ids(json!(["a/b", { "id": "c/d" }])).unwrap(), ["a/b", "c/d"]);
    assert!(ids(json!(["a/b", { "id": "c/d", "ur": "" }])).unwrap_err().to_string().contains("unknown field `ur`"));
    assert!(Fallback::new([]).is_err());
    assert!(Fallback::new([Arc::new(ScriptedModel::new().with_repeatable(false)) as Arc<dyn Responder>]).is_err());
}
