//! Choosing what the platform can do.

use std::sync::Arc;
use std::time::Duration;

use channels_core::adapter::{Delivery, Profile, Rate, StatusKind};
use channels_markdown::{CommonMark, Dialect, Limit};

use super::MemoryAdapter;

#[derive(Clone, Copy)]
pub(super) enum Streams {
    None,
    Native { limit: Limit, lifetime: Duration },
    Drafts { refresh: Duration },
}

/// Chooses the abilities of a [`MemoryAdapter`].
#[derive(Clone)]
#[must_use]
pub struct MemoryAdapterBuilder {
    pub(super) profile: Profile,
    pub(super) dialect: Arc<dyn Dialect>,
    pub(super) post_limit: Limit,
    pub(super) edit_limit: Limit,
    pub(super) plain_limit: Limit,
    pub(super) card_limit: Limit,
    pub(super) streams: Streams,
    pub(super) status: Option<StatusKind>,
    pub(super) action_bytes: usize,
    pub(super) file_bytes: u64,
    pub(super) editor: bool,
    pub(super) cards: bool,
    pub(super) read_back: bool,
    pub(super) idempotency_keys: bool,
    pub(super) history: bool,
    pub(super) reactions: bool,
    pub(super) downloads: bool,
    pub(super) acknowledger: bool,
    pub(super) direct_messages: bool,
    pub(super) invitations: bool,
    pub(super) threads: bool,
    pub(super) listener: bool,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        pub fn $name(self, $name: $type) -> Self {
            Self { $name, ..self }
        }
    )*};
}

impl MemoryAdapterBuilder {
    pub(super) fn new(able: bool) -> Self {
        let mut profile = Profile::new("memory", "Memory");
        profile.open_to_strangers = false;
        let limit = Limit::chars(4000);
        Self {
            profile,
            dialect: Arc::new(CommonMark::FULL),
            post_limit: limit,
            edit_limit: limit,
            plain_limit: limit,
            card_limit: Limit::chars(usize::MAX),
            streams: Streams::None,
            status: able.then_some(StatusKind { refresh: None, needs_clearing: true, shows_text: true }),
            action_bytes: usize::MAX,
            file_bytes: if able { 50 << 20 } else { 0 },
            editor: able,
            cards: able,
            read_back: able,
            idempotency_keys: false,
            history: able,
            reactions: able,
            downloads: able,
            acknowledger: able,
            direct_messages: able,
            invitations: false,
            threads: able,
            listener: false,
        }
    }

    setters! {
        /// The longest formatted post.
        post_limit: Limit,
        /// The longest formatted edit.
        edit_limit: Limit,
        /// The longest plain post or edit.
        plain_limit: Limit,
        /// The longest card, measured as Markdown.
        card_limit: Limit,
        /// How the status behaves, if there is one.
        status: Option<StatusKind>,
        /// The most bytes in a button's id and value.
        action_bytes: usize,
        /// The largest file that can be sent. Zero for none.
        file_bytes: u64,
        /// Whether messages can be edited and deleted.
        editor: bool,
        /// Whether cards can be sent.
        cards: bool,
        /// Whether a send can be found by its key.
        read_back: bool,
        /// Whether a second post with the same key returns the first.
        idempotency_keys: bool,
        /// Whether earlier messages can be read.
        history: bool,
        /// Whether the bot can react.
        reactions: bool,
        /// Whether attachments can be fetched.
        downloads: bool,
        /// Whether a press of a button can be answered privately.
        acknowledger: bool,
        /// Whether the bot can open a direct thread.
        direct_messages: bool,
        /// Whether a person can be asked to write, which shows as the message `[invitation]`.
        invitations: bool,
        /// Whether the bot can open a thread under its message, whose topic is that message's id.
        threads: bool,
        /// Whether it has a connection, which lasts until [`MemoryAdapter::disconnect`].
        listener: bool,
    }

    /// One limit for posts, edits and plain text.
    pub fn limit(self, limit: Limit) -> Self {
        self.post_limit(limit).edit_limit(limit).plain_limit(limit)
    }

    /// How Markdown is written. CommonMark by default.
    pub fn dialect(self, dialect: impl Dialect + 'static) -> Self {
        Self { dialect: Arc::new(dialect), ..self }
    }

    /// Streams that take deltas and end by themselves after `lifetime`. Turns streaming on by default.
    pub fn native_streams(self, limit: Limit, lifetime: Duration) -> Self {
        Self { streams: Streams::Native { limit, lifetime }, ..self }.streams_by_default(true)
    }

    /// Drafts, which vanish at the next post. Turns streaming on by default.
    pub fn drafts(self, refresh: Duration) -> Self {
        Self { streams: Streams::Drafts { refresh }, ..self }.streams_by_default(true)
    }

    /// Changes anything in the profile.
    pub fn profile(mut self, change: impl FnOnce(&mut Profile)) -> Self {
        change(&mut self.profile);
        self
    }

    /// Sets [`Profile::streams_by_default`].
    pub fn streams_by_default(self, streams: bool) -> Self {
        self.profile(|profile| profile.streams_by_default = streams)
    }

    /// Publishes a rate limit, and refuses calls that go over it.
    pub fn rate(self, rate: Rate) -> Self {
        self.profile(|profile| profile.rates.push(rate))
    }

    /// Sets [`Profile::open_to_strangers`], which is off by default.
    pub fn open_to_strangers(self, open: bool) -> Self {
        self.profile(|profile| profile.open_to_strangers = open)
    }

    /// Makes delivery [`Delivery::Tailed`]: posts are refused, and [`crate::TestThread::lines`] has the replies.
    pub fn tailed(self) -> Self {
        self.profile(|profile| profile.delivery = Delivery::Tailed)
    }

    /// The adapter.
    pub fn build(mut self) -> MemoryAdapter {
        self.profile.idempotent_sends |= self.idempotency_keys;
        MemoryAdapter { can: Arc::new(self), platform: Arc::default(), calls: Arc::default(), inbound: Arc::default() }
    }
}
