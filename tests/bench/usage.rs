//! A process's CPU time and resident memory, from `/proc`.

use std::collections::HashMap;
use std::fs::read_to_string;
use std::time::Duration;

const TICK_MS: f64 = 10.0;

/// The value of a `name: value` line in a file under `/proc`.
pub fn field(file: &str, name: &str) -> Option<String> {
    let text = read_to_string(format!("/proc/{file}")).unwrap();
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.split_once(':')?.1.trim().to_owned()))
}

pub fn megabytes(file: &str, name: &str) -> f64 {
    field(file, name).unwrap().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// A process id.
#[derive(Clone, Copy)]
pub struct Usage(pub u32);

/// The CPU time that a process had used at some moment.
pub struct Cpu {
    thread_ns: HashMap<std::ffi::OsString, f64>,
    ticks: f64,
}

impl Usage {
    pub fn is_alive(self) -> bool {
        field(&format!("{}/status", self.0), "State").is_some_and(|state| !state.starts_with('Z'))
    }

    pub fn cpu(self) -> Cpu {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.0)).unwrap().flatten();
        let thread_ns = threads.filter_map(|thread| {
            let counters = read_to_string(thread.path().join("schedstat")).ok()?;
            Some((thread.file_name(), counters.split(' ').next()?.parse().ok()?))
        });
        let stat = read_to_string(format!("/proc/{}/stat", self.0)).unwrap();
        let ticks = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(4);
        Cpu { thread_ns: thread_ns.collect(), ticks: ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum() }
    }

    /// User and system time. The scheduler's counters are exact but vanish with their thread, so the coarse ticks
    /// take over when they show that time is missing.
    pub fn ms_since(self, before: &Cpu) -> f64 {
        let after = self.cpu();
        let used = after.thread_ns.iter().map(|(id, ns)| (ns - before.thread_ns.get(id).unwrap_or(&0.0)).max(0.0));
        let (exact, coarse) = (used.sum::<f64>() / 1e6, (after.ticks - before.ticks) * TICK_MS);
        if coarse > exact + 2.0 * TICK_MS { coarse } else { exact }
    }

    /// Waits for the work that follows a reply, for five seconds at most.
    pub async fn settle(self) {
        for _ in 0..100 {
            let before = self.cpu();
            tokio::time::sleep(Duration::from_millis(50)).await;
            if self.ms_since(&before) < 1.0 {
                break;
            }
        }
    }

    /// Resident memory in MB.
    pub fn resident(self) -> f64 {
        megabytes(&format!("{}/status", self.0), "VmRSS")
    }

    /// Resident memory in MB, once the process is quiet and its allocator has had time to give pages back.
    pub async fn at_rest(self) -> f64 {
        self.settle().await;
        tokio::time::sleep(Duration::from_secs(2)).await;
        self.resident()
    }

    /// The most resident memory in MB since the start or [`Usage::reset_peak`].
    pub fn peak(self) -> f64 {
        megabytes(&format!("{}/status", self.0), "VmHWM")
    }

    pub fn reset_peak(self) {
        std::fs::write(format!("/proc/{}/clear_refs", self.0), "5").unwrap();
    }
}
