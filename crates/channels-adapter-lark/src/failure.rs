//! What Lark's refusals mean. Most come with the status 400, and some with 200.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Reason};
use channels_core::adapter::{Failure, RateScope};
use serde::Deserialize;

/// The message to reply to is recalled, hidden or about to vanish, or its thread is gone.
pub(crate) const NO_TARGET: [&str; 5] = ["230011", "230019", "230050", "230110", "230111"];
/// The group or the message allows no thread.
pub(crate) const NO_THREADS: [&str; 2] = ["230071", "230072"];

#[derive(Deserialize)]
struct Outcome {
    code: i64,
    #[serde(default)]
    msg: Option<String>,
}

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let Outcome { code, msg } = answer.json().ok().filter(|outcome: &Outcome| outcome.code != 0)?;
    // What follows can quote the message.
    let said = msg.as_deref().unwrap_or_default().split("ext=").next().unwrap_or_default().trim_end_matches([',', ' ']);
    let reason = Reason::code(code).says(said);
    let limited = |scope| {
        let seconds = answer.header("x-ogw-ratelimit-reset").and_then(|seconds| seconds.parse::<u64>().ok());
        Failure::RateLimited { wait: Duration::from_secs(seconds.unwrap_or(1).max(1)), scope }
    };
    Some(match code {
        99_991_400 => reason.means(limited(RateScope::Install)),
        230_020 => reason.means(limited(RateScope::Room)),
        99_991_403 => reason.means(Failure::Rejected).says("this month's quota of API calls is used up"),
        // The token has expired, or a scope is missing, which Lark names.
        99_991_661 | 99_991_663 | 99_991_664 | 99_991_671 | 99_991_672 => reason.means(Failure::Credentials),
        230_006 | 11_205 => reason.means(Failure::Credentials).says("add the feature Bot, and publish a version"),
        230_002 => reason.means(Failure::Rejected).says("add the bot to the group"),
        230_013 => reason.means(Failure::Rejected).says("add this person to the app's availability"),
        230_025 | 200_860 | 234_006 => reason.means(Failure::TooLong),
        // Among these is a card with too many tables.
        230_099 | 200_220 | 300_305 | 11_310 => reason.means(Failure::BadFormatting),
        // Recalled, deleted, or past the time for changes.
        230_009 | 230_011 | 230_031 | 230_110 | 231_003 | 200_740 | 200_750 => reason.means(Failure::MessageGone),
        200_510 | 200_850 | 300_309 => reason.means(Failure::StreamEnded),
        // An earlier attempt with this key is still being sent.
        230_049 => reason.means(Failure::Unknown),
        // A card is being pressed, another instance's clock was ahead, or a like reaction is being made.
        200_810 | 300_317 | 231_015 => reason.means(Failure::Transient),
        // The long connection's endpoint is busy, has failed, or has too many connections.
        1 | 1_000_040_343 | 1_000_040_350 => reason.means(Failure::Transient),
        403 | 514 => reason.means(Failure::Credentials),
        _ => reason,
    })
}
