//! What Discord's refusals mean. Discord's own words are left out, since they can quote a message.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Failed, Reason};
use channels_adapter_kit::http::retry_after;
use channels_core::adapter::{Failure, RateScope};
use channels_core::http::Method;
use serenity::http::Route;

pub(crate) const UNKNOWN_MESSAGE: &str = "10008";
pub(crate) const UNKNOWN_WEBHOOK: &str = "10015";
pub(crate) const REPLY_NEEDS_HISTORY: &str = "160002";
pub(crate) const THREAD_EXISTS: &str = "160004";
pub(crate) const BAD_TOKEN: &str =
    "DISCORD_BOT_TOKEN is wrong or has been reset: get a new one on the app's Bot page in the Developer Portal";

/// Names the permissions that a refused call takes.
pub(crate) fn with_permissions(mut failed: Failed, method: &Method, route: Route<'_>) -> Failed {
    if matches!(&*failed.code, "50001" | "50013") {
        failed.error.detail.extend([": the bot needs ", needs(method, route)]);
    }
    failed
}

/// The permissions that a call takes, as Discord's settings name them. A refusal does not say which is missing.
fn needs(method: &Method, route: Route<'_>) -> &'static str {
    match route {
        Route::ChannelMessages { .. } | Route::ChannelMessage { .. } if method == Method::GET => {
            "View Channel and Read Message History"
        }
        Route::ChannelMessages { .. } | Route::ChannelTyping { .. } => {
            "View Channel and Send Messages (in a thread, Send Messages in Threads; for a file, Attach Files; \
             for an image, Embed Links)"
        }
        Route::ChannelMessageThreads { .. } => "Create Public Threads and Read Message History",
        Route::ChannelMessageReactionMe { .. } => "Add Reactions and Read Message History",
        Route::Commands { .. } => "the scope applications.commands",
        Route::Channel { .. } | Route::ChannelMessage { .. } => "View Channel",
        _ => "the permission that Discord's reference gives for this call",
    }
}

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    let body = (!answer.status.is_success()).then(|| answer.value())?;
    let code = body["code"].as_u64().unwrap_or(0);
    let limited = |otherwise| {
        let wait = body["retry_after"].as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        // A 429 that is not JSON comes from Cloudflare, and bans the whole address.
        let is_global = body["global"] == true || !body.is_object();
        let scope = if is_global { RateScope::Install } else { RateScope::Room };
        Failure::RateLimited {
            wait: wait.or(retry_after(&answer.headers)).unwrap_or(Duration::from_secs(otherwise)),
            scope,
        }
    };
    let (failure, why) = match (answer.status.as_u16(), code) {
        (429, _) => (limited(1), "too many requests"),
        (_, 20016) => (limited(10), "the channel is in slow mode"),
        (_, 20022 | 20028 | 20029 | 30046 | 40003) => (limited(10), "too many writes"),
        (_, 130_000) | (408, _) => (Failure::Transient, "it is overloaded"),
        (_, 10003) => (Failure::Rejected, "the channel is gone"),
        (_, 10008) => (Failure::MessageGone, "the message is gone"),
        (_, 50005) => (Failure::MessageGone, "the message is someone else's"),
        (_, 50083) => (Failure::MessageGone, "the thread is archived"),
        (_, 10014) => (Failure::Rejected, "it does not know this emoji"),
        (_, 10015 | 10062 | 50027) => (Failure::Rejected, "the interaction has expired"),
        (_, 40060) => (Failure::Rejected, "the interaction has been answered already"),
        (_, 40005 | 50045) | (413, _) => (Failure::TooLong, "it is too large"),
        (_, 50035) if body["errors"].to_string().contains("MAX_LENGTH") => (Failure::TooLong, "it is too long"),
        (_, 50035) => (Failure::BadFormatting, "the request's body is not valid"),
        (_, 50006) => (Failure::BadFormatting, "the message is empty"),
        (_, 50001 | 50013) => (Failure::Credentials, "a permission is missing"),
        (_, 160_002) => (Failure::Credentials, "the bot needs Read Message History"),
        (_, 50007 | 50278) => (Failure::Rejected, "this person takes no direct messages from the bot"),
        (_, 40058 | 50008 | 50024) => (Failure::Rejected, "this kind of channel does not allow it"),
        (_, 160_005) => (Failure::Rejected, "the thread is locked"),
        (_, 160_006 | 160_007) => (Failure::Rejected, "the server has too many active threads"),
        (_, 200_000 | 200_001 | 240_000) => (Failure::Rejected, "the server's moderation blocked it"),
        (401, _) => (Failure::Credentials, "get a new token on the app's Bot page in the Developer Portal"),
        (404, 0) => (Failure::Rejected, "no such route: api_url must end in /api/v10"),
        // A proxy can fail after the message has gone out.
        (500.., _) => (Failure::Unknown, "it failed"),
        _ => (Failure::Rejected, "it refused the call"),
    };
    Some(Reason::code(code).means(failure).says(why))
}
