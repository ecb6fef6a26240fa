//! Attachments in and out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_adapter_kit::content;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Downloads, Failure, PlatformResult};
use channels_core::{Attachment, Bytes, File, ThreadRef, async_trait};
use serde_json::{Value, json};

use crate::Resend;
use crate::mail::headers::one_line;

/// An email holds 40 MB once its files are in Base64, with its line ends.
pub(crate) const MAX_FILE: u64 = 29_000_000;
/// Where Resend's signed links lead. They get no credentials.
const STORAGE: &[&str] = &["*.resend.com", "*.resend.app", "*.cloudfront.net"];

pub(crate) fn attachment(email: &str, file: &Value) -> Option<Attachment> {
    let handle = format!("{email} {}", file.given("id")?);
    Some(content::attachment(file.given("filename"), file.given("content_type"), file["size"].as_u64(), &handle))
}

pub(crate) fn attached(file: &File) -> Value {
    let (name, mime_type) =
        (one_line(if file.name.is_empty() { "file" } else { &file.name }), one_line(&file.mime_type));
    json!({ "filename": name, "content_type": mime_type, "content": STANDARD.encode(&file.bytes) })
}

#[async_trait]
impl Downloads for Resend {
    async fn download(&self, _thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        let handle = attachment.source.locator().split_once(' ');
        let (email, id) = handle.ok_or_else(|| Failure::Rejected.because("the file did not come from Resend"))?;
        // A link lasts an hour, so one is asked for only now.
        let file: Value = self.api.get(&["emails", "receiving", email, "attachments", id]).read().await?;
        Ok(self.api.fetch(file.string("download_url"), STORAGE).anonymous().download(max_bytes).await?.body)
    }
}
