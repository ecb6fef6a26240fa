//! Files, both ways.

use channels_adapter_kit::api::multipart::Form;
use channels_adapter_kit::api::{Api, Failed, file_part};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Downloads, Failure, PlatformResult};
use channels_core::{Attachment, Bytes, File, ThreadRef, async_trait};
use serde_json::{Value, json};

use super::Number;

const MEGABYTE: u64 = 1_000_000;
pub(super) const LARGEST: u64 = 100 * MEGABYTE;

/// How people's files are fetched.
pub struct Files {
    /// It has the credentials for them.
    pub api: Api,
    /// Where those may go, besides the API's own origin.
    pub hosts: &'static [&'static str],
}

/// The type of message that carries a file, the MIME type to upload it as, and the most bytes.
fn carrier(mime_type: &str) -> (&'static str, &str, u64) {
    match mime_type {
        "image/jpeg" | "image/png" => ("image", mime_type, 5 * MEGABYTE),
        "video/mp4" | "video/3gpp" => ("video", mime_type, 16 * MEGABYTE),
        "audio/aac" | "audio/amr" | "audio/mpeg" | "audio/mp4" | "audio/ogg" => ("audio", mime_type, 16 * MEGABYTE),
        // Of text, only this type is taken. The name keeps its ending.
        "application/json" | "application/xml" => ("document", "text/plain", LARGEST),
        text if text.starts_with("text/") => ("document", "text/plain", LARGEST),
        _ => ("document", mime_type, LARGEST),
    }
}

impl Number {
    /// Uploads a file, and gives the type and the content of the message that shows it.
    pub(super) async fn upload(&self, file: &File) -> Result<(&'static str, Value), Failed> {
        let bare = file.mime_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let (kind, mime_type, most) = carrier(&bare);
        if file.bytes.len() as u64 > most {
            return Err(Failure::TooLong.because(format!("WhatsApp takes {most} bytes in such a file")).into());
        }
        let part = file_part(&File::new(&file.name, mime_type, file.bytes.clone()));
        let form = Form::new().text("messaging_product", "whatsapp").text("type", mime_type.to_owned());
        let call = self.api.post(&[&self.id, "media"]).multipart(form.part("file", part));
        let media: Value = call.without_effect().read().await?;
        let id = media.given("id").ok_or_else(|| Failure::Transient.because("the upload got no id"))?;
        Ok((kind, if kind == "document" { json!({ "id": id, "filename": file.name }) } else { json!({ "id": id }) }))
    }
}

#[async_trait]
impl Downloads for Number {
    /// The handle is the media's id, since its address lasts five minutes.
    async fn download(&self, _thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        let call = self.api.get(&[attachment.source.locator()]).query(&[("phone_number_id", &self.id)]);
        let media: Value = call.read().await?;
        // A provider that keeps Meta's token to itself gives an address of its own.
        let url = media.given("download_url").unwrap_or(media.string("url"));
        Ok(self.files.api.fetch(url, self.files.hosts).download(max_bytes).await?.body)
    }
}
