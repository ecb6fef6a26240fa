//! The measures of resident memory.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::load::{AT_ONCE, Load};
use crate::model::{Pace, Script};
use crate::options::scaled;
use crate::platform::{Platform, with_token};
use crate::reply::essence;
use crate::report::{Table, count, goal, mb, times};
use crate::setup::Setup;
use crate::stage::{Asked, Stage};
use crate::web;

pub async fn approvals() {
    let (total, setup) = (scaled(100_000), Setup::binary(Platform::Web, Script::TOOL_CALL));
    let stage = Stage::start(Setup { agent: "approvers = [\"ann\"]", mcp: "require_approval = true", ..setup }).await;
    let request = async || {
        let asked = stage.ask(None).await;
        let stream = &asked.exchange.response.body;
        assert_eq!(stream.matches("tool-approval-request").count(), 1, "{stream}");
        asked
    };
    let fill = |total| Load::exactly(total).run(async || drop(request().await));
    // The warm-up is the same work, so that caches and pools are as full before as after.
    let oldest = request().await;
    fill(total / 20).await;
    let before = stage.server.usage.at_rest().await;
    fill(total).await;
    let after = stage.server.usage.at_rest().await;

    assert_eq!(stage.model.log().tool_runs.len(), 0, "no call runs before it is approved");
    let approval = with_token(web::TOKEN, web::approval(0, &oldest.exchange.response.body));
    let exchange = stage.deliver(0, &approval).await;
    assert_eq!(stage.first_wrong(&[Asked { exchange, ..oldest }]), None);
    assert_eq!(stage.model.log().tool_runs, ["/logs/0"]);

    let head = ["Approvals", "Memory before", "After", "Goal"];
    let goal = goal("under 5 MB more", after - before < 5.0);
    Table::new("approvals", "Approvals that wait, on Web", &head).row([count(total), mb(before), mb(after), goal]);
}

pub async fn attachment() {
    const BYTES: usize = 20_000_000;
    let mut pdf = vec![0; BYTES];
    fastrand::Rng::with_seed(1).fill(&mut pdf);
    pdf[..9].copy_from_slice(b"%PDF-1.7\n");
    let [small, large] = [&pdf[..10_000], &pdf].map(|file| (file, BASE64_STANDARD.encode(file)));
    let head = ["Platform", "Peak memory added", "Of its size", "Goal"];
    let mut table = Table::new("attachment", "A PDF of 20 MB", &head);
    for platform in [Platform::Slack, Platform::Web] {
        let stage = Stage::start(Setup::binary(platform, Script::USUAL)).await;
        let (usage, first) = (stage.server.usage, send_file(&stage, &small).await);
        let before = usage.at_rest().await;
        usage.reset_peak();
        stage.check(&[first, send_file(&stage, &large).await]).await;
        let added = usage.peak() - before;
        let ratio = added * 1e6 / BYTES as f64;
        table.row([format!("{platform:?}"), mb(added), times(ratio), goal("under 3×", ratio < 3.0)]);
    }
}

async fn send_file(stage: &Stage, (file, encoded): &(&[u8], String)) -> Asked {
    let id = stage.next_id();
    let (place, delivery) = if stage.setup.platform == Platform::Slack {
        let file = stage.fakes.slack.add_file("report.pdf", "application/pdf", file.to_vec());
        stage.fakes.mention(id, json!({ "files": [file] }))
    } else {
        (String::new(), with_token(web::TOKEN, web::message(id, id, Some(encoded))))
    };
    let asked = Asked { id, place, exchange: stage.deliver(id, &delivery).await };
    stage.answered(&asked).await;
    let log = stage.model.log();
    let sent = log.last_prompt.split_once(";base64,");
    assert!(sent.is_some_and(|(_, rest)| rest.starts_with(encoded)), "the file did not reach the model whole");
    asked
}

