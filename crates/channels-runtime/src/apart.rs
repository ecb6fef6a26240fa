//! Runs a future that wakes often on a task of its own, so that its caller's siblings are not polled each time.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

/// An abort takes effect later, on another thread. This ends the work at once, so nothing happens after a stop.
struct Ending<F>(Arc<Mutex<Option<Pin<Box<F>>>>>);

impl<F> Drop for Ending<F> {
    fn drop(&mut self) {
        self.0.lock().take();
    }
}

/// The same as awaiting `work`, for a drop and a panic too.
pub fn apart<F>(work: F) -> impl Future<Output = F::Output>
where
    F: Future<Output: Send> + Send + 'static,
{
    let slot = Arc::new(Mutex::new(Some(Box::pin(work))));
    let ending = Ending(slot.clone());
    let step = poll_fn(move |cx| slot.lock().as_mut().map_or(Poll::Pending, |work| work.as_mut().poll(cx)));
    let task = AbortOnDropHandle::new(tokio::spawn(step.in_current_span()));
    async move {
        let _ending = ending;
        match task.await.map_err(|error| error.try_into_panic()) {
            Ok(output) => output,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            // The runtime is shutting down.
            Err(Err(_)) => std::future::pending().await,
        }
    }
}
