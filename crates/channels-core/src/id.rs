use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub struct $name(pub String);

        impl $name {
            /// Whether the id is the empty string.
            pub fn is_empty(&self) -> bool {
                self.0.is_empty()
            }
        }

        impl Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }
    };
}

id! {
    /// Selects the credentials: one customer's workspace or bot. Empty for an adapter with one set of them.
    InstallId
}
id! {
    /// A channel, group, repository or direct chat, as the platform names it.
    RoomId
}
id! {
    /// A person or bot, as the platform names it.
    UserId
}
id! {
    /// A message, unique at least within its room.
    MessageId
}

/// The stable identity of a thread. Each one is a conversation with its own memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ThreadId {
    /// The install that it belongs to.
    #[serde(default, skip_serializing_if = "InstallId::is_empty")]
    pub install: InstallId,
    /// The room that it is in.
    pub room: RoomId,
    /// The thread or topic within the room. `None` is the room itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
}

impl ThreadId {
    /// Its name within its install: the room, then `#` and the topic if it has one.
    pub fn name(&self) -> String {
        let mut name = self.room.replace('%', "%25").replace('#', "%23");
        if let Some(topic) = &self.topic {
            name.extend(["#", topic]);
        }
        name
    }

    /// The thread with this [`ThreadId::name`].
    pub fn named(install: InstallId, name: &str) -> Self {
        let (room, topic) = name.split_once('#').map_or((name, None), |(room, topic)| (room, Some(topic.to_owned())));
        Self { install, room: room.replace("%23", "#").replace("%25", "%").into(), topic }
    }
}

/// Who can read a thread, which decides what is answered by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ThreadKind {
    /// One person and the bot. Every message is answered.
    Direct,
    /// A shared thread on one subject. After a mention, every message is answered.
    Thread,
    /// A whole busy room. Only mentions and replies to the bot are answered.
    Room,
}

/// What an adapter needs to reply and nobody else reads: a service URL, a recipient, the message to quote.
/// It is stored with each event and each send, so it holds no long-lived secret.
/// It is a map whose clones share it until one is changed, since a turn holds its thread in many places.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Route(Arc<BTreeMap<String, String>>);

impl Route {
    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Deref for Route {
    type Target = BTreeMap<String, String>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Route {
    fn deref_mut(&mut self) -> &mut Self::Target {
        Arc::make_mut(&mut self.0)
    }
}

/// A thread, and how to reach it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ThreadRef {
    /// Its identity.
    pub id: ThreadId,
    /// Who can read it.
    pub kind: ThreadKind,
    /// The adapter's own data.
    #[serde(default, skip_serializing_if = "Route::is_empty")]
    pub route: Route,
    /// The thread that this one branched or moved from. A new conversation starts with that one's memory,
    /// so everyone here must have been able to read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub continues: Option<Box<ThreadId>>,
}

impl ThreadRef {
    /// A room itself.
    pub fn new(kind: ThreadKind, room: impl Into<RoomId>) -> Self {
        let id = ThreadId { install: InstallId::default(), room: room.into(), topic: None };
        Self { id, kind, route: Route::default(), continues: None }
    }

    /// Narrows it to one thread or topic.
    pub fn with_topic(mut self, topic: impl Into<String>) -> Self {
        self.id.topic = Some(topic.into());
        self
    }

    /// Puts it in an install.
    pub fn with_install(mut self, install: impl Into<InstallId>) -> Self {
        self.id.install = install.into();
        self
    }

    /// Adds one piece of route data.
    pub fn with_route(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.route.insert(key.into(), value.into());
        self
    }

    /// Sets [`ThreadRef::continues`].
    pub fn continuing(mut self, earlier: ThreadId) -> Self {
        self.continues = Some(Box::new(earlier));
        self
    }

    /// One piece of route data.
    pub fn route(&self, key: &str) -> Option<&str> {
        self.route.get(key).map(String::as_str)
    }

    /// Whether only one person and the bot are here.
    pub fn is_direct(&self) -> bool {
        self.kind == ThreadKind::Direct
    }
}
