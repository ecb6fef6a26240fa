//! Fills a store. Real turns would take minutes, so one real conversation is exported, and imported many times over.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::options::{binary, store_url};
use crate::setup::Setup;
use crate::stage::{Around, Stage};

/// Each is a question and an answer.
const TURNS: usize = 10;
/// A pair of these stands for what differs between copies: around nothing for the copy's number, or around a rank.
const GAP: &str = "@@";

/// What a copy adds to the end of the original's names.
pub fn suffix(copy: usize) -> String {
    format!("{copy:07}")
}

/// The original is the first conversation on the store that `setup` names, and the copies go into the run's store.
/// Gives what is needed to serve from that, and how long the import took.
pub async fn fill(setup: Setup, messages: usize) -> (Around, Duration) {
    let stage = Stage::start(setup).await;
    for _ in 0..TURNS {
        stage.turn(Some(0)).await;
        // Or the next message could join this run.
        stage.server.usage.settle().await;
    }
    let mut around = stage.stop().await;
    *around.model.log() = Default::default();
    let export = state(&around, &["export"]);
    let lines: Vec<Value> = export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let remembered = lines.iter().filter(|line| line["entry"]["log"] == "memory").count();
    assert_eq!(remembered, 2 * TURNS, "the messages of the conversation that is copied");

    let mut file = BufWriter::new(File::create(around.folder.path().join("copies")).unwrap());
    write_copies(&mut file, &lines, messages / remembered).unwrap();
    // The disk is not to be busy with it later.
    file.into_inner().unwrap().sync_all().unwrap();
    around.setup.store = store_url();
    let began = Instant::now();
    state(&around, &["import", "copies"]);
    (around, began.elapsed())
}

/// The copies follow one another in time, and the last ends before the original began.
fn write_copies(file: &mut impl Write, export: &[Value], copies: usize) -> std::io::Result<()> {
    let ranks = || export.iter().filter_map(|line| line["trace"]["rank"].as_u64());
    let span = ranks().max().unwrap_or(0) - ranks().min().unwrap_or(0) + 1;
    let items: Vec<_> = export.iter().filter_map(template).collect();
    let joined = items.concat();
    let pieces: Vec<_> = joined.split(GAP).collect();
    writeln!(file, "{}", export[0])?;
    for copy in 0..copies {
        for pair in pieces.chunks(2) {
            let gap = pair.get(1).map(|gap| match gap.parse::<u64>() {
                Ok(rank) => (rank - (copies - copy) as u64 * span).to_string(),
                Err(_) => suffix(copy),
            });
            write!(file, "{}{}", pair[0], gap.unwrap_or_default())?;
        }
    }
    writeln!(file, "{}", json!({ "end": { "items": items.len() * copies } }))
}

/// A line with its gaps, if it is part of a conversation.
fn template(line: &Value) -> Option<String> {
    let (kind, item) = line.as_object()?.iter().next()?;
    let mut item = item.get("key").map(|_| item.clone())?;
    for name in ["/key", "/key/thread", "/person", "/message"] {
        if let Some(Value::String(text)) = item.pointer_mut(name) {
            text.extend([GAP, GAP]);
        }
    }
    let mut line = format!("{}\n", json!({ kind: item }));
    for (name, rank) in ["rank", "active"].into_iter().filter_map(|name| Some((name, item[name].as_u64()?))) {
        line = line.replace(&format!("\"{name}\":{rank}"), &format!("\"{name}\":{GAP}{rank}{GAP}"));
    }
    Some(line)
}

fn state(around: &Around, arguments: &[&str]) -> String {
    let mut command = binary(&["state"]);
    let output = command.args(arguments).args(["--url", &around.setup.store]).current_dir(&around.folder).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
