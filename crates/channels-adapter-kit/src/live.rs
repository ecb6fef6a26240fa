//! What an adapter knows once it has started.

use std::sync::{Arc, PoisonError, RwLock};

use channels_core::adapter::{Failure, PlatformResult, Refusal};

const NOT_STARTED: &str = "the adapter has not started yet";

/// Holds what `Adapter::start` learns, such as who the bot is and the `AdapterCx`. A later start replaces it.
pub struct Live<T>(RwLock<Option<Arc<T>>>);

impl<T> Default for Live<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T> Live<T> {
    /// Keeps it.
    pub fn set(&self, value: T) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(value));
    }

    /// It, or [`Failure::Transient`] before the start.
    pub fn get(&self) -> PlatformResult<Arc<T>> {
        let held = self.0.read().unwrap_or_else(PoisonError::into_inner).clone();
        held.ok_or_else(|| Failure::Transient.because(NOT_STARTED))
    }

    /// It, or a 503 before the start.
    pub fn for_request(&self) -> Result<Arc<T>, Refusal> {
        self.get().map_err(|_| Refusal::unavailable(NOT_STARTED))
    }
}
