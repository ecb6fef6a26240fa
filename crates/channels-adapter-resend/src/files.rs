//! Attachments in and out, and the original of an email.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_adapter_kit::content;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Downloads, Failure, PlatformResult};
use channels_core::{Attachment, Bytes, File, ThreadRef, async_trait};
use serde_json::{Value, json};

use crate::Resend;
use crate::mail::headers::one_line;
use crate::mail::original::Original;

/// An email holds 40 MB once its files are in Base64, with its line ends.
pub(crate) const MAX_FILE: u64 = 29_000_000;
/// Many times the headers of real mail.
const HEAD: &str = "bytes=0-262143";
/// A server may ignore the range, and send all of the largest email.
const MAX_ORIGINAL: u64 = 42 << 20;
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

impl Resend {
    /// `None` if its headers cannot be read.
    pub(crate) async fn original(&self, email: &Value) -> PlatformResult<Option<Original>> {
        let url = email["raw"].given("download_url");
        let url = url.ok_or_else(|| Failure::Transient.because("Resend gave no link to the original"))?;
        let call = self.api.fetch(url, STORAGE).anonymous().header("range", HEAD);
        Ok(Original::parse(&call.download(MAX_ORIGINAL).await?.body))
    }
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
