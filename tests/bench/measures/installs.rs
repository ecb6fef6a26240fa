//! The measures of installs that are added at run time.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::load::AT_ONCE;
use crate::model::{Pace, Script};
use crate::options::scaled;
use crate::platform::{Platform, with_token};
use crate::report::{Table, count, goal, mb, ms, times};
use crate::setup::Setup;
use crate::stage::{Asked, Stage};

const ADMIN_TOKEN: &str = "k3V9xQm7Lr2Zp8Tw5Hn4Bd6Yc1Fg0JsU";
const OFFER: &str = r#"
installs.adapters.slack = { accept = ["bot_token", "signing_secret"], api_url = "${SLACK_API_URL}", pacing = false }
installs.adapters.telegram = { accept = ["bot_token", "secret_token"], api_url = "${TELEGRAM_API_BASE_URL}", pacing = false }
"#;

async fn start(platform: Platform) -> Stage {
    let top = format!("[server]\nencryption_key = \"{}\"\n[admin]\ntoken = \"{ADMIN_TOKEN}\"", "5a".repeat(32));
    Stage::start(Setup { top, agent: OFFER, ..Setup::binary(platform, Script::SHORT) }).await
}

async fn add(stage: &Stage, id: &str) {
    let variables = stage.fakes.variables();
    let variable = |name| &variables.iter().find(|(own, _)| *own == name).unwrap().1;
    let settings = match stage.setup.platform {
        Platform::Slack => {
            json!({ "bot_token": variable("SLACK_BOT_TOKEN"), "signing_secret": variable("SLACK_SIGNING_SECRET") })
        }
        _ => {
            json!({ "bot_token": variable("TELEGRAM_BOT_TOKEN"), "secret_token": variable("TELEGRAM_WEBHOOK_SECRET_TOKEN") })
        }
    };
    let instructions = format!("You answer for {id}. ").repeat(20);
    let install =
        json!({ "adapter": stage.setup.platform.channel(), "settings": settings, "instructions": instructions });
    let path = format!("/api/admin/installs/{id}?agent={}", stage.setup.agent_id(0));
    let exchange = stage.server.request("PUT", &path, &with_token(ADMIN_TOKEN, install.to_string())).await;
    let answer: Value = serde_json::from_str(&exchange.response.body).unwrap();
    assert_eq!(answer["status"], "working", "{answer}");
}

/// Asks an install, in a new conversation.
async fn ask(stage: &Stage, install: &str) -> Asked {
    let id = stage.next_id();
    let (place, delivery) = stage.fakes.ask(stage.setup.platform, id, id);
    let exchange = stage.server.request("POST", &(stage.setup.prefix(0, install) + "/webhook"), &delivery).await;
    Asked { id, place, exchange }
}

async fn turn(stage: &Stage, install: &str) -> Asked {
    let asked = ask(stage, install).await;
    stage.answered(&asked).await;
    asked
}

pub async fn idle() {
    let (total, head) = (scaled(2000), ["Platform", "Installs", "Memory with one", "Added", "Goal"]);
    let mut table = Table::new("installs", "Idle webhook installs", &head);
    for platform in [Platform::Telegram, Platform::Slack] {
        let stage = start(platform).await;
        add(&stage, "first").await;
        let first = turn(&stage, "first").await;
        let before = stage.server.usage.at_rest().await;
        let ids = Vec::from_iter((0..total).map(|number| format!("customer-{number}")));
        stream::iter(&ids).for_each_concurrent(AT_ONCE, |id| add(&stage, id)).await;
        let added = stage.server.usage.at_rest().await - before;
        stage.check(&[first, turn(&stage, &ids[total - 1]).await]).await;
        table.row([format!("{platform:?}"), count(total), mb(before), mb(added), goal("under 40 MB", added < 40.0)]);
    }
}

/// The model's first delta comes at once, so the whole wait is added by the server.
pub async fn flood() {
    const GAP: Duration = Duration::from_millis(80);
    let stage = start(Platform::Slack).await;
    join_all(["quiet", "loud"].map(|id| add(&stage, id))).await;
    let asked = RefCell::new(join_all(["quiet", "loud"].repeat(10).into_iter().map(|id| turn(&stage, id))).await);
    stage.model.set_pace(Some(Pace { deltas: 1, every: Duration::from_millis(50) }));
    // The median and the 99th percentile. The questions come on a schedule, however long the earlier ones take.
    let sample = async || {
        let one = async |number| {
            sleep(GAP * number).await;
            let one = turn(&stage, "quiet").await;
            let wait = stage.watch.first_word(one.id).await - one.exchange.sent;
            asked.borrow_mut().push(one);
            wait
        };
        let mut waits = join_all((0..scaled(400) as u32).map(one)).await;
        waits.sort();
        [50, 99].map(|percent| waits[(waits.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0)
    };
    let alone = sample().await;

    // Each connection sends its next message as soon as the last is acknowledged.
    let (is_over, sent) = (Cell::new(false), Cell::new(0));
    let connection = async |_| {
        while !is_over.get() {
            let one = ask(&stage, "loud").await;
            asked.borrow_mut().push(one);
            sent.set(sent.get() + 1);
        }
    };
    let during = async {
        sleep(Duration::from_secs(2)).await;
        let figures = sample().await;
        is_over.set(true);
        figures
    };
    let (flooded, _) = tokio::join!(during, join_all((0..AT_ONCE).map(connection)));
    stage.model.set_pace(None);
    let asked = asked.take();
    for one in &asked {
        stage.answered(one).await;
    }
    stage.check(&asked).await;

    let head = ["Another install", "Its messages", "First text, median", "p99", "Of p99 alone", "Goal"];
    let (mut table, ratio) = (Table::new("flood", "One install while another floods", &head), flooded[1] / alone[1]);
    table.row(["is idle".to_owned(), count(0), ms(alone[0]), ms(alone[1]), String::new(), String::new()]);
    let goal = goal("under 2×", ratio < 2.0);
    table.row(["floods".to_owned(), count(sent.get()), ms(flooded[0]), ms(flooded[1]), times(ratio), goal]);
}
