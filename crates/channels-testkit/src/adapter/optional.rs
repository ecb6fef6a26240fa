//! The optional abilities.

use channels_core::adapter::{
    Acknowledger, Call, Content, DirectMessages, Downloads, Drafts, Editor, Failure, History, HistoryPage, Invitations,
    PlatformResult, Post, Reactions, ReadBack, Role, SendKey, Status, StreamUpdate, Streamer, Text,
};
use channels_core::{
    Action, Attachment, Author, Bytes, InstallId, MessageId, ThreadKind, ThreadRef, Timestamp, UserId, async_trait,
};

use super::builder::Streams;
use super::platform::{Item, Note, Posted, text_of};
use super::rules::{check_key, require};
use super::{MemoryAdapter, Op};
use crate::clock::now;

#[async_trait]
impl Editor for MemoryAdapter {
    async fn edit(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        content: Content<'_>,
        key: Option<&SendKey>,
    ) -> PlatformResult<()> {
        self.call(Call::Edit, Some(thread), &text_of(content), |platform| {
            platform.screen(thread).change(message, |posted| {
                require(!posted.streaming, Failure::Rejected, "a live stream cannot be edited")?;
                require(!matches!(content, Content::File(_)), Failure::Rejected, "an edit cannot add a file")?;
                key.map_or(Ok(()), check_key)?;
                self.can.check(content, self.can.edit_limit)?;
                posted.show(content);
                posted.key = key.cloned().or(posted.key.take());
                Ok(())
            })
        })
        .await
    }

    async fn delete(&self, thread: &ThreadRef, message: &MessageId) -> PlatformResult<()> {
        self.call(Call::Edit, Some(thread), "", |platform| {
            let screen = platform.screen(thread);
            if !screen.deleted.contains(message) {
                screen.posted(message)?;
                screen.items.retain(|item| item.id() != message);
                screen.deleted.push(message.clone());
            }
            Ok(())
        })
        .await
    }
}

impl MemoryAdapter {
    fn check_stream(&self, text: &str) -> PlatformResult<()> {
        match self.can.streams {
            Streams::Native { limit, .. } => self.can.check_length(text, limit),
            _ => Err(Failure::Rejected.because("there are no native streams")),
        }
    }

