//! Rewrites the order of the release binary's code, from a run of the benchmark under callgrind.

mod script;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::Result;
use crate::trials::run;

const SCRIPT: &str = "crates/channels-cli/layout.ld";
/// Start-up, idling, and turns on each adapter and each provider's protocol.
const MEASURES: &[&str] = &["start", "streamed", "paced", "tool", "chatter", "adapters", "providers"];

pub fn write(root: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (binary, map, wrapper) = ["channels", "map", "wrapper"].map(|name| folder.path().join(name)).into();
    let mut build = crate::cargo_command();
    build.current_dir(root).args(["rustc", "--release", "--package", "channels-cli", "--bin", "channels", "--"]);
    build.arg(format!("-Clink-arg=-Wl,-Map={}", map.display())).arg(format!("--emit=link={}", binary.display()));
    run(&mut build)?;

    // The benchmark kills its servers, so each writes down what has run as it goes.
    let callgrind = "valgrind -q --tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no \
                     --compress-strings=no --dump-every-bb=1000000";
    let lines = format!(
        "#!/bin/sh\nd=$(dirname \"$0\")\nexec {callgrind} --callgrind-out-file=\"$d/ran.%p\" \"$d/channels\" \"$@\"\n"
    );
    fs::write(&wrapper, lines)?;
    fs::set_permissions(&wrapper, fs::metadata(&binary)?.permissions())?;
    crate::bench::bench(root, &[&["--quick", "--binary", &wrapper.to_string_lossy()], MEASURES].concat())?;

    let mut ran = BTreeSet::new();
    for entry in fs::read_dir(folder.path())? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with("ran.") {
            ran.extend(instructions(&fs::read_to_string(entry.path())?, &binary));
        }
    }
    Ok(fs::write(root.join(SCRIPT), script::write(&fs::read_to_string(map)?, &ran))?)
}

/// The addresses in one of callgrind's dumps that belong to this binary.
fn instructions(dump: &str, binary: &Path) -> impl Iterator<Item = u64> {
    let objects = dump.split("\nob=").filter_map(|object| object.split_once('\n'));
    let lines = objects.filter(move |(name, _)| Path::new(name) == binary).flat_map(|(_, lines)| lines.lines());
    lines.filter_map(|line| u64::from_str_radix(line.strip_prefix("0x")?.split(' ').next()?, 16).ok())
}
