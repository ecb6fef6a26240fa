#![doc = include_str!("../README.md")]

mod app;
pub mod choices;
pub mod errors;
#[cfg(feature = "fake")]
pub mod fake;

pub use app::{App, Credentials, Subscription};

/// The Graph API, in the version that the adapters are written for.
pub const GRAPH_URL: &str = "https://graph.facebook.com/v25.0";

/// Where Meta keeps the files that people send.
pub const FILE_HOSTS: &[&str] = &["*.fbsbx.com", "*.fbcdn.net"];

/// Meta redelivers a webhook for up to seven days.
pub const DEDUPE_TTL: std::time::Duration = std::time::Duration::from_secs(8 * 24 * 3600);
