//! Messages that came while no server was up, on a platform that soon gives up on a webhook but keeps a log.
//!
//! The store holds a time up to which messages have been taken. Webhooks move it on, and a start reads from there.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use channels_core::adapter::{AdapterCx, Failure, PlatformResult};
use channels_core::{Event, Timestamp};

const MARK: &str = "taken_until";
/// All in seconds. The mark is written at most this often.
const EVERY: i64 = 60;
/// For clocks that differ, and messages that overtake each other.
const OVERLAP: i64 = 120;
/// Well within the time for which a repeat is recognised.
const OLDEST: i64 = 24 * 3600;

fn now() -> i64 {
    (Timestamp::now().0 / 1000).cast_signed()
}

/// One channel's place in the platform's log.
pub struct CatchUp {
    cx: AdapterCx,
    /// When this server last moved the mark. Zero until it has caught up, and may.
    moved: AtomicI64,
}

impl CatchUp {
    /// For the channel that was started with `cx`.
    pub fn new(cx: AdapterCx) -> Self {
        Self { cx, moved: AtomicI64::new(0) }
    }

    /// Call it for each verified webhook. If the mark cannot be written, the next start only reads further back.
    pub async fn note_webhook(&self) {
        let now = now();
        if self.moved.fetch_update(Relaxed, Relaxed, |at| (at > 0 && now >= at + EVERY).then_some(now)).is_ok() {
            let _ = self.cx.set(MARK, Some((now - OVERLAP).to_string().into()), None).await;
        }
    }

    /// Takes what `read` finds since a time in seconds, oldest first and with the keys that webhooks would give it.
    /// The first start takes nothing, since what came before it was not meant for the agent.
    pub async fn run<F>(&self, read: impl FnOnce(i64) -> F) -> PlatformResult<()>
    where
        F: Future<Output = PlatformResult<Vec<Event>>>,
    {
        let (began, unavailable) = (now(), |_| Failure::Transient.because("the store is unavailable"));
        let mark = self.cx.get(MARK).await.map_err(unavailable)?;
        let mark = mark.and_then(|mark| std::str::from_utf8(&mark).ok()?.parse::<i64>().ok());
        if let Some(mark) = mark {
            for some in read(mark.max(began - OLDEST)).await?.chunks(50) {
                self.cx.accept(some.to_vec()).await.map_err(|refusal| Failure::Transient.because(refusal.reason))?;
            }
        }
        let mark = mark.map_or(began, |mark| mark.max(began - OVERLAP));
        self.cx.set(MARK, Some(mark.to_string().into()), None).await.map_err(unavailable)?;
        self.moved.store(began, Relaxed);
        Ok(())
    }
}
