//! What an open console and a scraper add to a turn.

use std::time::Duration;

use super::admin::TOKEN;
use crate::load::Load;
use crate::model::Script;
use crate::platform::{Platform, with_token};
use crate::report::{Table, goal, ms, times};
use crate::setup::Setup;
use crate::stage::Stage;

/// What the overview page and its badges ask for, and a scrape.
const WATCHED: [&str; 6] = [
    "/api/admin/agents",
    "/api/admin/series?period=hour",
    "/api/admin/messages?limit=10",
    "/api/admin/approvals",
    "/api/admin/parked",
    "/metrics",
];
const EVERY: Duration = Duration::from_secs(2);
const BLOCKS: usize = 6;

/// The two servers take turns, so that neither is measured on a busier machine.
pub async fn console() {
    let start = async |lines: String| {
        let top = format!("[admin]\n{lines}");
        let stage = Stage::start(Setup { top, ..Setup::binary(Platform::Telegram, Script::USUAL) }).await;
        let asked = stage.turns(Load::of(500)).await;
        (stage, asked, 0.0)
    };
    let mut sides = [start("enabled = false".to_owned()).await, start(format!("token = \"{TOKEN}\"")).await];
    for side in [0, 1].repeat(BLOCKS) {
        let (stage, asked, total) = &mut sides[side];
        let block = async {
            tokio::select! {
                turns = stage.turns(Load::of(1000)) => turns,
                () = watch(stage), if side == 1 => unreachable!("watching has no end"),
            }
        };
        let (turns, cost) = stage.cost(block).await;
        asked.extend(turns);
        *total += cost.ms_per_turn() / BLOCKS as f64;
    }
    for (stage, asked, _) in &sides {
        stage.check(asked).await;
    }
    let (off, watched) = (sides[0].2, sides[1].2);
    let head = ["Console and metrics route", "CPU per turn", "Ratio", "Goal"];
    let mut table = Table::new("console", "Telegram turns under an operator's eye", &head);
    table.row(["Off".to_owned(), ms(off), String::new(), String::new()]);
    table.row(["Watched".to_owned(), ms(watched), times(watched / off), goal("under 1.05×", watched / off < 1.05)]);
}

async fn watch(stage: &Stage) {
    loop {
        for path in WATCHED {
            stage.server.request("GET", path, &with_token(TOKEN, String::new())).await;
        }
        tokio::time::sleep(EVERY).await;
    }
}
