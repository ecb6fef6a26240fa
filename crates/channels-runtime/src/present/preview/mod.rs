//! Shows a reply while it is written. This is best effort: the outbox finishes whatever it leaves.
//!
//! The model never waits for it. Each tick shows all that has come since the last, so a slow platform gets fewer,
//! larger updates. Before a message is made its intent is committed, so that a successor can remove it.

mod edits;
mod native;

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use channels_core::adapter::{Abilities, Call, Failure, PlatformResult, SendKey, Streaming, Text};
use channels_core::display::Task;
use channels_core::markdown::{Document, Limit, Part};
use channels_core::settings::TextFormat;
use channels_core::{MessageId, MessageRef};
use tokio::time::Instant;

use super::{Mode, Scene};
use crate::conversation::Ledger;
use crate::deliver::Cutter;
use crate::server::LiveChannel;
use crate::stored::{self, Closing, Replace, Stray};

/// The first deltas come in a bunch. Waiting this long shows them together, and a reply that is complete by then
/// needs no preview.
const FIRST_WAIT: Duration = Duration::from_millis(10);

/// What the preview has done since the reply was last sealed.
#[derive(Default)]
pub struct Shown {
    /// The text before this offset is in finished messages.
    pub from: usize,
    open: Option<Open>,
    /// Whether the conversation's state has a record of this preview.
    pub is_recorded: bool,
    /// After a failure that leaves doubt, nothing more is tried.
    is_frozen: bool,
    /// The person has stopped the stream, and wants no more of it.
    pub is_stopped: bool,
    pub has_tasks: bool,
    /// Whether any of the text shows.
    has_words: bool,
    /// Whether the turn's story says so.
    is_noted: bool,
    /// What the draft shows, and since when.
    drafted: Option<(String, Instant)>,
    /// How often the limit has been halved.
    shrunk: u8,
    /// The id of the draft, or of the live text, and how much of it is out.
    live: Option<(u32, usize)>,
    /// The transcript line and the replay request that the live text was last published for.
    published_for: (u64, u64),
}

/// The message that is being written to.
struct Open {
    id: MessageId,
    /// What it holds, if that is certain.
    sent: Option<String>,
    /// How far into the text that is.
    upto: usize,
    since: Instant,
    /// The number of the commit that stores its id.
    recorded_by: u64,
}

impl Shown {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn into_replace(self, mode: Mode, tasks: Vec<Task>) -> Option<Replace> {
        let Open { id, sent, upto, .. } = self.open?;
        let closing = sent.map(|sent| Closing { sent, upto, tasks, has_tasks: self.has_tasks });
        Some(Replace { message: MessageRef::Id(id), is_stream: mode == Mode::Native, closing })
    }

    /// The open message is complete, and holds the text up to `end`.
    fn roll_over(&mut self, end: usize) {
        (self.open, self.from, self.has_tasks) = (None, end, false);
    }

    fn note_words(&mut self, scene: &Scene) {
        if self.has_words && !std::mem::replace(&mut self.is_noted, true) {
            scene.tell(|story| story.show_text(scene.conversation.now()));
        }
    }

    fn freeze(&mut self) {
        (self.is_frozen, self.drafted) = (true, None);
        if let Some(open) = &mut self.open {
            open.sent = None;
        }
    }
}

