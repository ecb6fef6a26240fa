//! Uploads and downloads.

use channels_adapter_kit::api::{file_part, multipart::Form};
use channels_core::adapter::{Downloads, Failure, PlatformResult};
use channels_core::{Attachment, AttachmentSource, Bytes, File, ThreadRef, async_trait};
use serde::Deserialize;
use serde_json::json;
use teloxide_core::payloads::GetFile;
use teloxide_core::types::FileId;

use crate::api::finish;
use crate::send::Sent;
use crate::{Target, Telegram};

pub(crate) const MAX_DOCUMENT: u64 = 50_000_000;
const MAX_PHOTO: usize = 10_000_000;

#[derive(Deserialize)]
struct Stored {
    file_path: Option<String>,
}

impl Telegram {
    pub(crate) async fn upload(&self, target: &Target, file: &File) -> PlatformResult<Sent> {
        if matches!(&*file.mime_type, "image/png" | "image/jpeg") && file.bytes.len() <= MAX_PHOTO {
            match self.upload_as("sendPhoto", "photo", target, file).await {
                // Too tall, too wide or not readable as a photo. Nothing was posted, and a document may be anything.
                Err(error) if ["PHOTO_", "IMAGE_"].iter().any(|code| error.detail.contains(code)) => {}
                result => return result,
            }
        }
        self.upload_as("sendDocument", "document", target, file).await
    }

    /// teloxide's multipart writer is private to its `Bot`.
    async fn upload_as(&self, method: &str, field: &'static str, target: &Target, file: &File) -> PlatformResult<Sent> {
        let mut form = Form::new().text("chat_id", target.chat.to_string());
        if let Some(topic) = target.topic {
            form = form.text("message_thread_id", topic.to_string());
        }
        if let Some(reply) = &target.reply {
            form = form.text("reply_parameters", json!(reply).to_string());
        }
        finish(self.api.post(method).multipart(form.part(field, file_part(file)))).await
    }
}

#[async_trait]
impl Downloads for Telegram {
    async fn download(&self, _: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        let AttachmentSource::Handle(id) = &attachment.source else {
            return Err(Failure::Rejected.because("this attachment is not one of Telegram's files"));
        };
        if attachment.size.is_some_and(|size| size > max_bytes) {
            return Err(Failure::TooLong.because(format!("it is larger than {max_bytes} bytes")));
        }
        let Stored { file_path } = self.api.call(&GetFile::new(FileId(id.clone()))).await?;
        // A Bot API server run with `--local` gives a path on its own disk.
        let path = file_path.filter(|path| !path.starts_with('/'));
        let path = path.ok_or_else(|| Failure::Rejected.because("the Bot API server does not serve this file"))?;
        self.api.file(&path, max_bytes).await
    }
}
