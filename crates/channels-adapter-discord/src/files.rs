//! Sending and fetching files.

use channels_adapter_kit::api::{file_part, multipart::Form};
use channels_adapter_kit::content;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Downloads, Failure, PlatformResult};
use channels_core::{Attachment, Bytes, File, ThreadRef, async_trait};
use serde_json::{Value, json};
use serenity::all::{CreateMessage, Route};

use crate::Discord;
use crate::decode::with_forwards;
use crate::snowflake::typed;

/// What every server takes. Boosted ones take more.
pub(crate) const MAX_UPLOAD: u64 = 10 << 20;
const CDN_HOSTS: [&str; 2] = ["cdn.discordapp.com", "media.discordapp.net"];

/// serenity's attachments would copy the bytes, and give a number where Discord's schema wants a string.
pub(crate) fn form(message: &CreateMessage, file: &File) -> Form {
    let mut payload = json!(message);
    payload["attachments"] = json!([{ "id": "0", "filename": file.name }]);
    Form::new().text("payload_json", payload.to_string()).part("files[0]", file_part(file))
}

/// A file's signed link expires, so its handle also says where to get another.
pub(crate) fn attachment(message: &Value, raw: &Value) -> Attachment {
    let handle = [message.string("channel_id"), message.string("id"), raw.string("id"), raw.string("url")].join(" ");
    content::attachment(raw.given("filename"), raw.given("content_type"), raw["size"].as_u64(), &handle)
}

impl Discord {
    /// `None` if the link no longer works. The link is its own credential, so no token goes with it.
    async fn fetch(&self, url: &str, max_bytes: u64) -> PlatformResult<Option<Bytes>> {
        match self.api.http.fetch(url, &CDN_HOSTS).anonymous().download(max_bytes).await {
            Ok(answer) => Ok(Some(answer.body)),
            Err(failed) if matches!(failed.status, 403 | 404) => Ok(None),
            Err(failed) => Err(failed.error),
        }
    }
}

#[async_trait]
impl Downloads for Discord {
    async fn download(&self, _thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        let [channel, message, id, url] = attachment.source.locator().splitn(4, ' ').collect::<Vec<_>>()[..] else {
            return Err(Failure::Rejected.because("the file did not come from Discord"));
        };
        if let Some(bytes) = self.fetch(url, max_bytes).await? {
            return Ok(bytes);
        }
        let route = Route::ChannelMessage { channel_id: typed(channel)?, message_id: typed(message)? };
        let fresh = self.api.get(route, &[]).await?;
        let gone = || Failure::Rejected.because("the file has been deleted");
        let file = with_forwards(&fresh).flat_map(|part| part.list("attachments")).find(|file| file["id"] == id);
        let url = file.ok_or_else(gone)?.string("url");
        self.fetch(url, max_bytes).await?.ok_or_else(gone)
    }
}
