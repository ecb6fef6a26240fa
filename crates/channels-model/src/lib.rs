//! Model providers, remote agents, transcription and MCP tools for Channels.
//!
//! ```
//! use channels_core::Env;
//! use channels_model::Model;
//!
//! let env = Env::from_iter([("ANTHROPIC_API_KEY", "sk-ant-example")]);
//! let model = Model::new("anthropic/claude-sonnet-5".into(), &env)?;
//! # Ok::<(), channels_core::ConfigError>(())
//! ```
//!
//! [`Fallback`] tries several models in order, [`RemoteAgent`] puts an AG-UI agent in a model's place, and
//! [`Transcription`] writes down voice notes. The feature `mcp` adds `Mcp`, which gives an agent the tools of an MCP server.

mod ag_ui;
mod anthropic;
mod chat;
mod config;
mod context;
mod endpoint;
mod failure;
mod fallback;
mod gemini;
#[cfg(feature = "mcp")]
mod mcp;
mod media;
mod model;
mod models;
mod provider;
mod responses;
mod secrets;
mod shorthand;
mod transcribe;
mod turns;
mod wire;

pub use ag_ui::{RemoteAgent, RemoteConfig};
pub use config::{ModelConfig, ReasoningEffort};
pub use fallback::Fallback;
#[cfg(feature = "mcp")]
pub use mcp::{Mcp, McpConfig, OAuthConfig, ToolSelection};
pub use model::Model;
pub use models::Models;
pub use provider::{PROVIDERS, Provider, detect};
pub use shorthand::StringOrTable;
pub use transcribe::{Transcription, TranscriptionConfig};