/// The messages go round more chats than may run at once, so some wait behind a run and some for a free slot.
pub async fn burst() {
    const ROUNDS: usize = 20;
    let (total, script) = (scaled(100_000), Script { hold_at: Some(0), takes_notes: true, ..Script::SHORT });
    let chats = total / ROUNDS;
    // Thousands of typing statuses would keep the fake too busy to send the burst.
    let setup = Setup { channel: "typing_status = false", ..Setup::binary(Platform::Telegram, script) };
    let stage = Stage::start(setup).await;
    let title = format!("A burst into {} Telegram chats, with the model stalled", count(chats));
    let mut table = Table::new("burst", &title, &["Messages", "Runs", "Memory", "Peak", "Peak ÷ the first"]);
    let (usage, mut first, mut ids, mut newest) = (stage.server.usage, None, vec![Vec::new(); chats], Vec::new());
    for round in 1..=ROUNDS {
        newest = stream::iter(0..chats).map(|chat| stage.ask(Some(chat))).buffered(AT_ONCE).collect().await;
        ids.iter_mut().zip(&newest).for_each(|(ids, asked): (_, &Asked)| ids.push(asked.id));
        if [1, 2, 5, 10, 15, ROUNDS].contains(&round) {
            usage.settle().await;
            let (runs, peak) = (stage.model.log().calls, usage.peak());
            let growth = times(peak / *first.get_or_insert(peak));
            table.row([count(round * chats), count(runs), mb(usage.resident()), mb(peak), growth]);
        }
    }

    // Messages that waited together get one answer, which is to the newest of them.
    stage.model.release(total);
    for asked in &newest {
        stage.answered(asked).await;
    }
    usage.settle().await;
    let shown = stage.fakes.shown(Platform::Telegram, newest.iter().map(|asked| asked.place.as_str()));
    for (texts, ids) in shown.iter().zip(&ids) {
        let mut answers = ids.iter().map(|&id| stage.model.expected(id));
        for text in texts.iter().map(|text| essence(text)) {
            assert!(answers.any(|answer| answer == text), "cut, repeated or out of order: {text}");
        }
        assert_eq!(answers.next(), None, "the newest message has its answer");
    }
    let (log, replies) = (stage.model.log(), shown.iter().map(Vec::len).sum());
    assert_eq!((log.heard.len(), log.calls), (total, replies), "messages heard, and replies");
    let growth = times(usage.peak() / first.unwrap());
    table.row(["All answered".to_owned(), count(replies), mb(usage.resident()), mb(usage.peak()), growth]);
}

/// Each reply is held half written, with its draft showing. Telegram needs one open file for each on either side,
/// where Web would need two.
pub async fn streams() {
    const WAVE: usize = 200;
    let total = scaled(10_000);
    let (needed, limit) = ((total + 5 * WAVE) as u64, rlimit::Resource::NOFILE.get_soft().unwrap());
    assert!(limit >= needed, "this needs {needed} open files, and `ulimit -Hn` allows {limit}");
    let stage = Stage::start(Setup {
        top: format!("[server]\nmax_concurrent_runs = {total}"),
        channel: "streaming = true\ntyping_status = false",
        ..Setup::binary(Platform::Telegram, Script { hold_at: Some(50), ..Script::USUAL })
    })
    .await;
    // A real stream trickles. In one piece it would inflate the server's read buffer.
    stage.model.set_pace(Some(Pace { deltas: 10, every: Duration::from_millis(50) }));
    let (idle, asked) = (stage.server.usage.peak(), stage.open_streams(total, WAVE).await);
    for one in &asked {
        stage.server.wait("a draft shows", stage.watch.first_word(one.id)).await;
    }
    let held = stage.server.usage.resident();
    // In waves, so that the last sends do not need as many connections again. The gate is one wave ahead, since
    // neighbours may have reached it in another order.
    stage.model.release(WAVE);
    for wave in asked.chunks(WAVE) {
        stage.model.release(WAVE);
        for one in wave {
            stage.answered(one).await;
        }
    }
    stage.check(&asked).await;
    let peak = stage.server.usage.peak();
    let head = ["Streams", "Memory with all open", "Each", "Peak", "Goal"];
    let each = format!("{:.0} kB", (held - idle) * 1000.0 / total as f64);
    let mut table = Table::new("streams", "Open streams on Telegram", &head);
    table.row([count(total), mb(held), each, mb(peak), goal("under 500 MB", peak < 500.0)]);
}
