//! Streaming cards. A card entity is made, sent as a message, and then written to by its own id.
//!
//! Any instance may have to finish a stream, so its [`MessageId`] holds all that is needed: the message, the entity,
//! and when that was made.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use channels_adapter_kit::api::Method;
use channels_core::adapter::{Failure, PlatformResult, SendKey, StreamUpdate, Streamer};
use channels_core::display::{Task, TaskStatus};
use channels_core::markdown::Document;
use channels_core::{MessageId, ThreadRef, Timestamp, async_trait};
use quick_cache::sync::Cache;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::data;
use crate::send::CARD;
use crate::{Lark, card};

/// The latest tasks are shown, each on a line of at most so many characters, within what the text leaves of a card.
const MOST_TASKS: usize = 10;
const TASK_CHARS: usize = 100;

pub(crate) struct Streams {
    /// The last time that a change was numbered with.
    clock: AtomicU64,
    /// Each open entity's tasks, since an update gives only those that changed.
    tasks: Cache<String, Vec<Task>>,
}

impl Default for Streams {
    fn default() -> Self {
        Self { clock: AtomicU64::new(0), tasks: Cache::new(4096) }
    }
}

impl Streams {
    /// Milliseconds, and never the same twice.
    fn tick(&self) -> u64 {
        self.clock.fetch_max(Timestamp::now().0, Relaxed);
        self.clock.fetch_add(1, Relaxed)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Entity<'a> {
    id: &'a str,
    made_at: u64,
}

impl<'a> Entity<'a> {
    pub fn of(message: &'a MessageId) -> Option<Self> {
        let (id, made_at) = message.split_once(':')?.1.split_once(':')?;
        Some(Self { id, made_at: made_at.parse().ok()? })
    }
}

/// Lark's own id of a message, streamed or not.
pub(crate) fn message_of(message: &MessageId) -> &str {
    message.split(':').next().unwrap_or_default()
}

#[derive(Deserialize)]
struct Made {
    card_id: String,
}

/// The tasks, and then the text.
fn markdown(tasks: &[Task], text: &str) -> String {
    let line = |task: &Task| {
        let mark = match task.status {
            TaskStatus::InProgress => "⏳",
            TaskStatus::Complete => "✅",
            TaskStatus::Error => "❌",
        };
        let words = [Some(&*task.title), task.output.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(": ");
        let words: String = words.chars().take(TASK_CHARS).map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
        card::render(&Document::literal(&format!("{mark} {words}"))) + "\n\n"
    };
    tasks[tasks.len().saturating_sub(MOST_TASKS)..].iter().map(line).collect::<String>() + text
}

impl Lark {
    /// Changes an entity. Each change needs a greater number than the last, whoever made that, and the milliseconds of
    /// an entity's 14 days fit in the 31 bits.
    pub(crate) async fn change(
        &self,
        entity: Entity<'_>,
        method: Method,
        path: &[&str],
        mut body: Value,
    ) -> PlatformResult<()> {
        body["sequence"] = self.streams.tick().saturating_sub(entity.made_at).clamp(1, i32::MAX as u64).into();
        // Each change gives the whole of what it sets, so it is safe to repeat.
        let call = self.api.call(method, "cardkit/v1", &[&["cards", entity.id], path].concat()).without_effect();
        call.json(&body).send().await?;
        Ok(())
    }

    async fn show(&self, entity: Entity<'_>, update: StreamUpdate<'_>) -> PlatformResult<()> {
        if update.delta.is_empty() && update.tasks.is_empty() {
            return Ok(());
        }
        let mut tasks = self.streams.tasks.get(entity.id).unwrap_or_default();
        for task in update.tasks {
            match tasks.iter_mut().find(|known| known.id == task.id) {
                Some(known) => *known = task.clone(),
                None => tasks.push(task.clone()),
            }
        }
        let body = json!({ "content": markdown(&tasks, update.whole) });
        self.keep_tasks(entity.id, tasks);
        self.change(entity, Method::PUT, &["elements", card::STREAMED, "content"], body).await
    }

    fn keep_tasks(&self, entity: &str, tasks: Vec<Task>) {
        if !tasks.is_empty() {
            self.streams.tasks.insert(entity.to_owned(), tasks);
        }
    }

    async fn begin(
        &self,
        thread: &ThreadRef,
        update: StreamUpdate<'_>,
        key: Option<&SendKey>,
    ) -> PlatformResult<MessageId> {
        let card = card::streaming(&markdown(update.tasks, update.whole)).to_string();
        let (call, made_at) = (self.api.call(Method::POST, "cardkit/v1", &["cards"]), self.streams.tick());
        let Made { card_id } = data(call.json(&json!({ "type": "card_json", "data": card })).without_effect()).await?;
        let message =
            self.create(thread, CARD, &json!({ "type": "card", "data": { "card_id": card_id } }), key).await?;
        self.keep_tasks(&card_id, update.tasks.to_vec());
        Ok(format!("{message}:{card_id}:{made_at}").into())
    }
}

fn entity(message: &MessageId) -> PlatformResult<Entity<'_>> {
    Entity::of(message).ok_or_else(|| Failure::StreamEnded.because("the message is no stream"))
}

#[async_trait]
impl Streamer for Lark {
    async fn open(&self, thread: &ThreadRef, update: StreamUpdate<'_>) -> PlatformResult<MessageId> {
        self.begin(thread, update, None).await
    }

    async fn open_once(
        &self,
        thread: &ThreadRef,
        update: StreamUpdate<'_>,
        key: &SendKey,
    ) -> PlatformResult<MessageId> {
        self.begin(thread, update, Some(key)).await
    }

    async fn append(&self, _thread: &ThreadRef, message: &MessageId, update: StreamUpdate<'_>) -> PlatformResult<()> {
        self.show(entity(message)?, update).await
    }

    async fn close(
        &self,
        _thread: &ThreadRef,
        message: &MessageId,
        update: StreamUpdate<'_>,
        _key: &SendKey,
    ) -> PlatformResult<()> {
        let entity = entity(message)?;
        self.show(entity, update).await?;
        let mut config = json!({ "streaming_mode": false });
        if !update.whole.is_empty() {
            config["summary"] = card::summary(update.whole);
        }
        let settings = json!({ "settings": json!({ "config": config }).to_string() });
        self.change(entity, Method::PATCH, &["settings"], settings).await?;
        self.streams.tasks.remove(entity.id);
        Ok(())
    }
}
