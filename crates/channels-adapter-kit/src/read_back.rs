//! Reading back on a platform that keeps nothing with a message but its text and its time.

use channels_core::Timestamp;
use channels_core::adapter::{Content, Post};

/// Whether the bot's latest message in a thread, with this text and this time in seconds, is the one that `post` made.
///
/// A wrong yes loses a reply and a wrong no only doubles it. So it allows for no skew, and never knows a card or a file.
pub fn is_latest(post: Post<'_>, since: Timestamp, text: &str, second: i64) -> bool {
    let is_new = u64::try_from(second).is_ok_and(|second| second >= since.0 / 1000);
    is_new && matches!(post.content, Content::Text(sent) if sent.body.trim() == text.trim())
}
