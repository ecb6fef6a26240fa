//! The terminal as a platform. It reads its replies from the transcript, which says when a turn is over.

use std::sync::{Arc, OnceLock};

use channels_agent::adapter::{
    Abilities, AdapterCx, Delivery, Failure, PlatformResult, Post, Profile, Received, Refusal, Request, Started,
};
use channels_agent::markdown::{Limit, Plain};
use channels_agent::{Adapter, Channel, ChannelExt, MessageId, ThreadRef, async_trait};

#[derive(Clone)]
pub struct TerminalAdapter {
    profile: Profile,
    cx: Arc<OnceLock<AdapterCx>>,
}

impl Default for TerminalAdapter {
    fn default() -> Self {
        let mut profile = Profile::new("terminal", "a terminal");
        profile.delivery = Delivery::Tailed;
        profile.open_to_strangers = false;
        profile.streams_by_default = true;
        Self { profile, cx: Arc::default() }
    }
}

impl TerminalAdapter {
    /// The channel on which only this person talks.
    pub fn channel(&self, user: &str) -> Channel {
        self.clone().allow([user])
    }

    /// The runtime, once it has started.
    pub fn cx(&self) -> Option<&AdapterCx> {
        self.cx.get()
    }
}

#[async_trait]
impl Adapter for TerminalAdapter {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _: &ThreadRef) -> Abilities<'_> {
        Abilities::new(&Plain, Limit::bytes(usize::MAX))
    }

    async fn start(&self, cx: AdapterCx) -> PlatformResult<Started> {
        self.cx.get_or_init(|| cx);
        Ok(Started::default())
    }

    async fn receive(&self, _: Request) -> Result<Received, Refusal> {
        Err(Refusal::not_found())
    }

    async fn send(&self, _: &ThreadRef, _: Post<'_>) -> PlatformResult<Option<MessageId>> {
        Err(Failure::Rejected.because("the terminal reads its replies from the transcript"))
    }
}
