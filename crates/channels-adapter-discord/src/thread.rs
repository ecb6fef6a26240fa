//! Which conversation something belongs to, and which channel its replies go to.
//!
//! A thread takes the id of the message that it is made on. So a message in a channel is a conversation of its own
//! from the start, and the thread is made only when there is something to post in it.

use std::time::Duration;

use channels_adapter_kit::api::Failed;
use channels_adapter_kit::http::without_effect;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::vault::store_error;
use channels_core::adapter::PlatformResult;
use channels_core::http::Method;
use channels_core::{Bytes, ThreadKind, ThreadRef};
use serde::de::IgnoredAny;
use serde_json::Value;
use serenity::all::{ChannelId, CreateThread, Route};

use crate::Discord;
use crate::directory::{is_thread, kind};
use crate::failure::THREAD_EXISTS;
use crate::snowflake::typed;

/// In a route: the thread may not exist yet, and this is its name.
const OPEN: &str = "open";
/// In a route: replies go to the channel itself, in answer to this message.
const REPLY_TO: &str = "reply_to";
const NAME_CHARS: usize = 50;
/// How long an answer in a channel can be replied to, or pressed, as part of its conversation.
const KEEP_ROOT: Duration = Duration::from_secs(30 * 24 * 3600);

/// Where a conversation's messages go.
pub(crate) struct Place<'a> {
    pub channel: ChannelId,
    pub reply_to: Option<&'a str>,
}

fn root_key(message: &str) -> String {
    format!("root:{message}")
}

/// Whether this is a server's channel, as opposed to a thread or a DM.
pub(crate) fn is_channel(thread: &ThreadRef) -> bool {
    thread.kind == ThreadKind::Room
}

impl Discord {
    /// The DM, thread or channel in which an event took place.
    pub(crate) async fn locate(&self, data: &Value) -> PlatformResult<ThreadRef> {
        let id = data.string("channel_id");
        if data.given("guild_id").is_none() {
            return Ok(ThreadRef::new(ThreadKind::Direct, id));
        }
        let may_be_thread = kind(&data["channel_type"]).is_none_or(is_thread);
        let parent = if may_be_thread { self.channel(id).await?.parent.clone() } else { None };
        Ok(match parent {
            Some(parent) => ThreadRef::new(ThreadKind::Thread, parent).with_topic(id),
            None => ThreadRef::new(ThreadKind::Room, id),
        })
    }

    /// The conversation that a message in a channel starts.
    pub(crate) fn starting(&self, channel: ThreadRef, message: &str, text: &str) -> ThreadRef {
        if !self.settings.threads {
            return channel.with_route(REPLY_TO, message);
        }
        let words = text.split_whitespace().skip_while(|word| word.starts_with('@'));
        let name: String = words.flat_map(|word| word.chars().chain([' '])).take(NAME_CHARS).collect();
        let name = Some(name.trim_end()).filter(|name| !name.is_empty()).unwrap_or("Conversation");
        ThreadRef::new(ThreadKind::Thread, channel.id.room).with_topic(message).with_route(OPEN, name)
    }

    /// The conversation of an answer that went to the channel for want of a thread. Replies go to `reply_to`.
    pub(crate) async fn continued(
        &self,
        channel: &ThreadRef,
        answer: &str,
        reply_to: &str,
    ) -> PlatformResult<Option<ThreadRef>> {
        let root = self.live.get()?.cx.get(&root_key(answer)).await.map_err(store_error)?;
        Ok(root.map(|root| {
            let thread = ThreadRef::new(ThreadKind::Thread, channel.id.room.clone());
            thread.with_topic(String::from_utf8_lossy(&root)).with_route(REPLY_TO, reply_to)
        }))
    }

    /// Records what [`Discord::continued`] reads.
    pub(crate) async fn note_answer(&self, thread: &ThreadRef, place: &Place<'_>, answer: &str) -> PlatformResult<()> {
        let (Some(root), Some(_)) = (&thread.id.topic, place.reply_to) else { return Ok(()) };
        let root = Bytes::from(root.clone());
        self.live.get()?.cx.set(&root_key(answer), Some(root), Some(KEEP_ROOT)).await.map_err(store_error)
    }

    /// The channel that this thread's replies go to. If that is a thread that does not exist yet, this makes it.
    pub async fn channel_of(&self, thread: &ThreadRef) -> PlatformResult<ChannelId> {
        Ok(self.place(thread).await?.channel)
    }

    pub(crate) async fn place<'a>(&self, thread: &'a ThreadRef) -> PlatformResult<Place<'a>> {
        if let (Some(root), Some(name)) = (&thread.id.topic, thread.route(OPEN))
            && self.opened.get(root).is_none()
        {
            self.opened.insert(root.clone(), self.open_thread(&thread.id.room, root, name).await?);
        }
        self.place_so_far(thread)
    }

    /// Like [`Discord::place`], but it is the channel for as long as no thread has been made.
    pub(crate) fn place_so_far<'a>(&self, thread: &'a ThreadRef) -> PlatformResult<Place<'a>> {
        let topic = thread.id.topic.as_deref();
        let unopened = topic.filter(|root| thread.route(OPEN).is_some() && self.opened.get(*root) != Some(true));
        let reply_to = thread.route(REPLY_TO).or(unopened);
        Ok(Place { channel: typed(topic.filter(|_| reply_to.is_none()).unwrap_or(&thread.id.room))?, reply_to })
    }

    /// The channel that holds a message. A thread's first message is in the parent, except in a forum.
    pub(crate) async fn home(&self, thread: &ThreadRef, message: &str) -> PlatformResult<ChannelId> {
        let is_first = thread.id.topic.as_deref() == Some(message);
        if is_first && (thread.route(OPEN).is_some() || !self.channel(&thread.id.room).await?.is_forum) {
            return typed(&thread.id.room);
        }
        self.channel_of(thread).await
    }

    /// Says whether there is a thread on the message now.
    async fn open_thread(&self, channel: &str, message: &str, name: &str) -> PlatformResult<bool> {
        let route = Route::ChannelMessageThreads { channel_id: typed(channel)?, message_id: typed(message)? };
        match self.api.call(Method::POST, route, |call| call.json(&CreateThread::new(name))).await {
            Ok(IgnoredAny) => Ok(true),
            Err(failed) if failed.code == THREAD_EXISTS => Ok(true),
            Err(Failed { error, .. }) if error.failure.may_pass() => Err(without_effect(error)),
            Err(Failed { error, .. }) => {
                tracing::warn!(channel, "no thread could be made, so the answer goes to the channel: {error}");
                Ok(false)
            }
        }
    }
}
