//! The traits and types that everything in Channels is written against. This crate does no I/O.
//!
//! | To write | Implement | Start at |
//! |---|---|---|
//! | a platform | [`Adapter`] | [`adapter`] |
//! | its `connect` steps and `doctor` checks | [`setup::Step`], [`setup::Setup`] | [`setup`] |
//! | a store | [`StateAdapter`] | [`state`] |
//! | a model, or your own agent | [`Responder`] | [`agent`] |
//! | a tool | [`tool()`] or [`Tool`] | [`tools`] |
//! | a handler | an async closure | [`handler`] |
//! | a way to show tool calls | [`ToolDisplay`] | [`display`] |

pub mod adapter;
pub mod admin;
pub mod agent;
mod card;
mod channel;
mod config;
mod control;
pub mod display;
mod event;
mod file;
pub mod handler;
mod id;
mod rooms;
pub mod settings;
pub mod setup;
pub mod state;
mod thread;
mod time;
pub mod tools;

pub use async_trait::async_trait;
pub use bytes::Bytes;
pub use channels_markdown as markdown;
pub use futures_util::{future::BoxFuture, stream::BoxStream};
pub use secrecy::{ExposeSecret, SecretString};
pub use {http, schemars};

pub use adapter::Adapter;
pub use admin::Admin;
pub use agent::{AgentEvent, Prompt, RequestContext, Responder};
pub use card::{Button, ButtonStyle, Card, CardItem, Select, SelectOption};
pub use channel::{Channel, ChannelExt, ErrorFormatter, StatusFn};
pub use config::{AdapterFactory, ConfigError, Env, from_settings};
pub use control::{Address, Control, Decision, Parked, ParkedKind, PendingApproval};
pub use display::ToolDisplay;
pub use event::{Action, Author, Command, Deletion, Event, EventKind, Message, Reaction, Undelivered};
pub use file::{Attachment, AttachmentSource, File};
pub use handler::{Handler, Next, Turn};
pub use id::{InstallId, MessageId, RoomId, Route, ThreadId, ThreadKind, ThreadRef, UserId};
pub use rooms::{Destination, Room};
pub use state::StateAdapter;
pub use thread::{Host, MessageRef, Operation, Postable, Thread};
pub use time::Timestamp;
pub use tools::{AgentTool, Tool, ToolCx, ToolOutcome, tool};

/// Any error, so that `?` works on everything in handlers and tools.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The result of a handler, a tool or a call on a [`Thread`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
