use async_trait::async_trait;

use super::ModelError;
use crate::File;

/// Turns a voice note into text.
#[async_trait]
pub trait Transcriber: Send + Sync + 'static {
    /// Makes one attempt. The runtime retries and times out.
    async fn transcribe(&self, audio: File) -> Result<String, ModelError>;

    /// The largest file that it takes. A larger one is not even fetched.
    fn max_bytes(&self) -> u64 {
        u64::MAX
    }
}