pub async fn keep_up(scene: &Scene) {
    let (reply, conversation) = (&scene.stage.reply, &scene.conversation);
    let refresh = match conversation.channel.adapter.abilities(&scene.thread).streaming {
        Some(Streaming::Drafts { refresh, .. }) if reply.mode == Mode::Drafts => Some(refresh),
        _ => None,
    };
    let mut next_tick = Instant::now();
    loop {
        let (published_for, drafted_at) = {
            let shown = reply.shown.lock().await;
            (shown.published_for, shown.drafted.as_ref().map(|(_, at)| *at))
        };
        let refresh_at = drafted_at.zip(refresh).map(|(at, refresh)| at + refresh);
        let is_replayed = |ledger: &Ledger| (ledger.saved.last_line, ledger.replays) != published_for;
        tokio::select! {
            biased;
            () = reply.changed.notified() => {}
            () = async { tokio::time::sleep_until(refresh_at.unwrap_or(next_tick)).await }, if refresh_at.is_some() => {}
            Ok(()) = conversation.wait_until(is_replayed), if reply.mode == Mode::Tail => {}
        }
        // A placeholder or a task does not hold up the first words.
        let has_words = reply.shown.lock().await.has_words;
        tokio::time::sleep_until(if has_words { next_tick } else { Instant::now() + FIRST_WAIT }).await;
        if !reply.shown.lock().await.is_open() {
            let _ = conversation.wait_until(|ledger| ledger.outbox.is_empty()).await;
        }
        let is_behind = Box::pin(tick(scene)).await;
        next_tick = Instant::now() + conversation.channel.update_interval();
        if is_behind {
            tokio::time::sleep_until(next_tick).await;
            reply.changed.notify_one();
        }
    }
}

impl Scene {
    /// Opens the stream now for a task that has just begun, since a quick call could end before the next tick.
    pub async fn show_tasks(&self) {
        let reply = &self.stage.reply;
        let has_tasks = !reply.written.lock().tasks.is_empty();
        let is_open = reply.shown.try_lock().is_ok_and(|shown| shown.is_open());
        if has_tasks && !is_open && Box::pin(tick(self)).await {
            reply.changed.notify_one();
        }
    }
}

/// Brings the preview up to date, and says whether that has to be tried again.
async fn tick(scene: &Scene) -> bool {
    let (reply, channel) = (&scene.stage.reply, &*scene.conversation.channel);
    let _line = channel.pacer.line().await;
    let mut shown = reply.shown.lock().await;
    if shown.is_frozen || !scene.conversation.is_held() {
        return !shown.is_frozen;
    }
    if reply.mode == Mode::Tail {
        publish(scene, &mut shown);
        shown.note_words(scene);
        return false;
    }
    let (text, wants_placeholder) = {
        let mut written = reply.written.lock();
        written.dirty = false;
        (written.text.clone(), written.wants_placeholder)
    };
    let abilities = channel.adapter.abilities(&scene.thread);
    let placeholder = channel.settings.placeholder.as_deref().filter(|_| wants_placeholder);
    let format = reply.mode.format(channel);
    let mut tick = Tick { scene, channel, abilities, shown: &mut shown, format, placeholder, is_over: false };
    let document = match tick.format {
        TextFormat::Markdown => Document::unfinished(&text),
        TextFormat::Plain => Document::literal(&text),
    };
    loop {
        let progress = match abilities.streaming {
            Some(Streaming::Native { streamer, limit, lifetime }) => {
                tick.stream(&document, streamer, limit, lifetime).await
            }
            Some(Streaming::Drafts { drafts, refresh }) => tick.draft(&document, drafts, refresh).await,
            None => tick.edit(&document).await,
        };
        tick.shown.note_words(scene);
        if !matches!(progress, Progress::More) || reply.awaited.load(Relaxed) {
            tick.is_over = true;
            return !matches!(progress, Progress::Done);
        }
    }
}

/// Sends a tailed channel's readers the text that they lack.
fn publish(scene: &Scene, shown: &mut Shown) {
    let current = scene.conversation.read(|ledger| (ledger.saved.last_line, ledger.replays));
    let is_replay = std::mem::replace(&mut shown.published_for, current) != current;
    let mut written = scene.stage.reply.written.lock();
    written.dirty = false;
    if written.text.is_empty() {
        return;
    }
    let (id, sent) = shown.live.get_or_insert_with(|| (fastrand::u32(1..), 0));
    let offset = if is_replay { 0 } else { *sent };
    crate::server::announce_text(scene, current.0, *id, offset, &written.text[offset..]);
    (*sent, shown.has_words) = (written.text.len(), true);
}

