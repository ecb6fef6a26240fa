use std::time::Duration;

use crate::{Author, ThreadKind, ThreadRef};

/// Values for one run, by type. Handlers fill it; tools, instructions and resolvers read it. It is never stored.
///
/// ```
/// #[derive(Clone)]
/// struct Locale(&'static str);
///
/// let mut context = channels_core::RequestContext::default();
/// context.insert(Locale("en-GB"));
/// assert_eq!(context.get::<Locale>().map(|locale| locale.0), Some("en-GB"));
/// ```
pub type RequestContext = http::Extensions;

/// Who asks, and where. The platform has verified all of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunInfo {
    /// The agent's id.
    pub agent: String,
    /// The channel's name.
    pub channel: String,
    /// The adapter's kind.
    pub platform: &'static str,
    /// The thread on the platform, with its install.
    pub thread: ThreadRef,
    /// The person whose turn it is.
    pub sender: Author,
    /// The id of the conversation's memory. It changes when the conversation starts afresh.
    pub thread_id: String,
    /// Who owns that memory.
    pub resource_id: String,
    /// Names this run, the same after a crash.
    pub run_id: String,
    /// What the handler put there.
    pub request_context: RequestContext,
    /// How long a step may be silent before the runtime gives up on it.
    pub patience: Duration,
}

/// An anonymous direct message, for calling a responder or a tool outside the runtime.
impl Default for RunInfo {
    fn default() -> Self {
        Self {
            agent: String::new(),
            channel: String::new(),
            platform: "",
            thread: ThreadRef::new(ThreadKind::Direct, ""),
            sender: Author::default(),
            thread_id: String::new(),
            resource_id: String::new(),
            run_id: String::new(),
            request_context: RequestContext::default(),
            patience: Duration::MAX,
        }
    }
}
