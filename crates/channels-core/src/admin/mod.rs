//! Looking into a running server and looking after it. The console and the admin API are built on these calls.
//!
//! [`Admin`] extends [`Control`], which pauses, posts, decides and retries. Every type here is serialisable and has a
//! JSON Schema. Times are milliseconds since the Unix epoch, by the store's clock.

mod agents;
mod conversations;
mod duties;
mod events;
mod fates;
mod installs;
mod people;
mod series;

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use agents::{AgentInfo, ChannelInfo, Health, Link};
pub use conversations::{
    Activity, ConversationDetail, ConversationId, ConversationQuery, ConversationSummary, FileInfo, Line, Live, Queued,
    Speech, Transcript,
};
pub use duties::{HandOverInfo, ScheduleInfo};
pub use events::{AppEvent, HandOver, InstallChange, Topic, TurnUsage, UnsentEvent};
pub use fates::{Fate, FateKind, FateQuery, Outcome};
pub use installs::{Install, InstallInfo, InstallOffer, InstallStatus, OfferedAdapter};
pub use people::{Erased, ParkedDetail, Person, PersonConversation, PersonData, PersonFile, SignIn};
pub use series::{Delay, Period, Point, Series, SeriesQuery};

use crate::state::StateError;
use crate::{Address, Control, Decision};

/// How many items a page has unless more or fewer are asked for.
pub const DEFAULT_PAGE: usize = 50;
/// The most items that a page has. A larger limit counts as this one.
pub const LARGEST_PAGE: usize = 200;

/// The result of a call to [`Admin`].
pub type AdminResult<T> = Result<T, AdminError>;

/// Why a call failed. The errors of [`Control`] convert into it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AdminError {
    /// There is no such agent, channel, conversation, approval or parked work.
    #[error("{0}")]
    NotFound(String),
    /// The request makes no sense, and would not if it were repeated.
    #[error("{0}")]
    Invalid(String),
    /// The store or the platform could not do it now.
    #[error("{0}")]
    Unavailable(String),
}

impl From<StateError> for AdminError {
    fn from(error: StateError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<crate::Error> for AdminError {
    fn from(error: crate::Error) -> Self {
        error.downcast().map_or_else(|other| Self::Unavailable(other.to_string()), |own| *own)
    }
}

/// Part of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Page<T> {
    /// The items.
    pub items: Vec<T>,
    /// The cursor of the next page, if there may be one. It goes with the same query.
    pub next: Option<String>,
}

/// What an operator can see and do. Lists cover every instance that shares the store, unless they say otherwise.
#[async_trait]
pub trait Admin: Control {
    /// The agents, their channels, and how each connection of this instance stands now.
    fn agents(&self) -> Vec<AgentInfo>;

    /// An agent's installs, in the order of their ids.
    async fn installs(&self, agent: &str, cursor: Option<&str>, limit: usize) -> AdminResult<Page<InstallInfo>>;

    /// One install.
    async fn install(&self, agent: &str, id: &str) -> AdminResult<InstallInfo>;

    /// Adds an install, or replaces the one with this id, and waits up to ten seconds for it to start. What is
    /// malformed or not offered is refused. An install whose platform refuses it is stored, and has failed.
    async fn put_install(&self, agent: &str, id: &str, install: Install) -> AdminResult<InstallInfo>;

    /// Stops an install and deletes its credentials. Its conversations and other data are then erased.
    async fn remove_install(&self, agent: &str, id: &str) -> AdminResult<()>;

    /// Conversations, the most recently active first.
    async fn conversations(&self, query: ConversationQuery) -> AdminResult<Page<ConversationSummary>>;

    /// How one conversation stands.
    async fn conversation(&self, id: &ConversationId) -> AdminResult<ConversationDetail>;

    /// Where a conversation is, for [`Control::pause`], [`Control::post`] and [`Control::resume`].
    async fn address(&self, id: &ConversationId) -> AdminResult<Address>;

    /// The last `limit` lines before line `before`, or before the end.
    async fn transcript(&self, id: &ConversationId, before: Option<u64>, limit: usize) -> AdminResult<Transcript>;

    /// Every line after line `after`, and how the conversation stands at first and after each change. It looks twice
    /// a second, waits out a store that is down, and ends when the server stops.
    fn follow(&self, id: &ConversationId, after: u64) -> AdminResult<BoxStream<'static, Live>>;

    /// What became of messages and other events, the newest first. Of those that were dropped before they were
    /// stored, it has the latest that came to this instance.
    async fn fates(&self, query: FateQuery) -> AdminResult<Page<Fate>>;

    /// Every agent's schedules.
    async fn schedules(&self) -> AdminResult<Vec<ScheduleInfo>>;

    /// Starts a schedule's turn now, besides its set times, and says where. The same `key` starts no second one.
    async fn run_schedule(&self, agent: &str, name: &str, key: &str) -> AdminResult<Address>;

    /// Conversations that are with staff, the oldest first. [`Control::resume`] ends a hand-over.
    async fn hand_overs(&self, cursor: Option<&str>, limit: usize) -> AdminResult<Page<HandOverInfo>>;

    /// How approvals ended, the newest first.
    async fn decisions(&self, cursor: Option<&str>, limit: usize) -> AdminResult<Page<Decision>>;

    /// Parked work with what it would say.
    async fn parked_work(&self, id: &str) -> AdminResult<ParkedDetail>;

    /// Deletes parked work for good.
    async fn discard(&self, id: &str) -> AdminResult<()>;

    /// Events that the application has not taken: the next that is due first, those given up on last.
    async fn unsent_events(&self, cursor: Option<&str>, limit: usize) -> AdminResult<Page<UnsentEvent>>;

    /// Makes such an event due now.
    async fn retry_event(&self, id: &str) -> AdminResult<()>;

    /// Deletes such an event unsent.
    async fn discard_event(&self, id: &str) -> AdminResult<()>;

    /// Figures for charts. Those of other instances are up to a minute behind.
    async fn series(&self, query: SeriesQuery) -> AdminResult<Series>;

    /// This instance's metrics, in the Prometheus text format (`text/plain; version=0.0.4`).
    fn metrics(&self) -> String;

    /// The credentials that people have signed in to tool sources with, by agent.
    async fn sign_ins(&self, cursor: Option<&str>, limit: usize) -> AdminResult<Page<SignIn>>;

    /// Deletes a credential, and revokes it at its server if that can be done.
    async fn revoke_sign_in(&self, id: &str) -> AdminResult<()>;

    /// All that the store holds of a person.
    async fn export_person(&self, person: &Person) -> AdminResult<PersonData>;

    /// Removes what [`Admin::export_person`] gives, and stops the person's running turns. Repeating it does no harm.
    async fn erase_person(&self, person: &Person) -> AdminResult<Erased>;
}
