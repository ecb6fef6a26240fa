//! How a platform is set up and checked: what `channels connect` and `channels doctor` run.
//!
//! Most adapters only list [`Step`]s in their factory. [`crate::Adapter::start`] verifies the answers, so it must
//! change nothing on the platform.
//!
//! ```
//! use channels_core::setup::Step;
//!
//! const CONNECT: &[Step] = &[
//!     Step::Tell("Create a bot at https://acme.example/bots."),
//!     Step::AskSecret("ACME_TOKEN", "The bot's token"),
//!     Step::Generate("ACME_WEBHOOK_SECRET"),
//!     Step::PasteWebhook("On the bot's page, set Webhook URL"),
//!     Step::ByHand("On the same page, set Webhook secret to {ACME_WEBHOOK_SECRET}"),
//! ];
//! ```
//!
//! | If the platform | Add |
//! |---|---|
//! | takes its webhook by API | a [`Registrar`] |
//! | has scopes or switches that can be read, or commands to install | a [`Setup`] |
//! | has OAuth, a manifest or a QR code | a [`Step::Run`], which is given the [`Session`] |

mod connect;
mod examine;
mod person;
mod session;

use async_trait::async_trait;
use futures_util::future::BoxFuture;

pub use connect::{Connected, connect};
pub use examine::{Finding, Level, examine};
pub use person::{Person, Question, Visit};
pub use session::{Changes, Project, Session};

use crate::adapter::{AdapterHost, Delivery, PlatformResult};
use crate::{Channel, Event, Result, Timestamp};

/// The built-in commands with their descriptions, for a platform that lists a bot's commands.
pub const COMMANDS: [(&str, &str); 4] = [
    ("stop", "Stop the reply that is being written"),
    ("new", "Start a new conversation"),
    ("mute", "Stay quiet here until mentioned"),
    ("help", "Show what this bot can do"),
];

/// A step that is code. Write it as `|session| Box::pin(my_step(session))`.
pub type StepFn = for<'a> fn(&'a mut Session) -> BoxFuture<'a, Result<()>>;

/// One step of `channels connect`.
///
/// The steps up to [`Step::Run`] gather the credentials, in order, and are skipped if the channel already works. The
/// adapter is then started, what was gathered is saved, and the other steps follow. In a text, `{webhook_url}` and
/// `{A_VARIABLE}` stand for their values.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step {
    /// Says something, such as where to get a token.
    Tell(&'static str),
    /// Asks for a variable: its name, then what people call it.
    Ask(&'static str, &'static str),
    /// Like [`Step::Ask`], with the answer hidden.
    AskSecret(&'static str, &'static str),
    /// Like [`Step::Ask`], and may be left empty.
    AskOptional(&'static str, &'static str),
    /// Fills a variable that is unset with 64 random hex digits.
    Generate(&'static str),
    /// Gathers credentials in any other way.
    Run(StepFn),
    /// Works with the started adapter, which is [`Session::adapter`]. It may run any number of times.
    Finish(StepFn),
    /// Where a person enters the webhook's URL, as a sentence that ` to <URL>` completes. It is shown if the channel
    /// needs a webhook and has no [`Registrar`].
    PasteWebhook(&'static str),
    /// Something else that is left for a person.
    ByHand(&'static str),
}

/// What an adapter checks and changes on its platform, once it has started.
#[async_trait]
pub trait Setup: Send + Sync {
    /// Looks at scopes, permissions, events and the like. It changes nothing.
    async fn check(&self) -> PlatformResult<Vec<Finding>>;

    /// Makes the changes that every start needs, such as installing commands. A failure counts as one of
    /// [`crate::Adapter::start`].
    async fn prepare(&self) -> PlatformResult<()> {
        Ok(())
    }
}

/// Setting the webhook by API. It is used once the adapter has started, if the channel [`needs_webhook`] and the
/// server has a public URL.
#[async_trait]
pub trait Registrar: Send + Sync {
    /// Has the platform send events to `url`, in place of the URL that was registered before. It is called at every
    /// start, and again after a failure that may pass.
    async fn register(&self, url: &str) -> PlatformResult<()>;

    /// Where the platform sends events now.
    async fn registered(&self) -> PlatformResult<Registered> {
        Ok(Registered::Unknown)
    }

    /// Whether the platform tries the URL before it accepts it. If so, only a running server registers it.
    fn calls_back(&self) -> bool {
        true
    }

    /// The platform's log, if it soon gives up on a webhook that fails.
    fn backlog(&self) -> Option<&dyn Backlog> {
        None
    }
}

/// A platform's log of what people wrote. The runtime reads it at each start, each minute and each drain.
#[async_trait]
pub trait Backlog: Send + Sync {
    /// What came at or after this time, oldest first, with the keys and threads that webhooks give it.
    async fn since(&self, since: Timestamp) -> PlatformResult<Vec<Event>>;
}

/// Where a platform sends events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Registered {
    /// To this URL.
    At(String),
    /// It has no webhook.
    Nowhere,
    /// It does not say.
    Unknown,
}

/// The URL, or nowhere if it is empty.
impl From<&str> for Registered {
    fn from(url: &str) -> Self {
        if url.is_empty() { Self::Nowhere } else { Self::At(url.to_owned()) }
    }
}

/// Whether the channel's events come only if the platform can reach the server.
pub fn needs_webhook(channel: &Channel) -> bool {
    let listens = channel.settings.gateway && channel.adapter.listener().is_some();
    !listens && channel.adapter.profile().delivery == Delivery::Sent
}

/// The channel's webhook as platforms reach it, if the server has a public URL.
pub fn webhook_url(cx: &dyn AdapterHost) -> Option<String> {
    cx.public_url().map(|base| format!("{base}{}/webhook", cx.prefix()))
}

/// The instruction for entering `url` by hand, if the steps have one.
pub fn paste_webhook(steps: &[Step], url: &str) -> Option<String> {
    steps
        .iter()
        .find_map(|step| if let Step::PasteWebhook(place) = step { Some(format!("{place} to {url}")) } else { None })
}

const GET_PUBLIC_URL: &str = "Run `channels serve --tunnel`, or set `public_url` under [server]";
