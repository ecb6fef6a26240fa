//! Sending and fetching files. slack-morphism would copy the bytes, and cannot cap a download.

use channels_adapter_kit::api::{Method, is_on};
use channels_adapter_kit::http::without_effect;
use channels_adapter_kit::vault::store_error;
use channels_core::adapter::{Downloads, Failure, PlatformResult, SendKey};
use channels_core::{Adapter, Attachment, Bytes, File, SecretString, ThreadRef, async_trait};
use slack_morphism::api::{SlackApiFilesComplete, SlackApiFilesCompleteUploadExternalRequest};
use url::Url;

use crate::Slack;
use crate::api::{Done, SLACK_HOSTS};
use crate::decode::Fields;
use crate::send::{channel, thread_ts};

/// The hosts that get the token.
const FILE_HOSTS: [&str; 4] = ["files.slack.com", "slack-files.com", "files.slack-gov.com", "slack-files-gov.com"];

/// Where the id of the file that a send uploaded is kept. A file takes no metadata, so read-back looks for that.
pub(crate) fn upload_key(key: &SendKey) -> String {
    format!("upload:{}", key.0)
}

impl Slack {
    pub(crate) async fn upload(&self, thread: &ThreadRef, file: &File, key: &SendKey) -> PlatformResult<()> {
        let id = self.stage(thread, file).await.map_err(without_effect)?;
        let (kept, ttl) = (Bytes::from(id.clone()), self.profile().dedupe_ttl);
        self.live.get()?.cx.set(&upload_key(key), Some(kept), Some(ttl)).await.map_err(store_error)?;
        let files = vec![SlackApiFilesComplete::new(id.into()).with_title(file.name.clone())];
        let request = SlackApiFilesCompleteUploadExternalRequest::new(files).with_channel_id(channel(thread));
        let request = request.opt_thread_ts(thread_ts(thread));
        self.call::<Done>(&thread.id.install, "files.completeUploadExternal", &request).await?;
        Ok(())
    }

    /// Uploads the bytes, which nobody sees yet, and returns the file's id.
    async fn stage(&self, thread: &ThreadRef, file: &File) -> PlatformResult<String> {
        let arguments = [("filename", file.name.as_str()), ("length", &file.bytes.len().to_string())];
        let slot = self.query(&thread.id.install, "files.getUploadURLExternal", &arguments).await?;
        let call = self.api.http.call_at(Method::POST, slot.string("upload_url"), SLACK_HOSTS, &[]);
        call.bytes("application/octet-stream", file.bytes.clone()).send().await?;
        Ok(slot.string("file_id").to_owned())
    }

    /// A file's URL can be chosen by whoever shared it. The API's own paths are no files, and would act on the token.
    fn gets_token(&self, url: &Url) -> bool {
        let api = self.api.http.base();
        let is_stand_in = url.origin() == api.origin() && !is_on(api, &["slack.com", "slack-gov.com"]);
        is_on(url, &FILE_HOSTS) || (is_stand_in && (api.path() == "/" || !url.path().starts_with(api.path())))
    }
}

#[async_trait]
impl Downloads for Slack {
    async fn download(&self, thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        let url = attachment.source.locator();
        if !Url::parse(url).is_ok_and(|url| self.gets_token(&url)) {
            return Err(Failure::Rejected.because("the file is not on one of Slack's file hosts"));
        }
        let token = SecretString::from(self.token(&thread.id.install).await?.token_value.0);
        let fetch = self.api.http.fetch(url, &FILE_HOSTS).tokens(&token).redirects_to(SLACK_HOSTS);
        let answer = fetch.download(max_bytes).await?;
        // A page that somebody shared comes as a download, never as a page to show.
        let is_page = answer.header("content-type").is_some_and(|kind| kind.starts_with("text/html"));
        if is_page && !answer.headers.contains_key("content-disposition") {
            let why = "Slack answered with its sign-in page (add the scope files:read and reinstall the app)";
            return Err(Failure::Credentials.because(why));
        }
        Ok(answer.body)
    }
}
