//! A strict platform in memory.

mod builder;
mod calls;
mod inbound;
mod optional;
mod people;
mod platform;
mod rules;

use std::sync::Arc;

use channels_core::adapter::{
    Abilities, Acknowledger, AdapterCx, Call, Delivery, DirectMessages, Downloads, Editor, Failure, History,
    Invitations, Listener, PlatformResult, Post, Profile, Reactions, ReadBack, Received, Refusal, Request, Started,
    Status, Streaming, Threads,
};
use channels_core::{Adapter, Event, MessageId, ThreadRef, async_trait};
use parking_lot::Mutex;

pub use builder::MemoryAdapterBuilder;
use builder::Streams;
pub use calls::{CallRecord, Fault, Op};
pub use people::TestThread;
pub use platform::{Note, Posted};
use platform::{Platform, text_of};
use rules::{check_key, require};

/// An [`Adapter`] that is its own platform, of the kind `memory`.
///
/// It refuses what a platform would, keeps what a person would see, logs every call and fails when told to
/// ([`MemoryAdapter::inject`]). It outlives a runtime, so a clone can be given to the next one after a crash.
#[derive(Clone)]
pub struct MemoryAdapter {
    can: Arc<MemoryAdapterBuilder>,
    platform: Arc<Mutex<Platform>>,
    calls: Arc<Mutex<calls::Calls>>,
    inbound: Arc<inbound::Inbound>,
}

impl Default for MemoryAdapter {
    fn default() -> Self {
        Self::builder().build()
    }
}

impl MemoryAdapter {
    /// The platform that [`MemoryAdapter::builder`] starts from.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts from a platform with 4,000 characters a message, edits, cards, files, a status, read-back, history,
    /// reactions, downloads, private notes and direct messages. It has no streams, drafts, idempotency keys, rate
    /// limits or listener.
    pub fn builder() -> MemoryAdapterBuilder {
        MemoryAdapterBuilder::new(true)
    }

    /// Starts from a platform that can only post text.
    pub fn bare() -> MemoryAdapterBuilder {
        MemoryAdapterBuilder::new(false)
    }
}

#[async_trait]
impl Adapter for MemoryAdapter {
    fn profile(&self) -> &Profile {
        &self.can.profile
    }

    fn abilities(&self, _thread: &ThreadRef) -> Abilities<'_> {
        let can = &*self.can;
        let mut abilities = Abilities::new(&*can.dialect, can.post_limit);
        abilities.edit_limit = can.edit_limit;
        abilities.plain_limit = can.plain_limit;
        abilities.cards = can.cards;
        abilities.action_bytes = can.action_bytes;
        abilities.file_bytes = can.file_bytes;
        abilities.status = can.status;
        abilities.streaming = match can.streams {
            Streams::None => None,
            Streams::Native { limit, lifetime } => Some(Streaming::Native { streamer: self, limit, lifetime }),
            Streams::Drafts { refresh } => Some(Streaming::Drafts { drafts: self, refresh }),
        };
        abilities
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        self.call(Op::Start, None, "", |_| Ok(())).await?;
        let started = Started { summary: "in memory".into(), handle: Some(cx.user_name().into()), links: Vec::new() };
        self.inbound.cx.send_replace(Some(cx));
        Ok(started)
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        self.decode(&request).map(Received::events)
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        self.call(Call::Post, Some(thread), &text_of(post.content), |platform| {
            require(self.can.profile.delivery == Delivery::Sent, Failure::Rejected, "there is nowhere to send to")?;
            check_key(post.key)?;
            self.can.check(post.content, self.can.post_limit)?;
            if self.can.idempotency_keys
                && let Some(first) = platform.screen(thread).with_key(post.key)
            {
                return Ok(Some(first));
            }
            let id = platform.add(thread, post.role, Some(post.key));
            let screen = platform.screen(thread);
            screen.draft = None;
            screen.status.take_if(|_| self.can.status.is_some_and(|kind| !kind.needs_clearing));
            screen.change(&id, |posted| {
                posted.show(post.content);
                Ok(())
            })?;
            Ok(Some(id))
        })
        .await
    }

    async fn enrich(&self, event: &mut Event) -> PlatformResult<()> {
        self.call(Op::Enrich, Some(&event.thread), "", |_| Ok(())).await
    }

    fn listener(&self) -> Option<&dyn Listener> {
        self.can.listener.then_some(self)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        self.can.editor.then_some(self)
    }

    fn status(&self) -> Option<&dyn Status> {
        self.can.status.is_some().then_some(self)
    }

    fn read_back(&self) -> Option<&dyn ReadBack> {
        self.can.read_back.then_some(self)
    }

    fn history(&self) -> Option<&dyn History> {
        self.can.history.then_some(self)
    }

    fn reactions(&self) -> Option<&dyn Reactions> {
        self.can.reactions.then_some(self)
    }

    fn downloads(&self) -> Option<&dyn Downloads> {
        self.can.downloads.then_some(self)
    }

    fn acknowledger(&self) -> Option<&dyn Acknowledger> {
        self.can.acknowledger.then_some(self)
    }

    fn invitations(&self) -> Option<&dyn Invitations> {
        self.can.invitations.then_some(self)
    }

    fn threads(&self) -> Option<&dyn Threads> {
        self.can.threads.then_some(self)
    }

    fn direct_messages(&self) -> Option<&dyn DirectMessages> {
        self.can.direct_messages.then_some(self)
    }
}
