//! Files that people attach, which are only links in the text. No credentials go with a download.

use std::collections::HashSet;
use std::time::Duration;

use channels_adapter_kit::api::is_on;
use channels_adapter_kit::http::{client_builder, read_capped, transport_error, without_effect};
use channels_core::adapter::{Downloads, Failure, PlatformResult};
use channels_core::{Attachment, AttachmentSource, Bytes, ConfigError, Message, ThreadRef, async_trait};
use percent_encoding::percent_decode_str;
use reqwest::redirect::Policy;
use serde::Deserialize;
use serde_json::{Value, json};
use url::{Origin, Url};

use crate::GitHub;
use crate::failure::{of_thread, refused};
use crate::text::Link;

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 3;
/// Further links in one comment stay links.
const MOST_FILES: usize = 50;
const UNKNOWN: &str = "application/octet-stream";

pub(crate) struct Files {
    site: Origin,
    http: reqwest::Client,
}

/// Whether a link is to an image or a video, with no extension. Older ones are under their repository.
fn is_asset(url: &Url) -> bool {
    let path: Vec<_> = url.path().split('/').skip(1).collect();
    matches!(path[..], ["user-attachments", "assets", _] | [_, _, "assets", _, _])
}

/// Whether a sender's link is to an upload.
fn is_upload(site: &Origin, url: &Url) -> bool {
    is_on(url, &["user-images.githubusercontent.com", "private-user-images.githubusercontent.com"])
        || (url.origin() == *site && (url.path().starts_with("/user-attachments/") || is_asset(url)))
}

/// Whether GitHub may lead a download there. Its sign-in page is no such place.
fn is_storage(site: &Origin, url: &Url) -> bool {
    is_upload(site, url) || is_on(url, &["*.githubusercontent.com", "github-production-*.s3.amazonaws.com"])
}

fn file_name(url: &Url) -> &str {
    url.path().rsplit('/').next().unwrap_or_default()
}

fn mime_type(url: &Url) -> &'static str {
    mime_guess::from_path(file_name(url)).first_raw().unwrap_or(UNKNOWN)
}

/// A handle is the node id of the comment, a space and the link.
fn parse_handle(attachment: &Attachment) -> Option<(&str, Url)> {
    let (node, url) = attachment.source.locator().split_once(' ')?;
    Some((node, Url::parse(url).ok()?))
}

impl Files {
    pub fn new(api_url: &Url) -> Result<Self, ConfigError> {
        let site = Url::parse(&api_url.as_str().replacen("://api.", "://", 1)).ok().filter(|url| url.path() == "/");
        let site = site.as_ref().unwrap_or(api_url).origin();
        let own = site.clone();
        let redirects = Policy::custom(move |attempt| {
            let may_follow = attempt.previous().len() <= MAX_REDIRECTS && is_storage(&own, attempt.url());
            if may_follow { attempt.follow() } else { attempt.stop() }
        });
        let http = client_builder()?.redirect(redirects).referer(false).timeout(TIMEOUT).build();
        Ok(Self { site, http: http.map_err(|error| ConfigError::new(format!("cannot make an HTTP client: {error}")))? })
    }

    pub fn attachments(&self, node: &str, links: &[Link<'_>]) -> Vec<Attachment> {
        let mut seen = HashSet::new();
        let attachment = |link: &Link<'_>| {
            let url = Url::parse(link.url).ok().filter(|url| is_upload(&self.site, url) && seen.insert(url.clone()))?;
            let name = match is_asset(&url) {
                true => if link.is_image { "image" } else { "file" }.into(),
                false => percent_decode_str(file_name(&url)).decode_utf8_lossy().into_owned(),
            };
            let source = AttachmentSource::Handle(format!("{node} {url}"));
            Some(Attachment { name, mime_type: mime_type(&url).to_owned(), size: None, source })
        };
        links.iter().filter_map(attachment).take(MOST_FILES).collect()
    }

    /// The link that GitHub's rendering has for an asset. It names the type, works in a private repository too,
    /// and lasts five minutes.
    fn signed(&self, html: &str, asset: &Url) -> Option<Url> {
        let sources = html.split(" src=\"").skip(1).filter_map(|rest| rest.split('"').next());
        let mut urls = sources.filter_map(|url| Url::parse(&url.replace("&amp;", "&")).ok());
        urls.find(|url| is_upload(&self.site, url) && file_name(url).contains(file_name(asset)))
    }
}

impl GitHub {
    async fn rendered(&self, thread: &ThreadRef, node: &str) -> PlatformResult<String> {
        #[derive(Deserialize)]
        struct Rendered {
            html: String,
        }
        let rendered = self.live.get()?.api.graph::<Rendered>(thread, "Rendered", json!({ "id": node })).await;
        Ok(rendered.map_err(without_effect)?.html)
    }

    /// Finds the types that the links do not tell.
    pub(crate) async fn type_images(&self, thread: &ThreadRef, message: &mut Message) -> PlatformResult<()> {
        let mut html = None;
        for attachment in &mut message.attachments {
            let Some((node, url)) = parse_handle(attachment).filter(|(_, url)| is_asset(url)) else {
                continue;
            };
            if html.is_none() {
                html = Some(self.rendered(thread, node).await?);
            }
            if let Some(signed) = html.as_deref().and_then(|html| self.files.signed(html, &url)) {
                mime_type(&signed).clone_into(&mut attachment.mime_type);
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Downloads for GitHub {
    async fn download(&self, thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        let handle = parse_handle(attachment).filter(|(_, url)| is_upload(&self.files.site, url));
        let (node, mut url) = handle.ok_or_else(|| Failure::Rejected.because("the file is not an upload to GitHub"))?;
        if is_asset(&url) {
            url = self.files.signed(&self.rendered(thread, node).await.map_err(of_thread)?, &url).unwrap_or(url);
        }
        let fetch = async {
            let response = self.files.http.get(url).send().await.map_err(transport_error)?;
            match response.status() {
                status if status.is_success() => read_capped(response, max_bytes).await,
                status => Err(of_thread(refused(status.as_u16(), response.headers(), &Value::Null))),
            }
        };
        fetch.await.map_err(without_effect)
    }
}
