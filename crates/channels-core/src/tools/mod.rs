//! Tools: what they are, what they return, and who may run them.

mod outcome;
mod policy;
mod reactions;
mod sign_in;

use std::marker::PhantomData;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use outcome::{Audience, Output, ToolOutcome};
pub use policy::{AgentTool, ApprovalRule, Approvers};
pub(crate) use reactions::reaction_tools;
pub use sign_in::{Account, Authorization, Authorizer};

use crate::agent::{RunInfo, ToolSpec};
use crate::{MessageId, Result, Thread};

/// What runs when the model calls a tool. Most are made with [`tool`].
#[async_trait]
pub trait Tool: Send + Sync + 'static {
    /// Runs it. The model gets an error's text; the chat is told only that the call failed.
    async fn call(&self, arguments: Value, cx: ToolCx) -> Result<ToolOutcome>;

    /// Checks arguments before anyone is asked to approve them.
    fn check(&self, _arguments: &Value) -> Result<()> {
        Ok(())
    }
}

/// Tools that are found at run time, such as an MCP server's.
#[async_trait]
pub trait ToolSource: Send + Sync + 'static {
    /// Names the source in logs, and goes in front of a tool's name if two sources clash.
    fn name(&self) -> &str;

    /// Whether some of its tools may need approval.
    fn may_need_approval(&self) -> bool;

    /// Whether all of those name their own approvers, so that the agent need not.
    fn has_approvers(&self) -> bool {
        false
    }

    /// Signing in, if its tools need that.
    fn authorizer(&self) -> Option<&dyn Authorizer> {
        None
    }

    /// The tools as they are now. Called at start-up and for every run, so it keeps a cache.
    async fn tools(&self) -> Result<Arc<[AgentTool]>>;
}

/// What a tool knows about its call.
#[derive(Clone, Debug)]
pub struct ToolCx {
    /// The verified install, thread and sender, and the request context.
    pub run: Arc<RunInfo>,
    /// The thread, to post or react in. `None` only when the tool is called outside the runtime.
    pub thread: Option<Thread>,
    /// The message that is being answered.
    pub message: Option<MessageId>,
    /// Names this call, the same after a crash. Use it as the idempotency key of its side effects.
    pub key: String,
    /// The requester's answer, if the call is resumed after [`ToolOutcome::suspend`].
    pub resumed_with: Option<String>,
}

impl ToolCx {
    /// For calling a tool outside the runtime.
    pub fn detached() -> Self {
        Self { run: Arc::default(), thread: None, message: None, key: String::new(), resumed_with: None }
    }
}

/// A tool from an async function. The schema, doc comments included, comes from the type of its arguments.
///
/// ```
/// use channels_core::{ToolCx, tool};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Sum {
///     /// The numbers to add.
///     numbers: Vec<f64>,
/// }
///
/// let sum = tool("sum", "Adds numbers", async |args: Sum, _: ToolCx| Ok(args.numbers.iter().sum::<f64>().to_string()));
/// assert_eq!(sum.spec.parameters["properties"]["numbers"]["description"], "The numbers to add.");
/// ```
pub fn tool<A, F, Fut, O>(name: impl Into<String>, description: impl Into<String>, function: F) -> AgentTool
where
    A: DeserializeOwned + JsonSchema + Send + 'static,
    F: FnOnce(A, ToolCx) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Result<O>> + Send,
    O: Into<ToolOutcome>,
{
    // Some providers do not follow references.
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    schema.remove("title");
    schema.ensure_object().entry("properties").or_insert_with(|| Value::Object(Default::default()));
    let spec = ToolSpec { name: name.into(), description: description.into(), parameters: schema.to_value() };
    AgentTool::new(spec, Typed { function, arguments: PhantomData })
}

struct Typed<A, F> {
    function: F,
    arguments: PhantomData<fn(A)>,
}

fn read<A: DeserializeOwned>(arguments: &Value) -> Result<A> {
    serde_path_to_error::deserialize(arguments).map_err(|error| format!("invalid arguments: {error}").into())
}

#[async_trait]
impl<A, F, Fut, O> Tool for Typed<A, F>
where
    A: DeserializeOwned + Send + 'static,
    F: FnOnce(A, ToolCx) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Result<O>> + Send,
    O: Into<ToolOutcome>,
{
    async fn call(&self, arguments: Value, cx: ToolCx) -> Result<ToolOutcome> {
        let arguments = read(&arguments)?;
        (self.function.clone())(arguments, cx).await.map(Into::into)
    }

    fn check(&self, arguments: &Value) -> Result<()> {
        read::<A>(arguments).map(drop)
    }
}
