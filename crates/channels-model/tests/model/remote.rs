use std::time::Duration;

use axum::response::Response;
use channels_agent::Agent;
use channels_core::settings::Allow;
use channels_core::{ChannelExt, ToolCx, tool};
use channels_model::RemoteAgent;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::remote_server::*;
use crate::stage::*;
use crate::support::{event_stream, eventually, json_response, sse, streamed};

fn hangs_after(events: Vec<Value>) -> Response {
    let keep_alive = stream::repeat(()).then(|()| tokio::time::sleep(Duration::from_millis(50)));
    streamed(stream::iter([sse(events)]).chain(keep_alive.map(|()| ": keepalive\n\n".to_owned())))
}

#[tokio::test]
async fn its_own_calls_are_shown_and_its_messages_and_state_go_back_under_their_ids() {
    let (stage, remote) = (Stage::new(), Remote::start().await);
    let _running = stage.start(remote.agent().instructions("Be brief.")).await;
    let state = vec![
        json!({ "type": "STATE_SNAPSHOT", "snapshot": { "step": 1, "messages": [] } }),
        json!({ "type": "STATE_DELTA", "delta": [{ "op": "replace", "path": "/step", "value": 2 }] }),
        json!({ "type": "OF_A_LATER_VERSION", "delta": 5 }),
        json!({ "type": "REASONING_MESSAGE_CHUNK", "messageId": "r", "delta": "hush" }),
        json!({ "type": "TEXT_MESSAGE_CHUNK", "messageId": "s", "delta": "hush", "subagentRunId": "inner" }),
    ];
    let first =
        [state, text("m1", "Looking."), calls("m1", "c1", "find"), returns("c1", "shipped"), text("m2", "Sent.")];
    remote.push(first.concat()).push(text("m3", "Welcome.")).push(text("m4", "Bye."));

    let ann = stage.chat.dm("ann");
    ann.say("Where is it?").await;
    sees(&ann, "Sent.").await;
    let seen = ann.seen();
    assert_eq!((seen.len(), &*seen[0], &*seen[2]), (3, "Looking.", "Sent."));
    assert!(seen[1].contains("✅ find") && seen[1].contains("shipped"), "{seen:?}");
    ann.say("Thanks").await;
    sees(&ann, "Welcome.").await;
    ann.say("Thanks").await;
    sees(&ann, "Bye.").await;

    let [first, second, third] = &remote.inputs()[..] else { panic!() };
    let expected = ["user: Where is it?", "assistant: Looking.", "tool: shipped", "assistant: Sent.", "user: Thanks"];
    assert_eq!(lines(second), expected);
    let call = json!({ "type": "function", "id": "c1", "function": { "name": "find", "arguments": "{\"order\":7}" } });
    assert_eq!(
        second["messages"][1],
        json!({ "id": "m1", "role": "assistant", "content": "Looking.", "toolCalls": [call] })
    );
    assert_eq!(third["messages"].as_array().unwrap()[..5], second["messages"].as_array().unwrap()[..]);
    assert_eq!((&first["threadId"], &first["messages"][0]), (&second["threadId"], &second["messages"][0]));
    assert_ne!(first["runId"], second["runId"]);
    assert_eq!((&second["state"], &third["state"]), (&json!({ "step": 2 }), &json!({ "step": 2 })));
    assert_eq!(first["forwardedProps"]["channels"]["sender"]["id"], "ann");
    assert!(first["context"][0]["value"].as_str().unwrap().starts_with("Be brief."));
}

#[tokio::test]
async fn a_message_keeps_its_id_when_the_window_moves() {
    let (stage, remote) = (Stage::new(), Remote::start().await);
    let _running = stage.start(remote.agent().last_messages(4)).await;
    let ann = stage.chat.dm("ann");
    for turn in 1..=6 {
        remote.push(text(&format!("m{turn}"), "Yes."));
        ann.say("Again").await;
        ann.replies(turn).await;
    }
    let ids = |input: &Value| Vec::from_iter(input["messages"].as_array().unwrap().iter().map(|it| it["id"].clone()));
    for pair in remote.inputs().windows(2) {
        let (before, after) = (ids(&pair[0]), ids(&pair[1]));
        assert!(
            after.len() <= 5 && before.ends_with(&after[..after.len() - 2]) && !before.contains(after.last().unwrap())
        );
    }
}

#[tokio::test]
async fn our_tools_are_offered_and_run_here_and_one_that_keeps_memory_gets_only_what_is_new() {
    let (stage, remote) = (Stage::new(), Remote::start().await);
    let ours = tool("who", "Names the asker", async |_: Value, cx: ToolCx| Ok(cx.run.sender.id.to_string()));
    let _running = stage.start(remote.agent_with(|config| config.keeps_memory(true)).tool(ours)).await;
    let chunks = vec![
        json!({ "type": "TOOL_CALL_CHUNK", "toolCallId": "c1", "toolCallName": "who", "delta": "{" }),
        json!({ "type": "TOOL_CALL_CHUNK", "delta": "}" }),
    ];
    remote.push(chunks).push(text("m1", "You are Ann.")).push(text("m2", "Bye."));
    let ann = stage.chat.dm("ann");
    ann.say("Who am I?").await;
    sees(&ann, "You are Ann.").await;
    ann.say("Thanks").await;
    sees(&ann, "Bye.").await;
    let inputs = remote.inputs();
    assert_eq!(inputs[0]["tools"][0]["name"], "who");
    assert_eq!(lines(&inputs[1]), ["assistant: ", "tool: ann"]);
    assert_eq!(lines(&inputs[2]), ["user: Thanks"]);
    assert_eq!(count(&ann, "who"), 1);
}

