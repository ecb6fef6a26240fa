//! Files, which Linear keeps in private storage and links in Markdown.

use channels_adapter_kit::api::{Answer, Method};
use channels_adapter_kit::content::attachment;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::lookups::briefly;
use channels_core::adapter::{Downloads, PlatformResult};
use channels_core::{Attachment, Bytes, File, InstallId, Message, ThreadRef, async_trait};
use serde_json::json;

use crate::text::literal;
use crate::{Linear, graphql};

/// These get no credentials: their URLs are signed.
const STORAGE: &[&str] = &["storage.googleapis.com", "uploads.linear.app"];
const UNKNOWN_TYPE: &str = "application/octet-stream";
/// How many files of a message are asked for their type, and how much is read if the host ignores the range.
const MOST_TYPED: usize = 4;
const MOST_READ: u64 = 4 << 20;

impl Linear {
    /// Uploads a file, and gives the Markdown that shows it.
    pub(crate) async fn upload(&self, install: &InstallId, file: &File) -> PlatformResult<String> {
        let variables = json!({ "type": file.mime_type, "name": file.name, "size": file.bytes.len() });
        let found = self.query(install, graphql::FILE_UPLOAD, variables).await?;
        let place = &found["fileUpload"]["uploadFile"];
        let mut put = self.uploads.call_at(Method::PUT, place.string("uploadUrl"), STORAGE, &[]).anonymous();
        for header in place.list("headers").iter().filter(|it| !it.string("key").eq_ignore_ascii_case("content-type")) {
            put = put.header(header.string("key"), header.string("value"));
        }
        put.bytes(&file.mime_type, file.bytes.clone()).without_effect().send().await?;
        let mark = if file.mime_type.starts_with("image/") { "!" } else { "" };
        let name = literal(&file.name.replace(char::is_control, " "));
        Ok(format!("{mark}[{name}]({})", place.string("assetUrl")))
    }

    async fn fetch(&self, install: &InstallId, url: &str, range: Option<&str>, most: u64) -> PlatformResult<Answer> {
        let stored = self.stored_token(install)?;
        let call = self.uploads.fetch(url, &[]).redirects_to(STORAGE);
        let call = range.into_iter().fold(call, |call, range| call.header("range", range));
        Ok(stored.iter().fold(call, |call, token| call.tokens(token)).download(most).await?)
    }

    /// A link says no type, and a pasted picture may have no name to guess from.
    pub(crate) async fn type_files(&self, install: &InstallId, message: &mut Message) {
        for file in message.attachments.iter_mut().filter(|file| file.mime_type == UNKNOWN_TYPE).take(MOST_TYPED) {
            let url = file.source.locator().to_owned();
            if let Ok(answer) = briefly(Box::pin(self.fetch(install, &url, Some("bytes=0-0"), MOST_READ))).await {
                *file = attachment(Some(&file.name), answer.header("content-type"), None, &url);
            }
        }
    }
}

#[async_trait]
impl Downloads for Linear {
    async fn download(&self, thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        Ok(self.fetch(&thread.id.install, attachment.source.locator(), None, max_bytes).await?.body)
    }
}
