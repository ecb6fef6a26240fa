//! What `cargo xtask bench` runs: the binary in `CHANNELS_BIN` and the programs in `CHANNELS_BENCH_PROGRAMS`, against
//! fakes on loopback, on the store in `CHANNELS_STATE_URL` or else on SQLite. It reads `/proc`, so it needs Linux.
//!
//! A reply that is lost, cut or repeated fails the run. A missed goal does not: it shows in the table.

#![allow(clippy::unwrap_used)]

#[path = "../fakes.rs"]
mod fakes;
mod fill;
mod http;
mod load;
mod mcp;
mod measures;
mod model;
mod options;
mod peers;
mod platform;
mod protocol;
mod reply;
mod report;
mod server;
mod setup;
mod stage;
mod usage;
mod watch;
mod web;

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::time::Instant;

use futures_util::FutureExt;

use measures::{OTHERS, TARGETS};
use options::options;
use report::Comparison;
use server::Side;

#[tokio::main]
async fn main() -> ExitCode {
    let mut sides = vec![Side::Binary, Side::Floor];
    if options().has_peers {
        if let Err(error) = peers::install() {
            eprintln!("cannot install the peers: {error}");
            return ExitCode::FAILURE;
        }
        sides.extend([Side::Mastra, Side::ChatSdk]);
    }
    // The servers inherit it.
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let machine = report::machine();
    report::begin(&machine);

    let (mut comparison, mut failed) = (Comparison::new(sides.clone()), Vec::new());
    for name in TARGETS.into_iter().filter(|name| options().wants(name)) {
        for &side in &sides {
            let label = format!("{name} on {}", side.name());
            if let Some(findings) = attempt(label, measures::target(name, side), &mut failed).await {
                comparison.add(side, findings);
            }
        }
    }
    comparison.print();
    if let Some(file) = &options().chart
        && let Err(error) = std::fs::write(file, report::chart(&comparison, &machine))
    {
        failed.push(format!("writing {} ({error})", file.display()));
    }
    for name in OTHERS.into_iter().filter(|name| options().wants(name)) {
        attempt(name.to_owned(), measures::other(name), &mut failed).await;
    }
    if failed.is_empty() {
        return ExitCode::SUCCESS;
    }
    println!("\n**Failed:** {}.", failed.join(", "));
    ExitCode::FAILURE
}

/// A measure that fails has said why, and does not cost the figures of the others.
async fn attempt<T>(name: String, measure: impl Future<Output = T>, failed: &mut Vec<String>) -> Option<T> {
    let began = Instant::now();
    let outcome = AssertUnwindSafe(Box::pin(measure)).catch_unwind().await.ok();
    eprintln!("{name} {} {:.1?}", if outcome.is_some() { "took" } else { "failed after" }, began.elapsed());
    failed.extend(outcome.is_none().then_some(name));
    outcome
}
