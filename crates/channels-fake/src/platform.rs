//! What tests need from a fake platform.

use channels_core::adapter::Request;
use channels_core::{AdapterFactory, Bytes, Channel, Env, File, Result, async_trait};
use serde_json::Value;

use crate::Wire;

/// A fake of one platform, on which people talk to the bot.
///
/// Each `conversation` is a thread of its own with one person, and comes into being when they first write. A
/// benchmark has thousands, so no method may take time that grows with the other conversations.
///
/// Tests are only as strict as the fake: have it refuse what the platform refuses, above all text that is too long.
#[async_trait]
pub trait FakePlatform: Send + Sync + 'static {
    /// The adapter's factory.
    fn factory(&self) -> AdapterFactory;

    /// The adapter's own settings that point it at this fake, from any process and with no variable set.
    fn settings(&self) -> Value;

    /// The `public_url` that the server must have, if the adapter needs one. Nothing listens there.
    fn public_url(&self) -> Option<&str> {
        None
    }

    /// Whether a text can carry its send's key. If not, a read-back goes by the words, and so cannot find a preview.
    fn keeps_keys(&self) -> bool {
        true
    }

    /// A new adapter that talks to this fake.
    fn adapter(&self) -> Result<Channel> {
        Ok((self.factory().build)(self.settings(), &Env::default())?)
    }

    /// The person writes this text, with whatever addresses it to the bot. Nothing is delivered yet.
    fn say(&self, conversation: usize, text: &str) -> Payload;

    /// The person sends the bot this file. `None` if the platform carries no files.
    fn share(&self, _conversation: usize, _file: &File) -> Option<Payload> {
        None
    }

    /// The person presses the button with this label. `None` while there is no such button.
    async fn press(&self, _server: &Wire, _conversation: usize, _label: &str) -> Option<Payload> {
        None
    }

    /// A genuine delivery of this text, which is no valid event and may not be JSON.
    fn malformed(&self, body: &str) -> Payload {
        body.into()
    }

    /// A well-formed event of a kind that the adapter has never heard of, if the platform could add one.
    fn unknown(&self) -> Option<Payload>;

    /// The event that tells of the bot's own latest message there, if the platform sends one.
    fn echo(&self, conversation: usize) -> Option<Payload>;

    /// Gives the signed request that carries a payload, or pushes it down a socket or to a poller and gives `None`.
    /// A second call for the same payload is a redelivery, so vary what the platform would.
    fn deliver(&self, server: &Wire, payload: &Payload) -> Option<Request>;

    /// Requests for this payload that must be refused: another secret, a changed body, an old timestamp. A fake whose
    /// events all come by socket or poll has none.
    fn forge(&self, server: &Wire, payload: &Payload) -> Vec<Request>;

    /// The bot's messages there as the person sees them now, oldest first, a draft included.
    async fn seen(&self, server: &Wire, conversation: usize) -> Vec<Shown>;

    /// Has the next call that posts a message go wrong. It is never called if delivery is tailed.
    ///
    /// An adapter that renews its token makes a refused call once more, so inject [`Trouble::Revoked`] twice.
    fn inject(&self, trouble: Trouble);

    /// Every token and secret that the adapter holds.
    fn secrets(&self) -> Vec<String>;

    /// How many calls the bot has made to the platform.
    fn calls(&self) -> usize;

    /// Whether what is delivered now would reach the bot: false until it has opened the socket that events take.
    fn is_connected(&self) -> bool {
        true
    }
}

/// Something that happened on a platform, before it is signed and delivered. Make it from its body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Payload {
    /// What the body does not say, such as an event's name. It means something only to the fake that made it.
    pub kind: String,
    /// Its body.
    pub body: String,
}

impl Payload {
    /// A payload with a kind.
    pub fn new(kind: impl Into<String>, body: impl ToString) -> Self {
        Self { kind: kind.into(), body: body.to_string() }
    }

    /// The body, or null if it is not JSON.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

impl From<&str> for Payload {
    fn from(body: &str) -> Self {
        Self::new("", body)
    }
}

impl From<String> for Payload {
    fn from(body: String) -> Self {
        Self { kind: String::new(), body }
    }
}

impl From<Value> for Payload {
    fn from(body: Value) -> Self {
        Self::new("", body)
    }
}

/// One of the bot's messages. Make it from its text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shown {
    /// Its text, with or without markup.
    pub text: String,
    /// Whether it notified a whole room or team.
    pub notifies_room: bool,
    /// The bytes of its files.
    pub files: Vec<Bytes>,
}

impl Shown {
    /// Sets [`Shown::notifies_room`], for a platform that has such mentions.
    #[must_use]
    pub fn notifying_room(self, notifies_room: bool) -> Self {
        Self { notifies_room, ..self }
    }

    /// Sets [`Shown::files`].
    #[must_use]
    pub fn with_files(self, files: impl IntoIterator<Item = Bytes>) -> Self {
        Self { files: files.into_iter().collect(), ..self }
    }
}

impl<T: Into<String>> From<T> for Shown {
    fn from(text: T) -> Self {
        Self { text: text.into(), notifies_room: false, files: Vec::new() }
    }
}

/// What goes wrong with one call. As a [`Fault`](crate::Fault) it takes its usual HTTP form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// It is refused with the platform's rate limit, and a wait of one second.
    RateLimit,
    /// It gets 503 and has no effect.
    Outage,
    /// It has its effect, and the connection breaks before the answer.
    LostResponse,
    /// It has its effect, and is never answered.
    NoResponse,
    /// It is refused as if the token had been revoked.
    Revoked,
}
