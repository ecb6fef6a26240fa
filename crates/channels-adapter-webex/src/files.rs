//! The files that people share.

use channels_adapter_kit::api::Method;
use channels_adapter_kit::content;
use channels_core::adapter::{Downloads, PlatformResult};
use channels_core::{Attachment, Bytes, ThreadRef, async_trait};
use percent_encoding::percent_decode_str;

use crate::Webex;

/// Where files are, besides the API's own origin. These get the token.
const HOSTS: &[&str] = &["webexapis.com", "api.ciscospark.com"];

impl Webex {
    /// A message has only a file's URL. Its name, type and size are in the headers.
    pub(crate) async fn describe(&self, url: &str) -> PlatformResult<Attachment> {
        let head = self.api.call_at(Method::HEAD, url, HOSTS, &[]).without_effect().send().await?;
        let name =
            head.header("content-disposition").and_then(|header| header.split("filename=\"").nth(1)?.split('"').next());
        let name = name.map(|name| percent_decode_str(name).decode_utf8_lossy());
        let size = head.header("content-length").and_then(|length| length.parse().ok());
        Ok(content::attachment(name.as_deref(), head.header("content-type"), size, url))
    }
}

#[async_trait]
impl Downloads for Webex {
    async fn download(&self, _: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        Ok(self.api.fetch(attachment.source.locator(), HOSTS).download(max_bytes).await?.body)
    }
}
