//! What sockets and pollers share.

use channels_core::Event;
use channels_core::adapter::{AdapterCx, Failure, PlatformResult};

/// Stores events, after which they may be acknowledged or a cursor may pass them. A failure ends the connection, and
/// the runtime starts another.
pub async fn accept(cx: &AdapterCx, events: Vec<Event>) -> PlatformResult<()> {
    if events.is_empty() {
        return Ok(());
    }
    cx.accept(events).await.map_err(|refusal| Failure::Transient.because(refusal.reason))
}
