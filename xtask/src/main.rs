//! The project's chores: `cargo xtask check` and `cargo xtask docs [--check]`.

mod abilities;
mod bench;
mod docs;
mod invariants;
mod layout;
mod new_adapter;
mod release_check;
mod stores;
mod synapse;
mod trials;

use std::path::Path;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: cargo xtask check           verify the invariants of the crates
       cargo xtask with-stores -- COMMAND…  run a command with Redis and PostgreSQL started on loopback
       cargo xtask with-synapse -- COMMAND…  run a command with a Matrix homeserver started on loopback
       cargo xtask simulate [SEEDS]  run the seeded simulation: a count (10000) or FROM..TO
       cargo xtask chaos [--store redis|postgres] [--binary PATH] [--threads N]  kill and freeze three instances
       cargo xtask bench [--peers] [--chart FILE] [--store redis|postgres] [--seed N] [--binary PATH] [--quick] [MEASURE…]  measure CPU, delay and memory
       cargo xtask layout  reorder the release binary's code by what the benchmark runs (needs valgrind)
       cargo xtask new-adapter NAME [--title TITLE] [--out DIR [--path CHECKOUT | --git URL]]  scaffold an adapter
       cargo xtask check-scaffold  scaffold an adapter in a temporary copy, and test it
       cargo xtask release-check [STEP…]  the slow checks, on HEAD: lint, archives, git, scaffold, features
       cargo xtask docs [--check]  write docs/settings.md and docs/abilities.md, or verify that they are current";

fn main() -> ExitCode {
    let here = std::env::current_dir().unwrap_or_default();
    let Some(root) = here.ancestors().find(|folder| folder.join("xtask/Cargo.toml").is_file()).map(Path::to_owned)
    else {
        eprintln!("run this in a checkout of Channels");
        return ExitCode::FAILURE;
    };
    let args: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["check"] => invariants::check(&root),
        ["docs"] => docs::write(&root).and_then(|()| abilities::write(&root)),
        ["docs", "--check"] => docs::check(&root).and_then(|()| abilities::check(&root)),
        ["new-adapter", ref args @ ..] => new_adapter::run(&root, args),
        ["check-scaffold"] => new_adapter::check(&root),
        ["release-check", ref steps @ ..] => release_check::run(&root, steps),
        ["with-stores", "--", program, ref arguments @ ..] => stores::with_stores(command(program).args(arguments)),
        ["with-synapse", "--", program, ref arguments @ ..] => synapse::with_synapse(command(program).args(arguments)),
        ["layout"] => layout::write(&root),
        ["simulate"] => trials::simulate(&root, "10000"),
        ["simulate", seeds] => trials::simulate(&root, seeds),
        ["chaos", ref args @ ..] => trials::chaos(&root, args),
        ["bench", ref args @ ..] => bench::bench(&root, args),
        _ => Err(USAGE.into()),
    };
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Cargo, without what `cargo run` tells this program about its own package. Some build scripts watch those variables,
/// so passing them on would rebuild half of the dependencies, now and at the next plain build.
fn cargo_command() -> std::process::Command {
    command(env!("CARGO"))
}

/// A command that may run cargo in its turn.
fn command(program: &str) -> std::process::Command {
    let mut cargo = std::process::Command::new(program);
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            cargo.env_remove(name);
        }
    }
    cargo
}
