use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::Timestamp;

/// A server's time, told without asking it. A store that has a server gives this as [`super::StateAdapter::now`].
#[derive(Debug, Default)]
pub struct ServerClock {
    /// How many milliseconds the server is ahead of this machine.
    ahead: AtomicI64,
}

impl ServerClock {
    /// The server's time.
    pub fn now(&self) -> Timestamp {
        Timestamp(Timestamp::now().0.saturating_add_signed(self.ahead.load(Relaxed)))
    }

    /// Takes the time in an answer that has just come, to a question sent at `asked` by this machine's clock.
    ///
    /// The server read its clock between the two. The offset moves only as far as it must to agree with that, so a
    /// slow answer does not disturb it.
    pub fn observe(&self, asked: Timestamp, theirs: i64) {
        let [most, least] = [asked, Timestamp::now()].map(|ours| theirs.saturating_sub_unsigned(ours.0));
        self.ahead.fetch_min(most, Relaxed);
        self.ahead.fetch_max(least, Relaxed);
    }
}
