//! What Messenger's own error codes mean.

use channels_adapter_kit::api::{Answer, Reason};
use channels_core::adapter::Failure;
use channels_meta::errors;

fn meaning(code: u64, subcode: u64) -> Option<(Failure, &'static str)> {
    Some(match (code, subcode) {
        (10, 2018278 | 2018065 | 2534022) => (Failure::WindowClosed, "the person has not written in the last 24 hours"),
        // These have the codes of a missing permission, and are about one person.
        (551, _) | (_, 1545041 | 2018108) => {
            (Failure::Rejected, "the person has blocked the Page, or cannot be reached")
        }
        (_, 2018300) => {
            (Failure::Rejected, "another app controls this conversation: see the Page's conversation routing")
        }
        (_, 2018001) => (Failure::Rejected, "this id is of no person who has written to the Page"),
        (_, 2018109) => (Failure::TooLong, ""),
        (1200, _) => (Failure::Transient, ""),
        _ => return None,
    })
}

pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    errors::reason(answer, meaning)
}
