//! The Channels runtime: ingest, route, run and deliver. It knows no platform and no model provider.
//!
//! Applications use it through `channels-agent`. `docs/architecture.md` has the code map and the invariants.

mod agent;
mod apart;
mod conversation;
mod deliver;
mod events;
mod limiter;
mod observe;
mod offer;
mod phrases;
mod present;
mod rooms;
mod route;
mod run;
mod schedule;
mod server;
mod settings;
mod shield;
mod sign_in;
mod staff;
mod stored;
mod turn;

pub use agent::{AgentDefinition, Handlers, Instructions, MediaRule, Resolve, Resolver, Slot};
pub use events::EventSettings;
pub use offer::{InstallAdapter, Installs};
pub use phrases::{Phrase, Phrases};
pub use schedule::Schedule;
pub use server::{ChannelReport, ChannelScope, Connection, Hosting, Runtime, WaitUntil, WaitUntilResolver};
pub use settings::{AgentSettings, Concurrency, InlineLink, LockScope, ServerSettings, ThreadContext};
pub use staff::HandOver;
