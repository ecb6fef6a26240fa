//! Files, both ways. Twilio takes a file only from a URL, so one that is sent is served from the store for a while.

use std::time::Duration;

use channels_core::adapter::{
    AdapterCx, Body, Downloads, Failure, PlatformResult, Received, Refusal, Request, Response, SendKey,
};
use channels_core::http::{HeaderValue, Method, header};
use channels_core::{Attachment, Bytes, File, ThreadRef, UserId, async_trait};

use crate::Twilio;

pub(crate) const LARGEST_PICTURE: u64 = 5_000_000;
const LARGEST_OTHER: u64 = 500_000;
/// Longer than a message waits in Twilio's queue.
const SERVED_FOR: Duration = Duration::from_secs(12 * 3600);
/// A file's path and its key in the store are this, the recipient in hex, a slash, and a token.
const PREFIX: &str = "media/";
/// Where downloads are redirected to.
const STORAGE: &[&str] = &["*.twiliocdn.com", "s3-external-1.amazonaws.com"];

/// Whose file is stored under this key.
pub(crate) fn recipient(key: &str) -> Option<UserId> {
    let (person, _) = key.strip_prefix(PREFIX)?.split_once('/')?;
    Some(String::from_utf8(hex::decode(person).ok()?).ok()?.into())
}

impl Twilio {
    /// Stores a file as its type, a line break and its bytes, and gives a URL for it that nobody can guess.
    pub(crate) async fn publish(
        &self,
        cx: &AdapterCx,
        thread: &ThreadRef,
        key: &SendKey,
        file: &File,
    ) -> PlatformResult<String> {
        let is_picture = ["image/jpeg", "image/png", "image/gif"].contains(&&*file.mime_type);
        if file.bytes.len() as u64 > if is_picture { LARGEST_PICTURE } else { LARGEST_OTHER } {
            return Err(Failure::TooLong.because("an MMS holds a picture of 5 MB, or another file of 500 kB"));
        }
        if HeaderValue::try_from(&file.mime_type).is_err() {
            return Err(Failure::BadFormatting.because("the file's MIME type cannot be sent in a header"));
        }
        let base = cx.public_url().ok_or_else(|| Failure::Rejected.because("sending a file needs `public_url`"))?;
        let token = self.signatures.sign_hex(&[PREFIX.as_bytes(), key.0.as_bytes()]);
        let path = format!("{PREFIX}{}/{token}", hex::encode(&*thread.id.room));
        let stored = [file.mime_type.as_bytes(), b"\n", &file.bytes].concat().into();
        let unavailable = |_| Failure::Transient.because("the store is unavailable");
        cx.set(&path, Some(stored), Some(SERVED_FOR)).await.map_err(unavailable)?;
        Ok(format!("{base}{}/{path}", cx.prefix()))
    }
}

/// Answers a request for a file, if it is one.
pub(crate) async fn serve(cx: &AdapterCx, request: &Request) -> Option<Result<Received, Refusal>> {
    let is_read = [Method::GET, Method::HEAD].contains(&request.method);
    recipient(&request.path).filter(|_| is_read)?;
    let stored = cx.get(&request.path).await.map_err(Refusal::from);
    let response = stored.and_then(|stored| stored.and_then(response).ok_or_else(Refusal::not_found));
    Some(response.map(|response| Received { events: Vec::new(), response }))
}

fn response(stored: Bytes) -> Option<Response> {
    let end = stored.iter().position(|byte| *byte == b'\n')?;
    // A file may be a page that a model wrote, and must not run as one of this server's.
    let response = channels_core::http::Response::builder()
        .header(header::CONTENT_TYPE, &stored[..end])
        .header(header::CONTENT_SECURITY_POLICY, "sandbox")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    response.body(Body::Full(stored.slice(end + 1..))).ok()
}

#[async_trait]
impl Downloads for Twilio {
    async fn download(&self, _thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        let call = self.api.fetch(attachment.source.locator(), &["api.twilio.com", "api.*.twilio.com"]);
        Ok(call.redirects_to(STORAGE).download(max_bytes).await?.body)
    }
}
