//! Turns voice notes into text before any handler sees them.

use std::time::Duration;

use channels_core::agent::{ModelErrorKind as Kind, Transcriber};
use channels_core::display::Activity;
use channels_core::{Attachment, EventKind, File};
use tokio::time::{Instant, sleep};

use crate::limiter::backoff;
use crate::present::Scene;
use crate::run::{download, in_time};
use crate::shield;
use crate::stored::{Inbound, Input};

/// A turn waits no longer than this for all of its notes.
const PATIENCE: Duration = Duration::from_secs(180);
/// The most notes of one turn that are transcribed.
const MOST_NOTES: usize = 10;
/// An hour of speech is about half of this.
const LONGEST_TEXT: usize = 100_000;
const TRIES: u32 = 3;

fn is_audio(attachment: &Attachment) -> bool {
    attachment.mime_type.get(..6).is_some_and(|kind| kind.eq_ignore_ascii_case("audio/"))
}

/// Puts the words of each audio attachment in its place. One that cannot be transcribed stays as it is.
pub async fn transcribe(scene: &Scene, transcriber: &dyn Transcriber, events: &mut [Inbound]) {
    let (deadline, mut count) = (Instant::now() + PATIENCE, 0);
    for event in events {
        let Input::Event(EventKind::Message(message)) = &mut event.input else { continue };
        for attachment in std::mem::take(&mut message.attachments) {
            let mut words = None;
            if is_audio(&attachment) && count < MOST_NOTES {
                count += 1;
                words = stored_words(scene, transcriber, count, &attachment, deadline).await;
            }
            let Some(words) = words else {
                message.attachments.push(attachment);
                continue;
            };
            message.text.extend([if message.text.is_empty() { "" } else { "\n" }, &words]);
            message.is_transcribed = true;
        }
    }
}

/// The words of the turn's `nth` note. A failure is stored too, since a handler must see the same after a crash.
async fn stored_words(
    scene: &Scene,
    transcriber: &dyn Transcriber,
    nth: usize,
    attachment: &Attachment,
    deadline: Instant,
) -> Option<String> {
    let conversation = &scene.conversation;
    let known = conversation.read(|ledger| ledger.saved.handling.get(&scene.number)?.heard.get(nth - 1).cloned());
    if let Some(words) = known {
        return words;
    }
    scene.report(Activity::Thinking);
    let words = in_time(scene, deadline, listen(scene, transcriber, attachment, deadline)).await;
    let words = words.unwrap_or_else(|| Err("the turn could not wait for it".to_owned()));
    let words = words
        .inspect_err(|why| tracing::warn!(channel = %conversation.channel.id, "a voice note is not transcribed: {why}"))
        .ok();
    conversation.update(|ledger| ledger.saved.handling.get_mut(&scene.number).map(|it| it.heard.push(words.clone())));
    let _ = conversation.commit().await;
    words
}

async fn listen(
    scene: &Scene,
    transcriber: &dyn Transcriber,
    attachment: &Attachment,
    deadline: Instant,
) -> Result<String, String> {
    let most = scene.conversation.agent().settings.max_attachment_bytes.min(transcriber.max_bytes());
    let fits = |size: u64| if size <= most { Ok(()) } else { Err(format!("it is larger than {most} bytes")) };
    fits(attachment.size.unwrap_or(0))?;
    let bytes = download(scene, attachment, most, deadline).await.map_err(|error| error.to_string())?;
    fits(bytes.len() as u64)?;
    let (audio, mut tries) = (File::new(&attachment.name, &attachment.mime_type, bytes), 0);
    loop {
        tries += 1;
        let error = match shield::caught(transcriber.transcribe(audio.clone())).await? {
            Ok(words) if words.trim().is_empty() => return Err("no words were heard".to_owned()),
            Ok(words) if words.len() > LONGEST_TEXT => return Err(format!("it has over {LONGEST_TEXT} bytes of text")),
            Ok(words) => return Ok(words.trim().to_owned()),
            Err(error) => error,
        };
        match error.kind {
            Kind::RateLimited(Some(wait)) if tries < TRIES && wait < deadline - Instant::now() => sleep(wait).await,
            Kind::RateLimited(None) | Kind::Unavailable | Kind::Stalled if tries < TRIES => sleep(backoff(tries)).await,
            _ => return Err(error.detail),
        }
    }
}
