use std::time::Duration;

use channels_core::agent::{FinishReason, ModelError, ModelErrorKind, Part, PromptMessage, ToolCall, Usage};
use channels_core::{AgentEvent, Prompt, Responder};
use channels_testkit::{Gate, ScriptedModel, Step};
use futures_util::{FutureExt, StreamExt};
use serde_json::json;

fn prompt(text: &str) -> Prompt {
    let messages = vec![PromptMessage::User(vec![Part::Text(text.into())])];
    Prompt { messages, ..Prompt::default() }
}

async fn play(model: &ScriptedModel) -> Vec<Result<AgentEvent, ModelErrorKind>> {
    model.step(prompt("hi")).map(|event| event.map_err(|error: ModelError| error.kind)).collect().await
}

fn text(text: &str) -> Result<AgentEvent, ModelErrorKind> {
    Ok(AgentEvent::Text(text.into()))
}

#[tokio::test(start_paused = true)]
async fn queued_steps_come_before_the_closure() {
    let model = ScriptedModel::echo();
    model.push(Step::call("add", json!(1)).usage(3, 4));
    model.push(Step::text("To").pause(Duration::from_secs(9)).then_fail(ModelErrorKind::Unavailable));
    model.push(Step::text("cut").cut());
    let call = AgentEvent::ToolCall(ToolCall { id: "call-1".into(), name: "add".into(), arguments: json!(1) });
    let finish = AgentEvent::Finish { reason: FinishReason::ToolCalls, usage: Usage { input: 3, output: 4 } };
    assert_eq!(play(&model).await, [Ok(call), Ok(finish)]);
    assert_eq!(play(&model).await, [text("To"), Err(ModelErrorKind::Unavailable)]);
    assert_eq!(play(&model).await, [text("cut")]);
    assert_eq!(play(&model).await, [text("echo: hi"), Ok(AgentEvent::DONE)]);
    assert_eq!((model.prompts().len(), model.open_steps()), (4, 0));
    assert_eq!(play(&ScriptedModel::new()).await, [Err(ModelErrorKind::Rejected)]);
}

#[tokio::test]
async fn a_step_is_open_until_it_ends_or_is_dropped() {
    let (model, gate) = (ScriptedModel::new(), Gate::new());
    model.push(Step::new().wait(&gate)).push(Step::hang());
    let (mut gated, hung) = (model.step(prompt("a")), model.step(prompt("b")));
    assert!(gated.next().now_or_never().is_none());
    assert_eq!((model.open_steps(), gate.waiting()), (2, 1));
    drop(hung);
    gate.open();
    assert_eq!(gated.next().await, Some(Ok(AgentEvent::DONE)));
    assert_eq!((model.open_steps(), model.most_open_steps()), (0, 2));
}
