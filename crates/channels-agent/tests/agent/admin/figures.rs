use std::time::Duration;

use channels_agent::adapter::{Call, Failure};
use channels_agent::agent::ModelErrorKind;
use channels_testkit::{Fault, MemoryAdapter, Step};
use tracing_subscriber::fmt::format::FmtSpan;

use super::*;

async fn series(server: &Runtime, period: Period) -> Series {
    server.admin().series(SeriesQuery { period, ..SeriesQuery::default() }).await.unwrap()
}

fn after(seconds: u64) -> Step {
    Step::new().pause(Duration::from_secs(seconds)).then_text("ok").usage(10, 1)
}

#[tokio::test(start_paused = true)]
async fn charts_add_up_across_instances_restarts_and_outages_and_cost_nothing_while_idle() {
    let world = world_on(MemoryAdapter::bare().build());
    let (first, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    world.model.push(after(1)).push(after(3)).push(Step::fail(ModelErrorKind::Rejected));
    tell(&dm, "one").await;
    assert_eq!(series(&first, Period::Hour).await.total.turns, 1);
    let second = world.start(world.agent()).await;
    tell(&dm, "two").await;
    world.state.set_full(true);
    pass(130.0).await;
    world.state.set_full(false);
    tell(&dm, "three").await;
    first.shutdown().await;
    second.shutdown().await;

    let (third, writes) = (world.start(world.agent()).await, world.state.writes());
    for (period, points) in [(Period::Hour, 60), (Period::Day, 24), (Period::Week, 168)] {
        let Series { points: all, total, .. } = series(&third, period).await;
        assert_eq!((all.len(), all.iter().map(|point| point.turns).sum::<u64>()), (points, 3));
        assert_eq!((total.turns, total.errors, total.tokens.input, total.tokens.output), (3, 1, 20, 2));
        let Delay { mean_ms, max_ms } = total.first_text.unwrap();
        assert_eq!((mean_ms / 100, max_ms / 100), (20, 30));
    }
    pass(7200.0).await;
    let turns = [series(&third, Period::Hour).await.total.turns, series(&third, Period::Day).await.total.turns];
    assert_eq!((turns, world.state.writes()), ([0, 3], writes));
}

#[tokio::test(start_paused = true)]
async fn metrics_count_what_happened_and_spans_hold_no_text() {
    let (world, diary) = (world_on(MemoryAdapter::bare().build()), Diary::default());
    // With only one subscriber alive, another test's thread could switch a span off for good.
    let _lines = diary.log();
    let spans = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_span_events(FmtSpan::CLOSE);
    let own = diary.clone();
    let _spans = tracing::subscriber::set_default(spans.with_ansi(false).with_writer(move || own.clone()).finish());
    let (server, dm) = (world.start(world.agent().tool(Diary::default().tool("read"))).await, world.chat.dm("ann"));
    world
        .model
        .push(call("read", "secret").usage(7, 0))
        .push(Step::fail(ModelErrorKind::Unavailable))
        .push("secret")
        .push(Step::hang());
    world.chat.inject(Call::Post, Fault::fail(Failure::Transient));
    tell(&dm, "secret").await;
    tell(&dm, "secret").await;
    world.chat.room("lobby", "bo").say("secret").await;

    let metrics = server.admin().metrics().replace("agent=\"support\",channel=\"memory\"", "…");
    for line in [
        r#"channels_events_total{…,outcome="answered"} 1"#,
        r#"channels_events_total{…,outcome="not_addressed"} 1"#,
        r#"channels_turns_total{…} 1"#,
        r#"channels_first_text_seconds_bucket{…,le="2.5"} 1"#,
        r#"channels_turn_seconds_count{…} 1"#,
        r#"channels_model_calls_total{…,result="ok"} 2"#,
        r#"channels_model_calls_total{…,result="error"} 1"#,
        r#"channels_tokens_total{…,kind="input"} 7"#,
        r#"channels_tool_calls_total{…,result="ok"} 1"#,
        r#"channels_sends_total{…,result="error"} 1"#,
        r#"channels_retries_total{…,of="model"} 1"#,
        r#"channels_retries_total{…,of="send"} 1"#,
        r#"channels_running_turns{…} 1"#,
        r#"channels_connection{…,state="up"} 1"#,
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line} is not in\n{metrics}");
    }
    let channel = &server.admin().agents()[0].channels[0];
    assert_eq!((channel.health, channel.running), (Health::Up, 1));
    for span in ["turn{", "}:model{input_tokens=7", "}:tool{tool=\"read\"}", "send{"] {
        assert!(diary.count(span) > 0, "{span} is not in {:#?}", diary.lines());
    }
    assert_eq!(diary.count("secret"), 0);
}
