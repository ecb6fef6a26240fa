//! Files both ways. A picture goes in the message; any other file goes to the person's OneDrive once they accept it.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use channels_adapter_kit::api::{Call, Method, Url};
use channels_adapter_kit::content;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{Downloads, Editor, Failure, PlatformResult, Refusal, SendKey};
use channels_core::http::StatusCode;
use channels_core::{Attachment, Bytes, File, InstallId, ThreadRef, UserId, async_trait};
use serde_json::{Value, json};

use crate::decode::USER;
use crate::{Teams, limits};

const SHARED_FILE: &str = "application/vnd.microsoft.teams.file.download.info";
/// Starts the handle of a pasted picture, which takes the bot's token. Other URLs are their own credential.
const PICTURE: &str = "picture:";
/// All that Teams says of a pasted picture's type.
const ANY_PICTURE: &str = "image/*";
const LARGEST_PASTED: u64 = 20 << 20;
/// How long a file waits to be accepted.
const KEEP: Duration = Duration::from_secs(7 * 24 * 3600);

/// The file that one of an activity's attachments stands for.
pub(crate) fn attachment(given: &Value) -> Option<Attachment> {
    let (kind, name) = (given.string("contentType"), given.given("name"));
    if kind == SHARED_FILE {
        let kind = mime_guess::from_path(name.unwrap_or_default()).first_raw();
        return Some(content::attachment(name, kind, None, given["content"].given("downloadUrl")?));
    }
    let url = given.given("contentUrl").filter(|url| kind.starts_with("image/") && is_attachment(url))?;
    Some(content::attachment(name.or(Some("picture")), Some(kind), None, &format!("{PICTURE}{url}")))
}

/// A sender must not have the bot's token fetch anything else from the service, such as another team's members.
fn is_attachment(url: &str) -> bool {
    let path = Url::parse(url).map(|url| url.path().to_owned()).unwrap_or_default();
    matches!(path.rsplit('/').collect::<Vec<_>>()[..], [_, "views", _, "attachments", "v3", ..]) && !path.contains('%')
}

/// Where a file waits. The recipient is part of it, so nobody else can accept the file.
fn store_key(thread: &ThreadRef, key: &str) -> Option<String> {
    Some(format!("file/{}/{}/{key}", thread.id.install, thread.route(USER)?))
}

pub(crate) fn recipient(key: &str) -> Option<(InstallId, UserId)> {
    let (install, rest) = key.strip_prefix("file/")?.split_once('/')?;
    Some((install.into(), rest.rsplit_once('/')?.0.into()))
}

impl Teams {
    fn fetch<'a>(&'a self, attachment: &Attachment) -> Call<'a> {
        let handle = attachment.source.locator();
        match handle.strip_prefix(PICTURE) {
            Some(url) => self.api.fetch(url, &[]),
            None => self.api.fetch(handle, self.storage).anonymous(),
        }
    }

    /// Tells the type of each pasted picture from its first bytes, since models refuse a wrong one.
    pub(crate) async fn type_pictures(&self, attachments: &mut [Attachment]) -> PlatformResult<()> {
        let mut outcome = Ok(());
        for picture in attachments.iter_mut().filter(|picture| picture.mime_type == ANY_PICTURE) {
            picture.mime_type = "application/octet-stream".to_owned();
            let start = match self.fetch(picture).header("range", "bytes=0-15").download(LARGEST_PASTED).await {
                Ok(answer) => answer.body,
                Err(failed) => {
                    outcome = Err(failed.into());
                    continue;
                }
            };
            let kind = match start[..] {
                [0x89, b'P', b'N', b'G', ..] => "png",
                [0xff, 0xd8, ..] => "jpeg",
                [b'G', b'I', b'F', ..] => "gif",
                [_, _, _, _, _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
                _ => continue,
            };
            picture.mime_type = format!("image/{kind}");
        }
        outcome
    }

    /// The attachment that shows a picture, or that asks the person to accept a file.
    pub(crate) async fn offer(&self, thread: &ThreadRef, file: &File, key: Option<&SendKey>) -> PlatformResult<Value> {
        let (kind, size) = (file.mime_type.as_str(), file.bytes.len() as u64);
        if matches!(kind, "image/png" | "image/jpeg" | "image/gif") && size <= limits::PICTURE_BYTES {
            let url = format!("data:{kind};base64,{}", BASE64_STANDARD.encode(&file.bytes));
            return Ok(json!({ "contentType": kind, "contentUrl": url, "name": file.name }));
        }
        let place = key.and_then(|key| store_key(thread, &key.0)).filter(|_| size > 0);
        let unfit = || Failure::BadFormatting.because("Teams takes only pictures here, and no empty file");
        let (place, cx) = (place.ok_or_else(unfit)?, self.cx.get()?);
        let stored = cx.set(&place, Some(file.bytes.clone()), Some(KEEP)).await;
        stored.map_err(|_| Failure::Transient.because("the store is unavailable"))?;
        let context = json!({ "key": key });
        Ok(json!({
            "contentType": "application/vnd.microsoft.teams.card.file.consent",
            "name": file.name,
            "content": { "description": "", "sizeInBytes": size, "acceptContext": context, "declineContext": context },
        }))
    }

    /// Uploads a file that was accepted. After a refusal Teams shows an error, and the person can press again.
    pub(crate) async fn take_consent(&self, activity: &Value) -> Result<(), Refusal> {
        let (answer, cx) = (&activity["value"], self.cx.for_request()?);
        let thread = self.thread(activity).ok_or_else(|| Refusal::malformed("the activity has no conversation"))?;
        let gone = || Refusal::new(StatusCode::GONE, "the file is no longer kept");
        let place = store_key(&thread, answer["context"].string("key")).ok_or_else(gone)?;
        if answer["action"] == "accept" {
            let bytes = cx.get(&place).await?.ok_or_else(gone)?;
            self.upload(&thread, &answer["uploadInfo"], bytes).await.map_err(|error| {
                tracing::warn!(%error, "a file that was accepted could not be uploaded");
                Refusal::unavailable("the file could not be uploaded")
            })?;
        }
        cx.set(&place, None, None).await?;
        if let Err(error) = self.delete(&thread, &activity.string("replyToId").into()).await {
            tracing::debug!(%error, "the card that asked about a file stays");
        }
        Ok(())
    }

    async fn upload(&self, thread: &ThreadRef, to: &Value, bytes: Bytes) -> PlatformResult<()> {
        let range = format!("bytes 0-{}/{}", bytes.len().saturating_sub(1), bytes.len());
        let put = self.api.call_at(Method::PUT, to.string("uploadUrl"), self.storage, &[]).anonymous();
        put.header("content-range", &range).bytes("application/octet-stream", bytes).send().await?;
        let link = json!({
            "contentType": "application/vnd.microsoft.teams.card.file.info",
            "contentUrl": to["contentUrl"],
            "name": to["name"],
            "content": { "uniqueId": to["uniqueId"], "fileType": to["fileType"] },
        });
        self.post(thread, &json!({ "type": "message", "attachments": [link] })).await.map(drop)
    }
}

#[async_trait]
impl Downloads for Teams {
    async fn download(&self, _: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        Ok(self.fetch(attachment).download(max_bytes).await?.body)
    }
}
