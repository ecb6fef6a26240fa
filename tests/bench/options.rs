//! The command line, and what the environment names.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use crate::measures::{OTHERS, TARGETS};

/// A quick run does this fraction of the work.
const QUICK: usize = 10;

#[derive(Default)]
pub struct Options {
    pub is_quick: bool,
    pub has_peers: bool,
    /// Servers get SIGTERM instead of SIGKILL, so that a profiler around them can write its file.
    pub is_graceful: bool,
    pub seed: u64,
    pub chart: Option<PathBuf>,
    /// None means all.
    pub measures: Vec<&'static str>,
}

pub fn options() -> &'static Options {
    static OPTIONS: LazyLock<Options> = LazyLock::new(|| {
        parse(std::env::args().skip(1)).unwrap_or_else(|why| {
            eprintln!("{why}");
            std::process::exit(2)
        })
    });
    &OPTIONS
}

fn parse(mut words: impl Iterator<Item = String>) -> Result<Options, String> {
    let mut options = Options::default();
    while let Some(word) = words.next() {
        let mut value = || words.next().ok_or_else(|| format!("{word} needs a value"));
        match word.as_str() {
            "--quick" => options.is_quick = true,
            "--graceful" => options.is_graceful = true,
            "--peers" => options.has_peers = true,
            "--seed" => options.seed = value()?.parse().map_err(|_| "--seed needs a whole number")?,
            "--chart" => options.chart = Some(value()?.into()),
            "targets" => options.measures.extend(TARGETS),
            _ => options.measures.push(TARGETS.into_iter().chain(OTHERS).find(|name| *name == word).ok_or_else(
                || {
                    format!(
                        "{word} is not a measure. They are: targets ({}), {}",
                        TARGETS.join(", "),
                        OTHERS.join(", ")
                    )
                },
            )?),
        }
    }
    if (options.has_peers || options.chart.is_some()) && !TARGETS.iter().any(|name| options.wants(name)) {
        return Err(format!("--peers and --chart need one of these measures: {}", TARGETS.join(", ")));
    }
    if let Some(chart) = &options.chart
        && !std::path::absolute(chart).is_ok_and(|path| !path.is_dir() && path.parent().is_some_and(|up| up.is_dir()))
    {
        return Err(format!("--chart needs a file in a folder that exists, not {}", chart.display()));
    }
    Ok(options)
}

impl Options {
    pub fn wants(&self, measure: &str) -> bool {
        self.measures.is_empty() || self.measures.contains(&measure)
    }

    pub fn wants_only(&self, measures: &[&str]) -> bool {
        !self.measures.is_empty() && self.measures.iter().all(|name| measures.contains(name))
    }
}

/// An amount of work, less in a quick run.
pub fn scaled(count: usize) -> usize {
    if options().is_quick { count.div_ceil(QUICK) } else { count }
}

/// A time, less in a quick run.
pub fn seconds(count: usize) -> Duration {
    Duration::from_millis(scaled(count * 1000) as u64)
}

pub fn store_url() -> String {
    std::env::var("CHANNELS_STATE_URL").unwrap_or_else(|_| "sqlite://channels.db".to_owned())
}

/// The kind of store.
pub fn store() -> String {
    store_url().split(':').next().unwrap_or_default().to_owned()
}

fn named_by(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set; `cargo xtask bench` sets it")).into()
}

/// A command with no variables, so that no real key reaches it.
pub fn bare(path: PathBuf) -> Command {
    let mut command = Command::new(path);
    command.env_clear();
    command
}

pub fn binary(arguments: &[&str]) -> Command {
    let mut command = bare(named_by("CHANNELS_BIN"));
    command.args(arguments);
    command
}

/// One of the release builds of `programs/`.
pub fn program(name: &str) -> Command {
    bare(named_by("CHANNELS_BENCH_PROGRAMS").join(name))
}
