//! Rewrites the order of the release binary's code, from a run of the benchmark under callgrind.

mod script;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::Result;
use crate::trials::run;

const SCRIPT: &str = "crates/channels-cli/layout.ld";
/// Start-up, idling and turns. `start` is run in full, since some chores come only after seconds.
const PLAIN: [&[&str]; 2] = [&["start"], &["--quick", "streamed", "telegram", "paced", "chatter"]];
const REST: &[&str] = &["--quick", "tool", "adapters", "providers"];

pub fn write(root: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (binary, map, wrapper) = ["channels", "map", "wrapper"].map(|name| folder.path().join(name)).into();
    // Callgrind does not count the code that the script has moved as the binary's.
    fs::write(root.join(SCRIPT), script::write("", &BTreeSet::new(), &BTreeSet::new()))?;
    let mut build = crate::cargo_command();
    build.current_dir(root).args(["rustc", "--release", "--package", "channels-cli", "--bin", "channels", "--"]);
    build.arg(format!("-Clink-arg=-Wl,-Map={}", map.display())).arg(format!("--emit=link={}", binary.display()));
    run(&mut build)?;

    let callgrind = "valgrind -q --tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no \
                     --compress-strings=no";
    let lines = format!(
        "#!/bin/sh\nd=$(dirname \"$0\")\nexec {callgrind} --callgrind-out-file=\"$d/ran.%p\" \"$d/channels\" \"$@\"\n"
    );
    fs::write(&wrapper, lines)?;
    fs::set_permissions(&wrapper, fs::metadata(&binary)?.permissions())?;

    // All that has run so far. Callgrind writes it down when a server ends by itself.
    let after = |measures: &[&str]| -> Result<BTreeSet<u64>> {
        crate::bench::bench(root, &[&["--graceful", "--binary", &wrapper.to_string_lossy()], measures].concat())?;
        let mut ran = BTreeSet::new();
        for entry in fs::read_dir(folder.path())? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with("ran.") {
                ran.extend(instructions(&fs::read_to_string(entry.path())?, &binary));
            }
        }
        Ok(ran)
    };
    after(PLAIN[0])?;
    let (plain, all) = (after(PLAIN[1])?, after(REST)?);
    Ok(fs::write(root.join(SCRIPT), script::write(&fs::read_to_string(map)?, &plain, &all))?)
}

/// The addresses in one of callgrind's dumps that belong to this binary.
fn instructions(dump: &str, binary: &Path) -> impl Iterator<Item = u64> {
    let objects = dump.split("\nob=").filter_map(|object| object.split_once('\n'));
    let lines = objects.filter(move |(name, _)| Path::new(name) == binary).flat_map(|(_, lines)| lines.lines());
    lines.filter_map(|line| u64::from_str_radix(line.strip_prefix("0x")?.split(' ').next()?, 16).ok())
}
