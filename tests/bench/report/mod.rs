//! The results, as Markdown on standard output and as a chart.

mod chart;
mod comparison;
mod table;

use std::io::Write;
use std::time::Instant;

pub use chart::chart;
pub use comparison::{Comparison, Findings, Row};
pub use table::{Table, count, goal, mb, ms, times};

use crate::load::median_ms;
use crate::options::{options, store};
use crate::usage::{field, megabytes};

pub fn machine() -> String {
    let processor = field("cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.to_owned());
    let cores = std::thread::available_parallelism().unwrap();
    let memory = megabytes("meminfo", "MemTotal") / 1000.0;
    let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    format!("{processor}, {cores} cores, {memory:.0} GB, Linux {}", kernel.trim())
}

pub fn begin(machine: &str) {
    println!("{machine}. A 4 kB sync takes {}. Store: {}. Seed: {}.", ms(sync_ms()), store(), options().seed);
    println!("The figures are the server's alone, against fakes on loopback. A MB is 1,000,000 bytes.");
    if options().has_peers {
        println!("{}", crate::peers::versions());
    }
    if options().is_quick {
        println!("This is a quick run, with a tenth of the work and hardly any warm-up. It only shows that all runs.");
    }
}

/// On the disk that the stores are put on.
fn sync_ms() -> f64 {
    let mut file = tempfile::tempfile().unwrap();
    let sync = |_| {
        let began = Instant::now();
        file.write_all(&[1; 4096]).and_then(|()| file.sync_data()).unwrap();
        began.elapsed()
    };
    median_ms((0..21).map(sync).collect())
}
