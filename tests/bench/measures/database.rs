//! A store that holds a million messages.
//!
//! Real turns would take minutes to fill it. So one real conversation is exported, and imported many times over.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use serde_json::{Value, json};

use crate::load::Load;
use crate::model::Script;
use crate::options::{binary, options, scaled, store, store_url};
use crate::platform::Platform;
use crate::report::{Table, count, mb, ms};
use crate::setup::Setup;
use crate::stage::{Around, Stage};

/// A question and an answer in each.
const TURNS: usize = 10;
/// Where a copy's number goes.
const COPY: &str = "{copy}";

pub async fn database() {
    if store() != "sqlite" && options().measures != ["database"] {
        return eprintln!("database is left out: it fills an empty store, so on {} run it alone", store());
    }
    let setup = Setup { store: "sqlite://small.db".to_owned(), ..Setup::binary(Platform::Telegram, Script::SHORT) };
    let (messages, head) = (scaled(1_000_000), ["Store", "Import", "Cold start", "CPU per turn", "Peak memory"]);
    let mut table = Table::new("database", "Telegram turns on a large store", &head);
    let mut measure = async |name: String, import: String, stage: Stage| {
        let (stage, mut asked, start) = stage.cold_starts(3).await;
        asked.extend(stage.turns(Load::of(100)).await);
        let cost = stage.checked_cost(asked, Load::of(1000)).await;
        table.row([name, import, ms(start), ms(cost.ms_per_turn()), mb(stage.server.usage.peak())]);
    };
    measure("sqlite, empty".to_owned(), String::new(), Stage::start(setup.clone()).await).await;
    let (around, import) = filled(setup, messages / (2 * TURNS)).await;
    measure(format!("{}, {} messages", store(), count(messages)), import, around.launch().await).await;
}

/// Gives a stage whose store has this many conversations, and how long their import took.
async fn filled(setup: Setup, conversations: usize) -> (Around, String) {
    let stage = Stage::start(setup).await;
    for _ in 0..TURNS {
        stage.turn(Some(0)).await;
        // Or the next message could join this run.
        stage.server.usage.settle().await;
    }
    let mut around = stage.stop().await;
    let export = state(&around, &["export", "--url", &around.setup.store]);
    let lines: Vec<Value> = export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let remembered = lines.iter().filter(|line| line["entry"]["log"] == "memory").count();
    assert_eq!(remembered, 2 * TURNS, "the messages of the conversation that is copied");

    let items: Vec<_> = lines.iter().filter_map(template).collect();
    let joined = items.concat();
    let pieces: Vec<_> = joined.split(COPY).collect();
    let mut file = BufWriter::new(File::create(around.folder.path().join("copies")).unwrap());
    writeln!(file, "{}", lines[0]).unwrap();
    for copy in 0..conversations {
        file.write_all(pieces.join(&format!("{copy:07}")).as_bytes()).unwrap();
    }
    writeln!(file, "{}", json!({ "end": { "items": items.len() * conversations } })).unwrap();
    // The disk is not to be busy with it later.
    file.into_inner().unwrap().sync_all().unwrap();

    around.setup.store = store_url();
    let began = Instant::now();
    state(&around, &["import", "copies", "--url", &around.setup.store]);
    let took = format!("{:.1} s", began.elapsed().as_secs_f64());
    *around.model.log() = Default::default();
    (around, took)
}

/// A line of a conversation, with [`COPY`] in what names it.
fn template(line: &Value) -> Option<String> {
    let mut line = line.clone();
    let names = ["/conversation/key/thread", "/entry/key/thread", "/dedupe/key"];
    let name = names.into_iter().find(|name| line.pointer(name).is_some())?;
    for place in [name, "/entry/person"] {
        if let Some(Value::String(text)) = line.pointer_mut(place) {
            *text += COPY;
        }
    }
    Some(format!("{line}\n"))
}

fn state(around: &Around, arguments: &[&str]) -> String {
    let output = binary(&["state"]).args(arguments).current_dir(&around.folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
