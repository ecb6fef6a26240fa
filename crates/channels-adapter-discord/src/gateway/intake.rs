//! The half that stores dispatches, in order, and records how far it has got.

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::listener;
use channels_core::adapter::{AdapterCx, Failure, PlatformResult};
use channels_core::{Event, EventKind, Timestamp};
use tokio::sync::mpsc::Receiver;
use tokio::time::{Instant, sleep_until};

use super::connection::Payload;
use super::progress::{Gap, Progress, Session};
use crate::Discord;
use crate::history::id_of;
use crate::snowflake::{self, number};

const BATCH: usize = 128;
/// Progress is written this often at most. What a stale record replays is recognised as a repeat.
const SAVE_EVERY: Duration = Duration::from_secs(5);
const OFFER_AGAIN: Duration = Duration::from_millis(500);
const CATCH_UP_AGAIN: Duration = Duration::from_secs(30);
/// With more refused events than this, the connection ends and Discord keeps the rest.
const MAX_REFUSED: usize = 10_000;
/// How far our clock may be behind Discord's.
const SKEW: Duration = Duration::from_secs(60);

pub(super) struct Intake<'a> {
    pub discord: &'a Discord,
    pub progress: &'a mut Progress,
    pub cx: &'a AdapterCx,
    stored: &'a AtomicU64,
    /// Events that the store could not take, and those that came after them. They hold back the sequence.
    refused: Vec<Event>,
    /// The sequence number and the newest message that have been read.
    read: (u64, u64),
    save_at: Option<Instant>,
    offer_at: Option<Instant>,
    catch_up_at: Option<Instant>,
    /// The channels whose share of the gap is stored. Read again, chatter before a mention would be answered.
    pub caught_up: HashSet<u64>,
}

/// A message that is dropped for being in an unfollowed thread leaves no trace. If it were replayed after the
/// mention that follows it, it would be answered. So progress is saved at once after such a mention.
fn joins_a_thread(event: &Event) -> bool {
    let is_joining = matches!(&event.kind, EventKind::Message(message) if message.is_mention && !message.starts_thread);
    is_joining && !event.thread.is_direct()
}

impl<'a> Intake<'a> {
    pub fn new(discord: &'a Discord, cx: &'a AdapterCx, progress: &'a mut Progress, stored: &'a AtomicU64) -> Self {
        let (read, refused) = ((stored.load(Relaxed), progress.newest), Vec::new());
        Self {
            discord,
            progress,
            cx,
            stored,
            refused,
            read,
            save_at: None,
            offer_at: None,
            catch_up_at: None,
            caught_up: Default::default(),
        }
    }

    pub async fn run(mut self, mut waiting: Receiver<Payload>) -> PlatformResult<()> {
        let mut batch = Vec::new();
        loop {
            let due = [self.save_at, self.offer_at, self.catch_up_at].into_iter().flatten().min();
            tokio::select! {
                count = waiting.recv_many(&mut batch, BATCH) => match count {
                    0 => return Ok(()),
                    _ => self.take(std::mem::take(&mut batch)).await?,
                },
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            }
            let is_due = |at: &mut Instant| *at <= Instant::now();
            if self.offer_at.take_if(is_due).is_some() {
                let refused = std::mem::take(&mut self.refused);
                self.offer(refused).await?;
            }
            if self.catch_up_at.take_if(is_due).is_some() {
                self.close_gap().await;
            }
            self.advance();
            if self.save_at.take_if(is_due).is_some() {
                self.save().await;
            }
        }
    }

    async fn take(&mut self, batch: Vec<Payload>) -> PlatformResult<()> {
        let mut events = Vec::new();
        for Payload { name, sequence, data, .. } in batch {
            let (name, sequence) = (name.unwrap_or_default(), sequence.unwrap_or(self.read.0));
            match name.as_str() {
                "READY" => self.begin(data.string("session_id"), data.string("resume_gateway_url"), sequence).await?,
                "MESSAGE_CREATE" => {
                    self.read.1 = self.read.1.max(id_of(&data));
                    // A DM that is not on record cannot be caught up on.
                    if data.given("guild_id").is_none() && self.progress.note_dm(number(data.string("channel_id"))) {
                        self.save_at = Some(Instant::now());
                    }
                }
                _ => {}
            }
            if matches!(name.as_str(), "READY" | "RESUMED") {
                self.cx.connected();
                // What was missed comes before what is new, so that each thread keeps its order.
                self.close_gap().await;
            }
            let session = self.progress.session.as_ref().map_or("", |session| &session.id);
            match self.discord.decode(&name, &data, &format!("{session}:{sequence}")).await {
                Ok(decoded) => events.extend(decoded),
                Err(error) if error.failure.may_pass() => {
                    // The next connection starts from this dispatch.
                    self.offer(events).await?;
                    return Err(error);
                }
                Err(error) => tracing::warn!(event = name, "an event from Discord cannot be read: {error}"),
            }
            self.read.0 = sequence;
        }
        if events.iter().any(joins_a_thread) {
            self.save_at = Some(Instant::now());
        }
        self.offer(events).await
    }

    /// A new session replays nothing, so the time since the last one becomes a gap.
    async fn begin(&mut self, id: &str, url: &str, sequence: u64) -> PlatformResult<()> {
        self.caught_up.clear();
        let (progress, now) = (&mut *self.progress, Timestamp::now());
        if progress.newest == 0 {
            progress.newest = progress.first;
        } else {
            let after = progress.gap.map_or(progress.newest, |gap| gap.after);
            progress.gap = Some(Gap { after, until: snowflake::at(now + SKEW) });
        }
        progress.session =
            Some(Session { id: id.to_owned(), url: url.to_owned(), intents: self.discord.intents(), sequence });
        self.read = (sequence, progress.newest);
        progress.save(self.cx, &self.discord.live.get()?.id).await
    }

    /// A gap that cannot be read now stays, and new messages do not wait for it.
    async fn close_gap(&mut self) {
        let Some(gap) = self.progress.gap else { return };
        match self.catch_up(gap).await {
            Ok(()) if self.refused.is_empty() => {
                self.progress.gap = None;
                return self.save().await;
            }
            Ok(()) => {}
            Err(error) => tracing::warn!("not all missed messages could be read yet: {error}"),
        }
        self.catch_up_at = Some(Instant::now() + CATCH_UP_AGAIN);
    }

    pub async fn offer(&mut self, events: Vec<Event>) -> PlatformResult<()> {
        if !self.refused.is_empty() || listener::accept(self.cx, events.clone()).await.is_err() {
            self.refused.extend(events);
            self.offer_at.get_or_insert_with(|| Instant::now() + OFFER_AGAIN);
        }
        if self.refused.len() > MAX_REFUSED {
            return Err(Failure::Transient.because("too many events from Discord are waiting to be stored"));
        }
        Ok(())
    }

    fn advance(&mut self) {
        let Some(session) = self.progress.session.as_mut().filter(|_| self.refused.is_empty()) else { return };
        if self.stored.swap(self.read.0, Relaxed) != self.read.0 {
            (session.sequence, self.progress.newest) = self.read;
            self.save_at.get_or_insert_with(|| Instant::now() + SAVE_EVERY);
        }
    }

    pub async fn save(&mut self) {
        let Ok(live) = self.discord.live.get() else { return };
        if let Err(error) = self.progress.save(self.cx, &live.id).await {
            tracing::warn!("the gateway's position was not saved: {error}");
            self.save_at = Some(Instant::now() + SAVE_EVERY);
        }
    }
}
