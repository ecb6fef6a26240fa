//! Files in and out.

use channels_adapter_kit::api::multipart::Form;
use channels_adapter_kit::api::{Failed, Method, file_part};
use channels_adapter_kit::content;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Downloads, Failure, PlatformResult};
use channels_core::{Attachment, Bytes, File, ThreadRef, async_trait};
use serde_json::{Value, json};

use crate::Lark;
use crate::api::data;

pub(crate) const MAX_FILE: u64 = 30_000_000;
const MAX_IMAGE: usize = 10_000_000;
const IMAGE_TYPES: [&str; 5] = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"];

/// Lark gives no file's type or size. The runtime tells an image's format from its bytes.
pub(crate) fn attachment(message: &str, kind: &str, content: &Value) -> Option<Attachment> {
    let name = content.given("file_name");
    let (resource, key, name, mime_type) = match kind {
        "image" => ("image", "image_key", "image", Some("image/jpeg")),
        "audio" => ("file", "file_key", "voice.ogg", Some("audio/ogg")),
        "media" => ("file", "file_key", name.unwrap_or("video.mp4"), None),
        _ => ("file", "file_key", name.unwrap_or("file"), None),
    };
    let mime_type = mime_type.or_else(|| mime_guess::from_path(name).first_raw());
    Some(content::attachment(Some(name), mime_type, None, &[message, resource, content.given(key)?].join(" ")))
}

impl Lark {
    /// Gives the kind and the content of the message that shows the file.
    pub(crate) async fn upload(&self, file: &File) -> PlatformResult<(&'static str, Value)> {
        if IMAGE_TYPES.contains(&&*file.mime_type) && file.bytes.len() <= MAX_IMAGE {
            match self
                .put_file("images", Form::new().text("image_type", "message").part("image", file_part(file)))
                .await
            {
                Ok(made) => return Ok(("image", json!({ "image_key": made["image_key"] }))),
                // One that Lark cannot read, or finds too wide, still goes as a file.
                Err(failed) if matches!(failed.error.failure, Failure::Rejected | Failure::TooLong) => {}
                Err(failed) => return Err(failed.error),
            }
        }
        let form = Form::new().text("file_type", "stream").text("file_name", file.name.clone());
        Ok((
            "file",
            json!({ "file_key": self.put_file("files", form.part("file", file_part(file))).await?["file_key"] }),
        ))
    }

    async fn put_file(&self, path: &str, form: Form) -> Result<Value, Failed> {
        data(self.api.im(Method::POST, &[path]).multipart(form).without_effect()).await
    }
}

#[async_trait]
impl Downloads for Lark {
    async fn download(&self, _thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        let [message, resource, key] = attachment.source.locator().splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return Err(Failure::Rejected.because("the file did not come from Lark"));
        };
        let call = self.api.im(Method::GET, &["messages", message, "resources", key]).query(&[("type", resource)]);
        Ok(call.download(max_bytes).await?.body)
    }
}
