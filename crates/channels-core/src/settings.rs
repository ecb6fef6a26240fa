//! The settings that every channel has. Set them with [`crate::ChannelExt`] or in the adapter's table.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

use crate::{Author, Room, ThreadRef};

/// The settings that every channel has. `None` leaves the choice to the adapter's profile.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ChannelSettings {
    /// Who may talk to the agent: user ids, room ids and `role:NAME` entries, or "anyone".
    pub allow: Option<Allow>,
    /// Which messages in shared threads and rooms are answered.
    pub respond: Option<Respond>,
    /// Rules for single rooms, by id. That of "*" holds in every other shared room.
    pub rooms: BTreeMap<String, Room>,
    /// Whether other bots are answered.
    pub allow_bots: bool,
    /// How many turns in a row other bots may start before a person has to speak.
    pub max_bot_turns: u32,
    /// Whether the agent's text may notify a whole room.
    pub allow_mass_mentions: bool,
    /// Whether to keep under the platform's published rates. A 429 is always obeyed.
    pub pacing: bool,
    /// Whether to keep a socket or poller open where the adapter has one.
    pub gateway: bool,
    /// Whether a reply shows while it is being written.
    pub streaming: Option<bool>,
    /// The least time between two updates of a streamed reply.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub update_interval: Option<Duration>,
    /// The text that a streamed reply shows until its first words.
    pub placeholder: Option<String>,
    /// Whether the final text is Markdown or literal.
    pub text_format: TextFormat,
    /// Whether the reply's text is posted at all.
    pub text_display: TextDisplay,
    /// How tool calls are shown.
    pub tool_display: Option<ToolDisplayMode>,
    /// Whether the channel offers its reaction tools. They are never added to an agent by themselves.
    pub tools: bool,
    /// Whether to show that the agent is working.
    pub typing_status: bool,
    /// How long a delivery is recognised as a repeat.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub dedupe_ttl: Option<Duration>,
    /// Which other origins' pages may call this channel's routes.
    pub cors: Option<Cors>,
}

impl Default for ChannelSettings {
    fn default() -> Self {
        Self {
            allow: None,
            respond: None,
            rooms: BTreeMap::new(),
            allow_bots: false,
            max_bot_turns: 5,
            allow_mass_mentions: false,
            pacing: true,
            gateway: true,
            streaming: None,
            update_interval: None,
            placeholder: None,
            text_format: TextFormat::default(),
            text_display: TextDisplay::default(),
            tool_display: None,
            tools: true,
            typing_status: true,
            dedupe_ttl: None,
            cors: None,
        }
    }
}

/// Who is let in.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "WordOrList")]
pub enum Allow {
    /// Everyone who can reach the bot.
    Anyone,
    /// User ids, room ids and `role:NAME` entries.
    Only(Vec<String>),
}

impl Allow {
    /// Whether this sender, in this thread, is let in.
    pub fn permits(&self, author: &Author, thread: &ThreadRef) -> bool {
        match self {
            Self::Anyone => true,
            Self::Only(entries) => entries.iter().any(|entry| author.is(entry) || *entry == *thread.id.room),
        }
    }
}

impl Author {
    /// Whether an entry of an access list, a user id or `role:NAME`, names this sender.
    pub fn is(&self, entry: &str) -> bool {
        match entry.strip_prefix("role:") {
            Some(role) => self.roles.iter().any(|held| held == role),
            None => entry == &*self.id,
        }
    }
}

impl<T: Into<String>, const N: usize> From<[T; N]> for Allow {
    fn from(entries: [T; N]) -> Self {
        Self::Only(entries.map(Into::into).into())
    }
}

impl From<Vec<String>> for Allow {
    fn from(entries: Vec<String>) -> Self {
        Self::Only(entries)
    }
}

/// A setting that is a keyword or a list of ids. People write numeric ids without quotes, so both are read.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a keyword such as \"anyone\", or a list of ids")]
pub(crate) enum WordOrList {
    Word(String),
    List(Vec<Id>),
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
#[serde(untagged, expecting = "expected an id, as a string or a whole number")]
pub(crate) enum Id {
    Text(String),
    Number(i64),
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        match id {
            Id::Text(text) => text,
            Id::Number(number) => number.to_string(),
        }
    }
}

impl WordOrList {
    pub(crate) fn schema(words: &[&str]) -> Schema {
        json_schema!({ "anyOf": [{ "enum": words }, { "type": "array", "items": { "type": ["string", "integer"] } }] })
    }
}

impl TryFrom<WordOrList> for Allow {
    type Error = String;

    fn try_from(value: WordOrList) -> Result<Self, String> {
        match value {
            WordOrList::Word(word) if word.eq_ignore_ascii_case("anyone") => Ok(Self::Anyone),
            WordOrList::Word(word) => Err(format!("expected \"anyone\" or a list, such as [{word:?}]")),
            WordOrList::List(ids) => Ok(Self::Only(ids.into_iter().map(String::from).collect())),
        }
    }
}

impl Serialize for Allow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Anyone => serializer.serialize_str("anyone"),
            Self::Only(entries) => entries.serialize(serializer),
        }
    }
}

impl JsonSchema for Allow {
    fn schema_name() -> Cow<'static, str> {
        "Allow".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        WordOrList::schema(&["anyone"])
    }
}

/// Which messages in shared threads and rooms are answered. Direct messages always are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Respond {
    /// Mentions, and replies to the bot.
    Mentions,
    /// Also every message in a thread or room where the agent has answered.
    Subscribed,
    /// Also the first message of every thread.
    NewThreads,
    /// Every message.
    All,
}

/// How the final text of a reply is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TextFormat {
    /// As Markdown, which is converted for the platform.
    #[default]
    Markdown,
    /// Literally.
    Plain,
}

/// Whether the text of a reply is posted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TextDisplay {
    /// It is.
    #[default]
    Shown,
    /// It is not; the agent speaks through its tools.
    Hidden,
}

/// The built-in ways to show tool calls. An approval prompt shows in all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolDisplayMode {
    /// A card per call, edited with the result.
    Cards,
    /// The same as plain messages, with approvals by typed code.
    Text,
    /// Tasks inside the streamed reply, in order.
    Timeline,
    /// Tasks inside the streamed reply, in one group.
    Grouped,
    /// Not at all.
    Hidden,
}

/// Which other origins' pages may call a channel's routes.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cors {
    /// Origins such as `"https://example.com"`, or `"*"` for all.
    pub origins: Vec<String>,
    /// Whether those pages may send cookies.
    #[serde(default)]
    pub credentials: bool,
}
