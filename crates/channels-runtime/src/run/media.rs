//! Attachments and links: which go to the model as files, and how the others are described.

use channels_core::adapter::{Failure, PlatformResult};
use channels_core::{Attachment, AttachmentSource, Author, Bytes, File, Message};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::speaker::label;
use crate::conversation::Ledger;
use crate::present::Scene;
use crate::stored::{self, Kept, Place, space};
use crate::{AgentDefinition, InlineLink, shield};

/// The most files, and the most links, that one message gives the model. More are described.
const MOST_FILES: usize = 20;

/// A MIME type as providers take it: in lower case, with no parameters.
fn essence(mime_type: &str) -> String {
    mime_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// An image's format as its bytes give it. Some platforms do not say, and providers refuse a wrong one.
fn true_type<'a>(declared: &'a str, bytes: &[u8]) -> &'a str {
    match bytes {
        _ if !declared.starts_with("image/") => declared,
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => declared,
    }
}

pub fn is_inlined(agent: &AgentDefinition, mime_type: &str) -> bool {
    let mime_type = essence(mime_type);
    if let Some(rule) = &agent.inline_media {
        return shield::call("the inline_media rule", || rule(&mime_type)).unwrap_or(false);
    }
    agent.settings.inline_media.iter().any(|glob| match glob.split_once('/') {
        Some(("*", "*")) => true,
        Some((kind, "*")) => mime_type.split('/').next().is_some_and(|own| own.eq_ignore_ascii_case(kind)),
        _ => glob == "*" || glob.eq_ignore_ascii_case(&mime_type),
    })
}

/// One line in place of a file.
pub fn describe(name: &str, mime_type: &str, why: &str) -> String {
    format!("[Attached file: {} ({}), {why}]", label(name), label(mime_type))
}

/// Stores a file's bytes once, apart from the message.
pub fn keep(ledger: &mut Ledger, id: &str, owner: &Author, file: File) -> Kept {
    let key = stored::record_of(&ledger.key, space::FILE, id);
    let place = Place::Stored { record: key.name.clone(), size: file.bytes.len() as u64 };
    ledger.put(key, file.bytes, None, Some(&owner.id));
    Kept { name: file.name, mime_type: essence(&file.mime_type), place }
}

/// The output, unless the deadline or a stop comes first.
pub async fn in_time<T>(scene: &Scene, deadline: Instant, future: impl Future<Output = T>) -> Option<T> {
    scene.stage.cancel.run_until_cancelled(timeout_at(deadline, future)).await?.ok()
}

/// The message's files for the model. Each that it will not get adds a line to `text`.
pub async fn gather(
    scene: &Scene,
    author: &Author,
    message: &Message,
    text: &mut String,
    deadline: Instant,
) -> Vec<Kept> {
    const TOO_LARGE: &str = "too large to be shown to you";
    let (mut files, conversation, agent) = (Vec::new(), &scene.conversation, scene.conversation.agent());
    let mut room = agent.settings.max_attachment_bytes.saturating_mul(2);
    for (at, attachment) in message.attachments.iter().enumerate() {
        let Attachment { name, mime_type, size, source } = attachment;
        let most = agent.settings.max_attachment_bytes.min(room);
        let kept = match source {
            _ if !is_inlined(agent, mime_type) => Err("of a type that is not shown to you"),
            _ if size.is_some_and(|size| size > most) => Err(TOO_LARGE),
            _ if files.len() >= MOST_FILES => Err("one of too many to be shown to you"),
            AttachmentSource::Url(url) => {
                Ok(Kept { name: name.clone(), mime_type: essence(mime_type), place: Place::Url(url.clone()) })
            }
            _ => match Box::pin(download(scene, attachment, most, deadline)).await {
                Ok(bytes) => {
                    room = room.saturating_sub(bytes.len() as u64);
                    // The same after a crash, so that fetching it again leaves no second copy.
                    let id = stored::digest(&[&scene.key, &message.id, &at.to_string()]);
                    let file = File::new(name, true_type(mime_type, &bytes), bytes);
                    Ok(conversation.update(|ledger| keep(ledger, &id, author, file)))
                }
                Err(error) => {
                    tracing::warn!(channel = %conversation.channel.id, "an attachment was not fetched: {error}");
                    Err(if error.failure == Failure::TooLong { TOO_LARGE } else { "which could not be fetched" })
                }
            },
        };
        match kept {
            Ok(kept) => files.push(kept),
            Err(why) => text.extend([if text.is_empty() { "" } else { "\n" }, &describe(name, mime_type, why)]),
        }
    }
    if !agent.settings.inline_links.is_empty() {
        files.extend(Box::pin(in_time(scene, deadline, links(scene, &message.text))).await.unwrap_or_default());
    }
    files
}

pub async fn download(scene: &Scene, attachment: &Attachment, most: u64, deadline: Instant) -> PlatformResult<Bytes> {
    if let AttachmentSource::Stored(name) = &attachment.source {
        let key = stored::record_of(scene.conversation.key(), space::UPLOAD, name);
        let record = scene.conversation.record(&key).await;
        return Ok(record.ok_or_else(|| Failure::Rejected.because("it has expired"))?.value);
    }
    let downloads = scene.conversation.channel.adapter.downloads();
    let downloads = downloads.ok_or_else(|| Failure::Rejected.because("the adapter fetches no files"))?;
    let bytes = in_time(scene, deadline, shield::platform(downloads.download(&scene.thread, attachment, most))).await;
    bytes.ok_or_else(|| Failure::Transient.because("the turn could not wait for it"))?
}

fn urls_in(text: &str) -> impl Iterator<Item = Url> {
    let words = text.split(|c: char| c.is_whitespace() || "<>()[]|\"".contains(c));
    let urls = words.filter(|word| word.starts_with("https://") || word.starts_with("http://"));
    urls.filter_map(|word| Url::parse(word.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '`', '\''])).ok())
}

fn is_under(url: &Url, domain: &str) -> bool {
    let domain = domain.to_ascii_lowercase();
    url.host_str()
        .and_then(|host| host.strip_suffix(&domain))
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

async fn links(scene: &Scene, text: &str) -> Vec<Kept> {
    let (agent, guard) = (scene.conversation.agent(), scene.conversation.channel.guard.as_ref());
    let mut found: Vec<(Url, &InlineLink)> = Vec::new();
    for url in urls_in(text) {
        let matches =
            |(InlineLink::Domain(domain) | InlineLink::Typed { domain, .. }): &&InlineLink| is_under(&url, domain);
        if let Some(rule) = agent.settings.inline_links.iter().find(matches)
            && found.len() < MOST_FILES
            && found.iter().all(|(known, _)| *known != url)
        {
            found.push((url, rule));
        }
    }
    let typed = found.into_iter().map(async |(url, rule)| {
        let mime_type = match rule {
            InlineLink::Typed { mime_type, .. } => mime_type.clone(),
            InlineLink::Domain(_) => {
                let asked = guard?.content_type(url.as_str()).await;
                asked
                    .inspect_err(|error| tracing::debug!("a link stays text: {error}"))
                    .ok()
                    .filter(|kind| is_inlined(agent, kind))?
            }
        };
        Some(Kept { name: "link".to_owned(), mime_type, place: Place::Url(url.into()) })
    });
    futures_util::future::join_all(typed.collect::<Vec<_>>()).await.into_iter().flatten().collect()
}
