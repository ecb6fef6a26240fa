//! The measures, by name.

mod adapters;
mod admin;
mod console;
mod cpu;
mod database;
mod installs;
mod markdown;
mod memory;
mod targets;

use crate::model::Script;
use crate::options::options;
use crate::platform::Platform;
use crate::report::Findings;
use crate::server::Side;
use crate::setup::Setup;

/// Those that every side runs.
pub const TARGETS: [&str; 8] = ["streamed", "telegram", "tool", "paced", "chatter", "delay", "start", "open"];
/// Those of Channels alone.
pub const OTHERS: [&str; 17] = [
    "adapters",
    "providers",
    "library",
    "console",
    "thread",
    "long",
    "agents",
    "tools",
    "markdown",
    "attachment",
    "approvals",
    "burst",
    "streams",
    "installs",
    "flood",
    "database",
    "admin",
];

pub async fn target(name: &str, side: Side) -> Findings {
    let slack = Setup::new(side, Platform::Slack, Script::USUAL);
    match name {
        "streamed" => targets::cpu(&targets::INSTANT, slack).await,
        "telegram" => targets::cpu(&targets::TELEGRAM, Setup { platform: Platform::Telegram, ..slack }).await,
        "tool" => targets::cpu(&targets::TOOL, Setup { script: Script::TOOL_CALL, ..slack }).await,
        "paced" => targets::paced(slack).await,
        "chatter" => targets::ignored(slack).await,
        "delay" => targets::delay(slack).await,
        "start" => targets::start(Setup { script: Script::SHORT, ..slack }).await,
        "open" => targets::open(slack).await,
        _ => unreachable!("{name} is not in TARGETS"),
    }
}

/// Each prints its own table.
pub async fn other(name: &str) {
    match name {
        "adapters" => adapters::adapters().await,
        "providers" => cpu::providers().await,
        "library" => cpu::library().await,
        "console" => console::console().await,
        "thread" => cpu::thread().await,
        "long" => cpu::long().await,
        "agents" => cpu::agents().await,
        "tools" => cpu::tools().await,
        "markdown" => markdown::markdown(),
        "attachment" => memory::attachment().await,
        "approvals" => memory::approvals().await,
        "burst" => memory::burst().await,
        "installs" => installs::idle().await,
        "flood" => installs::flood().await,
        "streams" => memory::streams().await,
        "admin" if options().wants("database") => {}
        "database" | "admin" => database::large_store().await,
        _ => unreachable!("{name} is not in OTHERS"),
    }
}
