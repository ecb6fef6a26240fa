//! Fakes, a scripted model and test suites for Channels bots, adapters and stores.
//!
//! | To stand in for | Use |
//! |---|---|
//! | a platform | [`MemoryAdapter`], and [`TestThread`] for the people on it |
//! | a model | [`ScriptedModel`] |
//! | a store | [`MemoryState`] |
//! | the runtime, round an adapter | [`RecordingHost`] |
//! | someone who runs `channels connect` and `channels doctor` | [`ScriptedPerson`] |
//!
//! Each is cheap to clone, and its clones are the same fake. All of them follow tokio's clock, so a test on a paused
//! clock waits no real time. [`TestBot`] tests a bot of your own, [`adapter_suite!`] an adapter and [`state_suite!`] a
//! store.
//!
//! ```
//! use channels_core::Adapter;
//! use channels_testkit::{MemoryAdapter, RecordingHost};
//!
//! # #[tokio::main] async fn main() -> channels_core::Result<()> {
//! let (chat, host) = (MemoryAdapter::new(), RecordingHost::new());
//! chat.start(host.cx()).await?;
//! let said = chat.dm("ann").say("hi").await;
//! assert_eq!(host.events(), [said]);
//! # Ok(()) }
//! ```

mod adapter;
pub mod adapter_suite;
mod bot;
mod clock;
mod host;
mod model;
mod person;
mod state;
pub mod state_suite;

pub use adapter::{CallRecord, Fault, MemoryAdapter, MemoryAdapterBuilder, Note, Op, Posted, TestThread};
pub use bot::TestBot;
pub use clock::{eventually, eventually_within};
pub use host::RecordingHost;
pub use model::{Gate, ScriptedModel, Step};
pub use person::ScriptedPerson;
pub use state::{MemoryState, Renewals};