    /// Goes by the delta alone, so that one that is sent twice shows twice.
    fn grow(&self, posted: &mut Posted, update: StreamUpdate<'_>) -> PlatformResult<()> {
        require(posted.streaming, Failure::StreamEnded, "the message is not streaming")?;
        let text = format!("{}{}", posted.text, update.delta);
        self.check_stream(&text)?;
        posted.text = text;
        for task in update.tasks {
            match posted.tasks.iter_mut().find(|known| known.id == task.id) {
                Some(known) => *known = task.clone(),
                None => posted.tasks.push(task.clone()),
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Streamer for MemoryAdapter {
    async fn open(&self, thread: &ThreadRef, update: StreamUpdate<'_>) -> PlatformResult<MessageId> {
        self.call(Call::OpenStream, Some(thread), update.delta, |platform| {
            self.check_stream(update.delta)?;
            let id = platform.add(thread, Role::Answer, None);
            platform.live.push((thread.id.clone(), id.clone(), now()));
            let screen = platform.screen(thread);
            screen.opened.insert(id.clone(), now());
            screen.change(&id, |posted| {
                posted.streaming = true;
                self.grow(posted, update)
            })?;
            Ok(id)
        })
        .await
    }

    async fn append(&self, thread: &ThreadRef, message: &MessageId, update: StreamUpdate<'_>) -> PlatformResult<()> {
        self.call(Call::UpdateStream, Some(thread), update.delta, |platform| {
            platform.screen(thread).change(message, |posted| self.grow(posted, update))
        })
        .await
    }

    async fn close(
        &self,
        thread: &ThreadRef,
        message: &MessageId,
        update: StreamUpdate<'_>,
        key: &SendKey,
    ) -> PlatformResult<()> {
        self.call(Call::CloseStream, Some(thread), update.delta, |platform| {
            check_key(key)?;
            platform.screen(thread).change(message, |posted| {
                self.grow(posted, update)?;
                (posted.streaming, posted.key) = (false, Some(key.clone()));
                Ok(())
            })?;
            platform.live.retain(|(_, id, _)| id != message);
            Ok(())
        })
        .await
    }
}

#[async_trait]
impl Drafts for MemoryAdapter {
    async fn draft(&self, thread: &ThreadRef, id: u32, text: Text<'_>) -> PlatformResult<()> {
        self.call(Call::UpdateStream, Some(thread), text.body, |platform| {
            require(id != 0, Failure::Rejected, "a draft's id is never zero")?;
            self.can.check(Content::Text(text), self.can.post_limit)?;
            let screen = platform.screen(thread);
            if screen.draft.replace(text.body.into()).as_deref() != Some(text.body) {
                screen.versions.push(text.body.into());
            }
            Ok(())
        })
        .await
    }
}

#[async_trait]
impl Status for MemoryAdapter {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        self.call(Call::Status, Some(thread), text.unwrap_or_default(), |platform| {
            platform.screen(thread).status = text.map(str::to_owned);
            Ok(())
        })
        .await
    }
}

#[async_trait]
impl ReadBack for MemoryAdapter {
    async fn find(&self, thread: &ThreadRef, post: Post<'_>, _since: Timestamp) -> PlatformResult<Option<MessageId>> {
        self.call(Call::Read, Some(thread), "", |platform| Ok(platform.screen(thread).with_key(post.key))).await
    }

    async fn stray_streams(&self, thread: &ThreadRef, since: Timestamp) -> PlatformResult<Vec<MessageId>> {
        self.call(Call::Read, Some(thread), "", |platform| {
            let screen = platform.screen(thread);
            let unkeyed = screen.ours().filter(|posted| posted.key.is_none());
            let mut ids: Vec<_> = unkeyed.map(|posted| posted.id.clone()).collect();
            ids.retain(|id| screen.opened.get(id).is_some_and(|opened| *opened >= since));
            Ok(ids)
        })
        .await
    }
}

#[async_trait]
impl History for MemoryAdapter {
    async fn read(&self, thread: &ThreadRef, before: Option<&MessageId>, limit: usize) -> PlatformResult<HistoryPage> {
        self.call(Op::History, Some(thread), "", |platform| {
            let earlier = platform.screen(thread).items.iter().take_while(|item| Some(item.id()) != before);
            let mut messages: Vec<_> = earlier.map(Item::as_history).collect();
            let omitted = messages.len().saturating_sub(limit.max(1));
            if omitted > 0 {
                messages.drain(1..=omitted);
            }
            Ok(HistoryPage { messages, omitted, partial: false })
        })
        .await
    }
}

#[async_trait]
impl Reactions for MemoryAdapter {
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        self.call(Call::React, Some(thread), emoji, |platform| {
            let screen = platform.screen(thread);
            require(screen.items.iter().any(|item| item.id() == message), Failure::MessageGone, "no such message")?;
            let reaction = (message.clone(), emoji.to_owned());
            screen.reactions.retain(|known| *known != reaction);
            screen.reactions.extend(add.then_some(reaction));
            Ok(())
        })
        .await
    }
}

#[async_trait]
impl Downloads for MemoryAdapter {
    async fn download(&self, thread: &ThreadRef, attachment: &Attachment, max_bytes: u64) -> PlatformResult<Bytes> {
        self.call(Op::Download, Some(thread), &attachment.name, |platform| {
            let handle = attachment.source.locator();
            let bytes = platform.uploads.get(handle).ok_or_else(|| Failure::Rejected.because("no such file"))?;
            require(bytes.len() as u64 <= max_bytes, Failure::TooLong, "the file is too large")?;
            Ok(bytes.clone())
        })
        .await
    }
}

#[async_trait]
impl Acknowledger for MemoryAdapter {
    async fn acknowledge(
        &self,
        thread: &ThreadRef,
        author: &Author,
        _action: &Action,
        note: Option<&str>,
    ) -> PlatformResult<()> {
        self.call(Op::Acknowledge, Some(thread), note.unwrap_or_default(), |platform| {
            platform.screen(thread).notes.extend(note.map(|text| Note { to: author.id.clone(), text: text.into() }));
            Ok(())
        })
        .await
    }
}

pub(super) fn direct_thread(user: &str) -> ThreadRef {
    ThreadRef::new(ThreadKind::Direct, format!("dm-{user}"))
}

#[async_trait]
impl DirectMessages for MemoryAdapter {
    async fn open(&self, install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        self.call(Op::OpenDirect, None, user, |_| Ok(direct_thread(user).with_install(install.clone()))).await
    }
}

#[async_trait]
impl Invitations for MemoryAdapter {
    async fn invite(&self, thread: &ThreadRef, key: &SendKey) -> PlatformResult<Option<MessageId>> {
        let text = Text { body: "[invitation]", format: Default::default(), mass_mentions: false };
        channels_core::Adapter::send(self, thread, Post { key, content: Content::Text(text), role: Role::Notice }).await
    }
}

impl channels_core::adapter::Threads for MemoryAdapter {
    fn under(&self, room: &ThreadRef, message: &MessageId, _title: &str) -> ThreadRef {
        ThreadRef::new(ThreadKind::Thread, room.id.room.clone())
            .with_install(room.id.install.clone())
            .with_topic(&**message)
    }
}
