//! Reading back on a platform that keeps nothing with a message but its text and its time.
//!
//! A wrong yes loses a reply and a wrong no only doubles it. So a message from before the send began is never taken
//! for it, though the platform's clock may be behind ours.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;

use channels_core::Timestamp;
use channels_core::adapter::{Content, Post};
use quick_cache::sync::Cache;

const MOST_KEPT: usize = 4096;

/// The latest posts that are known to have arrived, so that one is not taken for a later post with the same words.
#[derive(Default)]
pub struct Confirmed(OnceLock<Cache<u64, ()>>);

impl Confirmed {
    /// Notes that a send made this message.
    pub fn note(&self, room: &str, message: &str) {
        self.0.get_or_init(|| Cache::new(MOST_KEPT)).insert(hash(room, message), ());
    }

    /// Whether a message of the bot's, made at `created`, can be that of a send in doubt that began at `since`.
    pub fn may_be_in_doubt(&self, room: &str, message: &str, created: Timestamp, since: Timestamp) -> bool {
        is_since(created.0 / 1000, since) && !self.has(room, message)
    }

    pub(crate) fn has(&self, room: &str, message: &str) -> bool {
        self.0.get().is_some_and(|kept| kept.contains_key(&hash(room, message)))
    }
}

fn hash(room: &str, message: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((room, message))
}

/// Whether the bot's latest message in a thread, with this text and this time in seconds, is the one that `post` made.
/// It never knows a card or a file.
pub fn is_latest(post: Post<'_>, since: Timestamp, text: &str, second: i64) -> bool {
    let is_new = u64::try_from(second).is_ok_and(|second| is_since(second, since));
    is_new && matches!(post.content, Content::Text(sent) if sent.body.trim() == text.trim())
}

/// In whole seconds, since some platforms keep no more.
fn is_since(second: u64, since: Timestamp) -> bool {
    second >= since.0 / 1000
}
