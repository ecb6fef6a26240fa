//! Rules for single rooms, and the way that settings name a place.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::settings::{ChannelSettings, Id, Respond};
use crate::{Author, InstallId, ThreadRef};

/// What starts the id of every service identity. No event of a platform may carry such an id.
const SERVICE: &str = "service:";

impl Author {
    /// The identity that a turn runs under when nobody asked for it. Access lists name it as `service:NAME`.
    pub fn service(name: &str) -> Self {
        let mut author = Self::new(format!("{SERVICE}{name}"), name);
        author.is_bot = true;
        author
    }

    /// Whether it is a [service identity](Author::service).
    pub fn is_service(&self) -> bool {
        self.id.starts_with(SERVICE)
    }
}

/// How the agent behaves in one room and its threads.
///
/// ```
/// use channels_core::{Room, settings::Respond};
///
/// let alerts = Room::new().respond(Respond::NewThreads).bots(["B0PAGER"]).run_as("alerts").tools(["search_logs"]);
/// assert_eq!(alerts.run_as.as_deref(), Some("alerts"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Room {
    /// Which messages are answered here. The adapter's `respond` by default.
    pub respond: Option<Respond>,
    /// The ids of bots that are answered here, whatever `allow_bots` and `allow` say.
    #[serde(deserialize_with = "ids")]
    #[schemars(with = "Vec<Id>")]
    pub bots: Vec<String>,
    /// What the model is told here, after the agent's own instructions.
    pub instructions: Option<String>,
    /// The only tools that are offered here, by their name or their MCP server's. All by default.
    pub tools: Option<Vec<String>>,
    /// The service identity for a bot's message, and for one that starts a thread without a mention. Its author by default.
    pub run_as: Option<String>,
    /// Whether a message that starts a thread is answered, under `run_as`, even if its author is not on `allow`.
    pub answer_strangers: bool,
}

impl Room {
    /// The id whose rule holds in every shared room that has none of its own.
    pub const ANY: &str = "*";

    /// A rule that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`Room::respond`](#structfield.respond).
    pub fn respond(self, respond: Respond) -> Self {
        Self { respond: Some(respond), ..self }
    }

    /// Sets [`Room::bots`](#structfield.bots).
    pub fn bots(self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { bots: ids.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets [`Room::instructions`](#structfield.instructions).
    pub fn instructions(self, text: impl Into<String>) -> Self {
        Self { instructions: Some(text.into()), ..self }
    }

    /// Sets [`Room::tools`](#structfield.tools).
    pub fn tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { tools: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets [`Room::run_as`](#structfield.run_as).
    pub fn run_as(self, service: impl Into<String>) -> Self {
        Self { run_as: Some(service.into()), ..self }
    }

    /// Sets [`Room::answer_strangers`](#structfield.answer_strangers).
    pub fn answer_strangers(self, answer_strangers: bool) -> Self {
        Self { answer_strangers, ..self }
    }
}

impl ChannelSettings {
    /// The rule that holds in a thread.
    pub fn room_of(&self, thread: &ThreadRef) -> Option<&Room> {
        self.rooms.get(&*thread.id.room).or_else(|| self.rooms.get(Room::ANY).filter(|_| !thread.is_direct()))
    }
}

/// A room, a thread or a person's direct messages, on one of an agent's adapters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Destination {
    /// The adapter's name.
    pub adapter: String,
    /// The room's id. Set this or `user`.
    #[serde(default, deserialize_with = "id")]
    #[schemars(with = "Option<Id>")]
    pub room: Option<String>,
    /// The id of a thread or topic in that room.
    #[serde(default, deserialize_with = "id")]
    #[schemars(with = "Option<Id>")]
    pub thread: Option<String>,
    /// The id of a person, for their direct messages.
    #[serde(default, deserialize_with = "id")]
    #[schemars(with = "Option<Id>")]
    pub user: Option<String>,
    /// The install, if the adapter has several.
    #[serde(default)]
    pub install: InstallId,
}

impl Destination {
    /// A room.
    pub fn room(adapter: impl Into<String>, room: impl Into<String>) -> Self {
        Self { adapter: adapter.into(), room: Some(room.into()), ..Self::default() }
    }

    /// A person's direct messages.
    pub fn user(adapter: impl Into<String>, user: impl Into<String>) -> Self {
        Self { adapter: adapter.into(), user: Some(user.into()), ..Self::default() }
    }

    /// Narrows a room to one thread or topic.
    pub fn in_thread(self, thread: impl Into<String>) -> Self {
        Self { thread: Some(thread.into()), ..self }
    }

    /// Puts it in an install.
    pub fn in_install(self, install: impl Into<InstallId>) -> Self {
        Self { install: install.into(), ..self }
    }
}

fn id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<Id>::deserialize(deserializer)?.map(String::from))
}

fn ids<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(Vec::<Id>::deserialize(deserializer)?.into_iter().map(String::from).collect())
}
