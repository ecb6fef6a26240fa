//! Which conversation a post belongs to, and who wrote it.

use channels_adapter_kit::json::Fields;
use channels_core::adapter::{DirectMessages, Failure, PlatformResult};
use channels_core::{Author, Event, EventKind, InstallId, ThreadKind, ThreadRef, UserId, async_trait};
use serde_json::Value;

use crate::adapter::Site;
use crate::{Mattermost, decode};

/// In a route: the thread of a DM that replies go to. The DM stays one conversation.
const ROOT: &str = "root";

/// The post that this thread's replies hang from, or nothing.
pub(crate) fn root(thread: &ThreadRef) -> &str {
    thread.id.topic.as_deref().or(thread.route(ROOT)).unwrap_or_default()
}

pub(crate) fn thread(channel: &str, is_direct: bool, root: &str) -> ThreadRef {
    match (is_direct, root) {
        (true, "") => ThreadRef::new(ThreadKind::Direct, channel),
        (true, root) => ThreadRef::new(ThreadKind::Direct, channel).with_route(ROOT, root),
        (false, "") => ThreadRef::new(ThreadKind::Room, channel),
        (false, root) => ThreadRef::new(ThreadKind::Thread, channel).with_topic(root),
    }
}

impl Mattermost {
    /// The conversation of a post that has this root, or none.
    pub(crate) fn place(&self, channel: &str, is_direct: bool, post: &str, root: &str) -> ThreadRef {
        thread(channel, is_direct, if root.is_empty() && self.threads && !is_direct { post } else { root })
    }

    /// The event for a new post, unless it is the bot's own or the server's.
    pub(crate) fn posted(&self, post: &Value, is_direct: bool, site: &Site) -> Option<Event> {
        let author = decode::author(post, site).filter(|author| !author.is_self)?;
        let mut message = decode::message(post, site)?;
        let thread = self.place(post.given("channel_id")?, is_direct, &message.id, post.string("root_id"));
        message.starts_thread = thread.id.topic.as_deref() == Some(&*message.id);
        Some(Event::new(message.id.to_string(), thread, author, EventKind::Message(message)))
    }

    /// The conversation of an earlier post. Not every event says what its root is.
    pub(crate) async fn locate(&self, channel: &str, post: &str, root: Option<&str>) -> Option<ThreadRef> {
        let ask = || async { Ok(self.api.get(&["channels", channel]).read::<Value>().await?["type"] == "D") };
        let is_direct = self.directs.briefly(&channel.to_owned(), ask).await?;
        let ask = || async { Ok(self.api.get(&["posts", post]).read::<Value>().await?.string("root_id").to_owned()) };
        let root = match root {
            Some(root) => root.to_owned(),
            None => self.roots.briefly(&post.to_owned(), ask).await?,
        };
        Some(self.place(channel, is_direct, post, &root))
    }

    /// Gives an author who has no name their user name, by which a reply can mention them.
    pub(crate) async fn name(&self, author: &mut Author) {
        if author.name.is_empty() {
            let id = author.id.to_string();
            let ask =
                || async { Ok(self.api.get(&["users", &id]).read::<Value>().await?.string("username").to_owned()) };
            author.name = self.names.briefly(&id, ask).await.unwrap_or(id.clone());
        }
    }
}

#[async_trait]
impl DirectMessages for Mattermost {
    async fn open(&self, _install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        let site = self.live.get()?;
        let call = self.api.post(&["channels", "direct"]).json(&[&*site.id, &**user]);
        let channel: Value = call.without_effect().read().await?;
        Ok(thread(channel.given("id").ok_or_else(|| Failure::Transient.because("the DM has no id"))?, true, ""))
    }
}
