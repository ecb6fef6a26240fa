use std::time::Duration;

use serde_json::{Value, json};

use crate::remote_server::*;
use crate::stage::*;
use crate::support::{event_stream, eventually, sse};

fn about(call: &str) -> Value {
    json!({ "id": format!("int-{call}"), "reason": "tool_call", "toolCallId": call })
}

fn resolved(id: &str, payload: Value) -> Value {
    json!({ "interruptId": id, "status": "resolved", "payload": payload })
}

#[tokio::test]
async fn approvals_survive_a_restart_and_are_resumed_together() {
    for memory in [true, false] {
        let (stage, remote) = (Stage::new(), Remote::start().await);
        let proposed = [calls("m1", "c1", "refund"), calls("m1", "c2", "cancel")].concat();
        remote.push_interrupted(proposed, json!([about("c1"), about("c2")]));
        remote.push([returns("c1", "refunded"), returns("c2", "denied"), text("m2", "One done.")].concat());
        let (running, ann) = (stage.start(remote.agent().memory(memory)).await, stage.chat.dm("ann"));
        ann.say("Do both").await;
        let cards = ann.replies(2).await;
        assert!(cards[0].contains("Run refund?") && cards[0].contains("\"order\": 7"), "{cards:?}");
        ann.click("Deny").await;
        sees(&ann, "cancel: denied by ann").await;
        stage.settle().await;
        stage.crash(running).await;

        let _running = stage.start(remote.agent().memory(memory)).await;
        assert_eq!(remote.inputs().len(), 1);
        ann.click("Approve").await;
        sees(&ann, "One done.").await;
        let input = &remote.inputs()[1];
        let decisions = [("int-c1", true), ("int-c2", false)].map(|(id, yes)| resolved(id, json!({ "approved": yes })));
        assert_eq!(input["resume"], json!(decisions));
        assert_eq!(lines(input), ["user: Do both", "assistant: "]);
        assert_eq!((ann.seen().len(), count(&ann, "refunded")), (3, 1), "{:?}", ann.seen());
    }
}

#[tokio::test]
async fn a_message_during_the_wait_is_no_consent_and_is_answered_after_it() {
    for memory in [true, false] {
        let (stage, remote) = (Stage::new(), Remote::start().await);
        let _running = stage.start(remote.agent().memory(memory)).await;
        remote.push_interrupted(calls("m1", "c1", "refund"), json!([about("c1")]));
        remote.push([returns("c1", "refunded"), text("m2", "Refunded.")].concat()).push(text("m3", "Hello, Bob."));
        let ann = stage.chat.thread("t", "ann");
        ann.mention("Refund it").await;
        sees(&ann, "Run refund?").await;
        ann.by("bob").mention("yes, and hello").await;
        sees(&ann, "waiting for the decision").await;
        ann.by("bob").click("Approve").await;
        eventually(|| !ann.notes().is_empty()).await;
        assert_eq!(remote.inputs().len(), 1);

        ann.click("Approve").await;
        sees(&ann, "Refunded.\n\nHello, Bob.").await;
        let inputs = remote.inputs();
        assert_eq!(lines(&inputs[1]).len(), 2);
        assert_eq!(
            lines(&inputs[2])[2..],
            ["tool: refunded", "assistant: Refunded.", "user: [bob (@bob)]: yes, and hello"]
        );
    }
}

