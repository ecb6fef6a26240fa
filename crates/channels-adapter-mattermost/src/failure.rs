//! What Mattermost's refusals mean, where their status does not say.

use std::time::Duration;

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Failure, RateScope};

pub(crate) const FORBIDDEN: &str = "api.context.permissions.app_error";

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    if answer.status.is_success() {
        return None;
    }
    let body = answer.value();
    let reason = Reason::code(body.string("id")).says(body.string("message"));
    Some(match (answer.status.as_u16(), body.string("id")) {
        // The limit is on an address or an account, whatever the channel.
        (429, _) => reason.means(answer.rate_limit(RateScope::Install, Duration::from_secs(1))),
        // Newer servers, and older.
        (_, "model.post.is_valid.message_length.app_error" | "model.post.is_valid.msg.app_error")
        | (_, "model.post.is_valid.props.app_error") => reason.means(Failure::TooLong),
        (_, "api.post.update_post.permissions_time_limit.app_error") => reason.means(Failure::MessageGone),
        (_, "api.post.create_post.root_id.app_error") => reason.says("the thread's first post has been deleted"),
        (_, FORBIDDEN) => {
            reason.means(Failure::Rejected).says("the bot is not in the channel, or lacks a permission there")
        }
        // It is how a feature that is turned off answers.
        (501, _) => reason.means(Failure::Rejected),
        _ => reason,
    })
}
