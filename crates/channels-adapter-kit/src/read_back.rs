//! Reading back on a platform that keeps nothing with a message but its text and its time.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use channels_core::Timestamp;
use channels_core::adapter::{Content, Post};

/// How far the platform's clock may be behind ours.
const SKEW: Duration = Duration::from_secs(5);
const SLOTS: usize = 4096;

/// The latest posts that are known to have arrived, so that one is not taken for a later post with the same words.
/// It takes 32 KiB from the first post on.
#[derive(Default)]
pub struct Confirmed(OnceLock<Box<[AtomicU64]>>);

impl Confirmed {
    /// Notes that a send made this message.
    pub fn note(&self, room: &str, message: &str) {
        let (slot, hash) = self.slot(room, message);
        slot.store(hash, Relaxed);
    }

    /// Whether a message of the bot's, made at `created`, can be that of a send in doubt that began at `since`.
    pub fn may_be_in_doubt(&self, room: &str, message: &str, created: Timestamp, since: Timestamp) -> bool {
        let (slot, hash) = self.slot(room, message);
        created + SKEW >= since && slot.load(Relaxed) != hash
    }

    fn slot(&self, room: &str, message: &str) -> (&AtomicU64, u64) {
        let mut hasher = DefaultHasher::new();
        (room, message).hash(&mut hasher);
        let (slots, hash) = (self.0.get_or_init(|| (0..SLOTS).map(|_| AtomicU64::new(0)).collect()), hasher.finish());
        (&slots[hash as usize % SLOTS], hash)
    }
}

/// Whether the bot's latest message in a thread, with this text and this time in seconds, is the one that `post` made.
///
/// A wrong yes loses a reply and a wrong no only doubles it. So it allows for no skew, and never knows a card or a file.
pub fn is_latest(post: Post<'_>, since: Timestamp, text: &str, second: i64) -> bool {
    let is_new = u64::try_from(second).is_ok_and(|second| second >= since.0 / 1000);
    is_new && matches!(post.content, Content::Text(sent) if sent.body.trim() == text.trim())
}