#[tokio::test]
async fn an_answer_that_is_only_in_a_snapshot_is_posted() {
    let mock = crate::support::Mock::start(|request| {
        let mut messages = request.body["messages"].as_array().unwrap().clone();
        messages.push(json!({ "id": format!("m{}", messages.len()), "role": "assistant", "content": format!("No. {}", messages.len()) }));
        event_stream(sse([json!({ "type": "MESSAGES_SNAPSHOT", "messages": messages }), json!({ "type": "RUN_FINISHED" })]).into())
    })
    .await;
    let stage = Stage::new();
    let _running = stage.start(Agent::builder("support").responder(RemoteAgent::new(&*mock.url).unwrap())).await;
    let ann = stage.chat.dm("ann");
    ann.say("Hi").await;
    ann.replies(1).await;
    ann.say("Hi").await;
    assert_eq!(ann.replies(2).await, ["No. 1", "No. 3"]);
}

#[tokio::test]
async fn a_hang_a_death_or_a_malformed_event_ends_the_turn_with_one_notice() {
    let begun = || [calls("m1", "c1", "refund"), text("m2", "Half an ans")].concat();
    let then = |rest: &str| event_stream((sse(begun()) + rest).into());
    let doubling: Vec<_> = (0..40).map(|n| json!({ "op": "copy", "from": "", "path": format!("/{n}") })).collect();
    let state = json!({ "type": "STATE_SNAPSHOT", "snapshot": { "text": "a".repeat(100_000) } });
    let endings = [
        then(&sse(vec![state, json!({ "type": "STATE_DELTA", "delta": doubling }), json!({ "type": "RUN_FINISHED" })])),
        hangs_after(begun()),
        then(""),
        then("data: {\"type\":\n\n"),
        then("data: {\"type\":\"TEXT_MESSAGE_CONTENT\",\"messageId\":\"m2\"}\n\n"),
        then("data: {\"type\":\"TOOL_CALL_ARGS\",\"toolCallId\":\"other\",\"delta\":\"\"}\n\n"),
        then("data: {\"type\":\"RUN_ERROR\",\"message\":\"rate_limit: maximum context length\"}\n\n"),
    ];
    for ending in endings {
        let (stage, remote) = (Stage::new(), Remote::start().await);
        let _running = stage.start(remote.agent().model_timeout(Duration::from_secs(2))).await;
        remote.push_response(ending).push(text("m3", "Fine."));
        let ann = stage.chat.dm("ann");
        ann.say("Refund it").await;
        sees(&ann, "some of the work may have been done").await;
        stage.settle().await;
        assert_eq!((remote.inputs().len(), ann.seen().len(), count(&ann, "⚠️ refund")), (1, 2, 1), "{:?}", ann.seen());

        ann.say("Well?").await;
        sees(&ann, "Fine.").await;
        let told = &lines(&remote.inputs()[1])[1];
        assert!(told.contains("cut off") && told.contains("refund"), "{told}");
    }
}

#[tokio::test]
async fn only_a_run_that_never_began_is_tried_again() {
    let (stage, remote) = (Stage::new(), Remote::start().await);
    let _running = stage.start(remote.agent()).await;
    let mut busy = json_response(429, &json!({}));
    busy.headers_mut().insert("retry-after", 0.into());
    remote.push_response(busy).push_response(json_response(500, &json!({ "error": "maximum context length" })));
    let ann = stage.chat.dm("ann");
    ann.say("Hi").await;
    sees(&ann, "Error").await;
    assert_eq!(remote.inputs().len(), 2);
}

#[tokio::test]
async fn a_run_that_a_crash_cut_off_is_run_again_only_if_declared_safe() {
    for (repeatable, words, runs) in [(false, "some of the work may have been done", 1), (true, "Done.", 2)] {
        let (stage, remote) = (Stage::new(), Remote::start().await);
        let agent = || remote.agent_with(|config| config.repeatable(repeatable));
        remote.push_response(hangs_after(calls("m1", "c1", "refund"))).push(text("m2", "Done."));
        let (running, ann) = (stage.start(agent()).await, stage.chat.dm("ann"));
        ann.say("Refund it").await;
        sees(&ann, "⏳ refund").await;
        stage.crash(running).await;

        let _running = stage.start(agent()).await;
        sees(&ann, words).await;
        eventually(|| count(&ann, "⏳") == 0).await;
        let inputs = remote.inputs();
        assert_eq!((inputs.len(), &inputs[0]), (runs, &inputs[runs - 1]));
    }
}

#[tokio::test]
async fn it_counts_as_an_agent_with_tools() {
    let remote = Remote::start().await;
    let open = channels_testkit::MemoryAdapter::builder().open_to_strangers(true).build();
    assert!(remote.agent().adapter(open.clone()).build().unwrap_err().to_string().contains("set `allow`"));
    assert!(remote.agent().adapter(open.allow(Allow::Anyone)).build().unwrap_err().to_string().contains("`approvers`"));
    assert!(RemoteAgent::new("localhost:8000").err().unwrap().to_string().starts_with("url: "));
}