enum Progress {
    Done,
    /// A message is complete, and the text goes on in another.
    More,
    Later,
}

struct Tick<'a> {
    scene: &'a Scene,
    channel: &'a LiveChannel,
    abilities: Abilities<'a>,
    shown: &'a mut Shown,
    format: TextFormat,
    placeholder: Option<&'a str>,
    is_over: bool,
}

/// A tick that is dropped half-way, as by a stop, leaves its call in doubt.
impl Drop for Tick<'_> {
    fn drop(&mut self) {
        if !self.is_over {
            self.shown.freeze();
        }
    }
}

impl Tick<'_> {
    fn cutter(&self) -> Cutter<'_> {
        Cutter::new(self.channel, &self.abilities, self.format, self.shown.shrunk)
    }

    /// The open message's share of the text, which keeps what it already shows.
    fn part(&self, document: &Document<'_>, limit: Limit) -> Option<Part> {
        self.cutter().part(document, limit, self.shown.from, self.shown.open.as_ref().map_or(0, |open| open.upto))
    }

    fn text<'t>(&self, body: &'t str) -> Text<'t> {
        self.cutter().text(body)
    }

    fn has_budget(&self, call: Call) -> bool {
        self.channel.pacer.try_take(call, &self.scene.thread, self.scene.conversation.now())
    }

    async fn call<T>(&self, call: Call, attempt: impl Future<Output = PlatformResult<T>>) -> PlatformResult<T> {
        let result = self.scene.conversation.call(call, &self.scene.thread, attempt).await;
        result.inspect_err(|error| {
            tracing::debug!(channel = %self.channel.id, "a preview's {call:?} failed: {error}");
            if error.failure == Failure::Stopped {
                self.scene.stage.cancel.cancel();
            }
        })
    }

    fn record(&mut self, change: impl FnOnce(&mut Stray)) {
        self.shown.is_recorded = true;
        let is_stream = self.scene.stage.reply.mode == Mode::Native;
        self.scene.conversation.update(|ledger| {
            let thread = self.scene.thread.clone();
            let fresh = || Stray { thread, is_stream, messages: Vec::new(), unknown: None, keep: Vec::new() };
            change(ledger.saved.preview.get_or_insert_with(fresh));
        });
    }

    /// Commits the intent to make a message, and returns its key. `None` if it has to wait, or is not needed.
    async fn intend(&mut self, is_needed: bool) -> Option<SendKey> {
        // A new message must not pass those that are queued.
        self.scene.conversation.read(|ledger| ledger.outbox.is_empty()).then_some(())?;
        let (key, now) = (SendKey(stored::unique()), self.scene.conversation.now());
        self.record(|stray| stray.unknown = Some((key.clone(), now)));
        let is_held = self.scene.conversation.commit().await.is_ok();
        if is_held && (is_needed || !self.scene.stage.reply.awaited.load(Relaxed)) {
            return Some(key);
        }
        self.record(|stray| stray.unknown = None);
        None
    }

    /// Records how the making of a message went, and says whether it is open.
    fn opened(&mut self, result: PlatformResult<MessageId>, sent: String, upto: usize) -> Result<(), Progress> {
        let failure = match result {
            Ok(id) => {
                self.record(|stray| {
                    stray.unknown = None;
                    stray.messages.push(id.clone());
                });
                let recorded_by = self.scene.conversation.update(Ledger::want_commit);
                self.shown.open = Some(Open { id, sent: Some(sent), upto, since: Instant::now(), recorded_by });
                return Ok(());
            }
            Err(error) => error.failure,
        };
        if failure != Failure::Unknown {
            self.record(|stray| stray.unknown = None);
        }
        self.shown.is_frozen = !matches!(failure, Failure::RateLimited { .. } | Failure::Transient);
        Err(Progress::Later)
    }
}
