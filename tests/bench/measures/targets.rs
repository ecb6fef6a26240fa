//! The measures that Channels, the floor and the peers all run, on the same work.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use crate::load::{AT_ONCE, Load, median_ms, per_turn};
use crate::model::{Pace, Script};
use crate::options::{scaled, seconds};
use crate::report::{Findings, Row};
use crate::setup::Setup;
use crate::stage::Stage;

pub const INSTANT: Row = Row::cpu("CPU per turn: Slack, 200 deltas at once", 50);
pub const TELEGRAM: Row = Row::cpu("CPU per turn: Telegram, 1 kB of Markdown", 60);
pub const TOOL: Row = Row::cpu("CPU per turn: Slack, one tool call", 30);
const PACED: Row = Row::cpu("CPU per turn: Slack, 200 deltas over 2 s", 20);
const IGNORED: Row = Row::cpu("CPU per ignored message", 15);
const FIRST_TEXT: Row = Row { label: "Added time to first text, paced model", unit: "ms", goal: Some(20) };
const INSTANT_TEXT: Row = Row { label: "Added time to first text, instant model", unit: "ms", goal: None };
const ACKNOWLEDGEMENT: Row = Row { label: "Webhook acknowledgement", unit: "ms", goal: Some(2) };
const ROUND_TRIP: Row = Row { label: "Round trip of `/healthz`", unit: "ms", goal: None };
const COLD_START: Row = Row { label: "Cold start to first answer", unit: "ms", goal: Some(50) };
const IDLE: Row = Row { label: "Idle memory", unit: "MiB", goal: Some(15) };
const OPEN: Row = Row { label: "Peak memory with 1,000 open streams", unit: "MiB", goal: Some(15) };

const MIB_PER_MB: f64 = 1e6 / (1 << 20) as f64;
const REAL_PACE: Pace = Pace { deltas: 1, every: Duration::from_millis(10) };

/// Long enough for a peer's compiler to have optimised a turn.
fn warm_up() -> Load {
    Load::of(1000)
}

pub async fn cpu(row: &'static Row, setup: Setup) -> Findings {
    Findings::of_cost(row, per_turn(setup, warm_up(), Load::of(2000)).await)
}

pub async fn paced(setup: Setup) -> Findings {
    let stage = Stage::start(setup).await;
    let asked = stage.turns(warm_up()).await;
    stage.model.set_pace(Some(REAL_PACE));
    let cost = stage.checked_cost(asked, Load { at_once: scaled(100), ..Load::of(300) }).await;
    let mut findings = Findings::of_cost(&PACED, cost);
    let log = stage.model.log();
    // Deltas that come together cost the server less.
    let merged = log.merged * 100 / log.paced;
    findings.warning = (merged >= 5).then(|| format!("the model was late with {merged}% of its paced deltas"));
    findings
}

pub async fn ignored(setup: Setup) -> Findings {
    let stage = Stage::start(setup).await;
    let chatter = async || drop(stage.deliver(0, &stage.fakes.chatter(stage.next_id())).await);
    Load::of(3000).run(&chatter).await;
    let (_, cost) = stage.cost(Load::of(5000).run(&chatter)).await;
    stage.check(&[]).await;
    assert_eq!(stage.fakes.slack.bot_texts(), [""; 0], "replies to messages that were not for the bot");
    Findings::of_cost(&IGNORED, cost)
}

/// The model's first delta comes at once at either pace, so the whole wait is added by the server.
pub async fn delay(setup: Setup) -> Findings {
    const GAP: Duration = Duration::from_millis(250);
    let stage = Stage::start(setup).await;
    let mut asked = stage.turns(warm_up()).await;
    let (mut figures, mut acknowledgements) = (Vec::new(), Vec::new());
    for (row, pace, turns) in [(&FIRST_TEXT, Some(REAL_PACE), 25), (&INSTANT_TEXT, None, 15)] {
        stage.server.usage.settle().await;
        stage.model.set_pace(pace);
        // On a schedule, however long the earlier ones take.
        let turn = async |number| {
            sleep(GAP * number).await;
            stage.turn(None).await
        };
        let mut waits = Vec::new();
        for one in join_all((0..scaled(turns) as u32).map(turn)).await {
            waits.push(stage.watch.first_word(one.id).await - one.exchange.sent);
            acknowledgements.push(one.exchange.response.at - one.exchange.sent);
            asked.push(one);
        }
        figures.push((row, median_ms(waits)));
    }
    stage.check(&asked).await;
    // It asks next to nothing of the server, so it bounds what the harness adds to an acknowledgement.
    let mut round_trips = Vec::new();
    for _ in 0..15 {
        sleep(GAP / 10).await;
        let exchange = stage.server.request("GET", "/healthz", &Default::default()).await;
        round_trips.push(exchange.response.at - exchange.sent);
    }
    figures.extend([(&ACKNOWLEDGEMENT, median_ms(acknowledgements)), (&ROUND_TRIP, median_ms(round_trips))]);
    Findings::of(figures)
}

pub async fn start(setup: Setup) -> Findings {
    let (stage, asked, ms) = Stage::start(setup).await.cold_starts(scaled(5)).await;
    // A peer's collector gives memory back only after a while.
    sleep(seconds(10)).await;
    stage.check(&asked).await;
    Findings::of(vec![(&COLD_START, ms), (&IDLE, stage.server.usage.resident() * MIB_PER_MB)])
}

/// Every reply is held half written, and then all finish together.
pub async fn open(setup: Setup) -> Findings {
    let stage = Stage::start(Setup { script: Script { hold_at: Some(50), ..setup.script }, ..setup }).await;
    let asked = stage.open_streams(scaled(1000), AT_ONCE).await;
    stage.server.usage.settle().await;
    stage.model.release(asked.len());
    for one in &asked {
        stage.answered(one).await;
    }
    stage.check(&asked).await;
    Findings::of(vec![(&OPEN, stage.server.usage.peak() * MIB_PER_MB)])
}