#[tokio::test]
async fn each_kind_of_interrupt_gets_the_payload_that_it_asks_for() {
    let field = |kind| json!({ "type": "object", "properties": { "n": { "type": kind } }, "required": ["n"] });
    let form = json!({ "type": "object", "properties": { "a": {}, "b": {} }, "required": ["a", "b"] });
    let cases = [
        ("confirmation", Value::Null, None, json!(true)),
        ("vendor:check", field("boolean"), None, json!({ "n": true })),
        ("input_required", Value::Null, Some("42"), json!("42")),
        ("input_required", field("integer"), Some("42"), json!({ "n": 42 })),
        ("input_required", field("string"), Some("42"), json!({ "n": "42" })),
        ("input_required", form, Some("{\"a\":1,\"b\":2}"), json!({ "a": 1, "b": 2 })),
    ];
    for (reason, schema, typed, payload) in cases {
        let (stage, remote) = (Stage::new(), Remote::start().await);
        let interrupt = json!({ "id": "i", "reason": reason, "message": "Which one?", "responseSchema": schema });
        remote.push_interrupted(Vec::new(), json!([interrupt])).push(text("m", "Thanks."));
        let (running, ann) = (stage.start(remote.agent()).await, stage.chat.dm("ann"));
        ann.say("Go").await;
        sees(&ann, "Which one?").await;
        stage.settle().await;
        stage.crash(running).await;

        let _running = stage.start(remote.agent()).await;
        match typed {
            Some(text) => ann.say(text).await,
            None => ann.click("Approve").await,
        };
        sees(&ann, "Thanks.").await;
        stage.settle().await;
        assert_eq!((remote.inputs().len(), &remote.inputs()[1]["resume"]), (2, &json!([resolved("i", payload)])));
        assert_eq!(count(&ann, "⏳") + count(&ann, "⚠️"), 0, "{:?}", ann.seen());
    }
}

#[tokio::test]
async fn langgraphs_own_event_is_a_question() {
    let (stage, remote) = (Stage::new(), Remote::start().await);
    let _running = stage.start(remote.agent()).await;
    let asks = json!({ "type": "CUSTOM", "name": "on_interrupt", "value": "Which day?", "rawEvent": { "id": "i" } });
    remote.push(vec![asks]).push(text("m", "Booked."));
    let ann = stage.chat.dm("ann");
    ann.say("Book it").await;
    sees(&ann, "Which day?").await;
    remote.expect_resume(&["i"]);
    ann.say("Monday").await;
    sees(&ann, "Booked.").await;
    assert_eq!(remote.inputs()[1]["resume"][0]["payload"], "Monday");
}

#[tokio::test]
async fn a_wait_that_is_stopped_or_expires_is_cancelled_before_the_next_message() {
    for is_stopped in [true, false] {
        let (stage, remote) = (Stage::new(), Remote::start().await);
        let mut interrupt = about("c1");
        if !is_stopped {
            interrupt["expiresAt"] = "2020-01-01T00:00:00Z".into();
        }
        let _running = stage.start(remote.agent().approval_ttl(Duration::from_secs(3600))).await;
        remote
            .push_interrupted(calls("m1", "c1", "refund"), json!([interrupt]))
            .push(Vec::new())
            .push(text("m2", "Hello."));
        let ann = stage.chat.dm("ann");
        ann.say("Refund it").await;
        if is_stopped {
            sees(&ann, "Run refund?").await;
            ann.command("stop", "").await;
        }
        sees(&ann, "🚫 refund").await;
        ann.say("Hi").await;
        sees(&ann, "Hello.").await;
        assert_eq!(remote.inputs()[1]["resume"], json!([{ "interruptId": "int-c1", "status": "cancelled" }]));
    }
}

#[tokio::test]
async fn an_approval_is_not_sent_again_after_its_run_was_cut_off() {
    let (stage, remote) = (Stage::new(), Remote::start().await);
    let _running = stage.start(remote.agent()).await;
    remote.push_interrupted(calls("m1", "c1", "refund"), json!([about("c1")]));
    remote
        .push_response(event_stream(sse([json!({ "type": "RUN_STARTED" })]).into()))
        .push(text("m2", "Let me check."));
    let ann = stage.chat.dm("ann");
    ann.say("Refund it").await;
    ann.click("Approve").await;
    sees(&ann, "some of the work may have been done").await;
    ann.say("Well?").await;
    sees(&ann, "Let me check.").await;

    let inputs = remote.inputs();
    let statuses: Vec<_> = inputs.iter().map(|input| input["resume"][0]["status"].as_str()).collect();
    assert_eq!(statuses, [None, Some("resolved"), Some("cancelled"), None]);
    assert!(lines(&inputs[3])[2].starts_with("tool: Outcome unknown"));
}
