//! Files, which go through the bot's own homeserver both ways.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Downloads, Failure, PlatformResult};
use channels_core::{Attachment, Bytes, File, ThreadRef, async_trait};
use ruma::MxcUri;
use serde_json::{Value, json};

use crate::Matrix;
use crate::decode::AUTOMATED;

impl Matrix {
    /// Uploads a file, and gives the content of the message that shows it.
    pub(crate) async fn upload(&self, file: &File) -> PlatformResult<Value> {
        let call = self.server.0.post(&["_matrix", "media", "v3", "upload"]).query(&[("filename", &*file.name)]);
        let stored: Value = call.bytes(&file.mime_type, file.bytes.clone()).without_effect().read().await?;
        let url = stored.given("content_uri").ok_or_else(|| Failure::Transient.because("the upload got no URI"))?;
        let kind = match file.mime_type.split('/').next() {
            Some("image") => "m.image",
            Some("audio") => "m.audio",
            Some("video") => "m.video",
            _ => "m.file",
        };
        let info = json!({ "mimetype": file.mime_type, "size": file.bytes.len() });
        Ok(json!({ "msgtype": kind, "body": file.name, "url": url, "info": info, "m.mentions": {}, AUTOMATED: true }))
    }
}

#[async_trait]
impl Downloads for Matrix {
    async fn download(&self, _thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        let parts = <&MxcUri>::from(attachment.source.locator()).parts();
        let (server, id) = parts.map_err(|_| Failure::Rejected.because("the file's address is not an mxc URI"))?;
        // The homeserver may keep its files anywhere. Only it gets the token.
        let call = self.server.get_v1(&["media", "download", server.as_str(), id]).redirects_to(&["*"]);
        Ok(call.download(max_bytes).await?.body)
    }
}
