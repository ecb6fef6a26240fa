//! An agent as the runtime takes it, and the checks that it must pass.

use std::collections::HashSet;
use std::sync::Arc;

use channels_core::agent::{RunInfo, Transcriber};
use channels_core::settings::Allow;
use channels_core::tools::ToolSource;
use channels_core::{
    Action, AgentTool, Author, BoxFuture, Channel, Command, ConfigError, Deletion, Handler, Message, Reaction,
    RequestContext, Responder, Result, ThreadRef,
};

use crate::{AgentSettings, InlineLink, Installs, Phrase, rooms, schedule, staff};

/// Writes the instructions for a run.
pub type Instructions = Arc<dyn Fn(&RunInfo) -> String + Send + Sync>;

/// Says whether a MIME type goes to the model as a file.
pub type MediaRule = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Chooses an id for a new conversation.
pub type Resolver = Arc<dyn Fn(Resolve) -> BoxFuture<'static, Result<String>> + Send + Sync>;

/// What a [`Resolver`] knows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resolve {
    /// The adapter's kind.
    pub platform: &'static str,
    /// The thread.
    pub thread: ThreadRef,
    /// The sender.
    pub author: Author,
    /// The message that starts the conversation.
    pub message: Message,
    /// What the handler put there.
    pub request_context: RequestContext,
    /// The resource id: the default one for the resource resolver, the resolved one for the thread resolver.
    pub resource_id: String,
    /// The id that is used without a resolver.
    pub default: String,
}

/// What handles one kind of event.
#[derive(Clone, Default)]
pub enum Slot<T: 'static = Message> {
    /// The default.
    #[default]
    Default,
    /// Nothing: such events are ignored.
    Disabled,
    /// Your handler.
    Custom(Arc<dyn Handler<T>>),
}

impl<T> Slot<T> {
    pub(crate) fn is_custom(&self) -> bool {
        matches!(self, Self::Custom(_))
    }

    pub(crate) fn is_disabled(&self) -> bool {
        matches!(self, Self::Disabled)
    }
}

/// An agent's handlers.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Handlers {
    /// Direct messages. The default runs the agent.
    pub direct_message: Slot,
    /// Mentions outside subscribed threads. The default runs the agent.
    pub mention: Slot,
    /// Messages in subscribed threads. The default runs the agent.
    pub subscribed_message: Slot,
    /// Every other message, which is ignored without a handler. Its `next` runs the agent.
    pub message: Slot,
    /// Buttons and selects. The default handles Approve and Deny.
    pub action: Slot<Action>,
    /// Commands. The default handles the built-in ones and gives others to the agent as text.
    pub command: Slot<Command>,
    /// Reactions. The default does nothing.
    pub reaction: Slot<Reaction>,
    /// Edited messages. The default does nothing.
    pub edit: Slot,
    /// Deleted messages. The default does nothing.
    pub delete: Slot<Deletion>,
}

/// All of an agent.
#[derive(Clone)]
#[non_exhaustive]
pub struct AgentDefinition {
    /// Its id, in paths and in the store.
    pub id: String,
    /// Its model.
    pub responder: Arc<dyn Responder>,
    /// Its settings.
    pub settings: AgentSettings,
    /// Its instructions.
    pub instructions: Option<Instructions>,
    /// Its own tools.
    pub tools: Vec<AgentTool>,
    /// Where more tools come from.
    pub tool_sources: Vec<Arc<dyn ToolSource>>,
    /// Where it can be reached.
    pub channels: Vec<Channel>,
    /// What it offers to installs.
    pub installs: Installs,
    /// Its handlers.
    pub handlers: Handlers,
    /// Chooses who owns a new conversation's memory.
    pub resolve_resource_id: Option<Resolver>,
    /// Chooses a new conversation's id.
    pub resolve_thread_id: Option<Resolver>,
    /// Replaces `inline_media`.
    pub inline_media: Option<MediaRule>,
    /// Writes down voice notes.
    pub transcriber: Option<Arc<dyn Transcriber>>,
}

impl AgentDefinition {
    /// An agent with default settings and no channel yet.
    pub fn new(id: impl Into<String>, responder: Arc<dyn Responder>) -> Self {
        Self {
            id: id.into(),
            responder,
            settings: AgentSettings::default(),
            instructions: None,
            tools: Vec::new(),
            tool_sources: Vec::new(),
            channels: Vec::new(),
            installs: Installs::default(),
            handlers: Handlers::default(),
            resolve_resource_id: None,
            resolve_thread_id: None,
            inline_media: None,
            transcriber: None,
        }
    }

    /// The name that the bot goes by.
    pub fn user_name(&self) -> &str {
        self.settings.user_name.as_ref().or(self.settings.name.as_ref()).unwrap_or(&self.id)
    }

    pub(crate) fn say(&self, to: &Author, phrase: Phrase, values: &[(&str, &str)]) -> String {
        self.settings.phrases.say(to.locale.as_deref().or(self.settings.locale.as_deref()), phrase, values)
    }

    /// Finds what would make the agent unreachable or unsafe. An error's key is relative to the agent's table.
    pub fn check(&self) -> Result<(), ConfigError> {
        if !is_name(&self.id) {
            return Err(ConfigError::new(format!("the agent id {:?} {NAME_RULE}", self.id)));
        }
        self.check_offer()?;
        if self.channels.is_empty() && !self.installs.are_offered() {
            return Err(ConfigError::at("adapters", format!("the agent {} has no adapter", self.id)));
        }
        let mut tools = HashSet::new();
        for name in self.tools.iter().map(|tool| &tool.spec.name) {
            if !is_name(name) {
                return Err(ConfigError::new(format!("the tool name {name:?} {NAME_RULE}")));
            }
            if !tools.insert(name) {
                return Err(ConfigError::new(format!("two tools are named {name}")));
            }
        }
        let settings = &self.settings;
        let zeros = [
            ("max_steps", settings.max_steps == 0),
            ("model_timeout", settings.model_timeout.is_zero()),
            ("tool_timeout", settings.tool_timeout.is_zero()),
            ("approval_ttl", settings.approval_ttl.is_zero()),
            ("retention", settings.retention.is_some_and(|retention| retention.is_zero())),
        ];
        if let Some((key, _)) = zeros.iter().find(|(_, is_zero)| *is_zero) {
            return Err(ConfigError::at(*key, "must be more than zero"));
        }
        if let Some(glob) = settings.inline_media.iter().find(|glob| *glob != "*" && !glob.contains('/')) {
            return Err(ConfigError::at("inline_media", format!("{glob:?} is not a MIME type, such as \"image/*\"")));
        }
        for InlineLink::Domain(domain) | InlineLink::Typed { domain, .. } in &settings.inline_links {
            if domain.starts_with(['*', '.']) || url::Host::parse(domain).is_err() {
                let rule = "is not a domain, such as \"example.com\", which covers its subdomains too";
                return Err(ConfigError::at("inline_links", format!("{domain:?} {rule}")));
            }
        }
        schedule::check(self)?;
        staff::check(self)?;
        let mut names = HashSet::new();
        self.channels.iter().try_for_each(|channel| self.check_channel(channel, names.insert(&channel.name)))
    }

    pub(crate) fn check_channel(&self, channel: &Channel, is_unique: bool) -> Result<(), ConfigError> {
        let (name, profile) = (&channel.name, channel.adapter.profile());
        let fail = |message: String| Err(ConfigError::at(format!("adapters.{name}"), message));
        if !is_name(name) {
            return fail(format!("the name {name:?} {NAME_RULE}"));
        }
        if !is_unique {
            return fail("two adapters have this name; give one another with `named`".to_owned());
        }
        rooms::check_rules(self, channel)?;
        let has_tools = !self.tools.is_empty() || !self.tool_sources.is_empty() || self.responder.has_tools();
        if has_tools && profile.open_to_strangers && channel.settings.allow.is_none() {
            return fail(format!(
                "any stranger can reach a {} bot and this agent has tools, so set `allow` to a list of user and room \
                 ids, or to \"anyone\"",
                profile.name
            ));
        }
        let self_approved = self.responder.has_tools()
            || self.tools.iter().any(|tool| tool.approval.is_some() && tool.approvers.is_none())
            || self.tool_sources.iter().any(|source| source.may_need_approval() && !source.has_approvers());
        if self_approved
            && channel.settings.allow == Some(Allow::Anyone)
            && self.settings.approvers.is_none()
            && self.settings.approvals_to.is_none()
        {
            return fail(
                "`allow` is \"anyone\" and a tool may need approval, so set the agent's `approvers`: with \"requester\", \
                 strangers approve their own requests"
                    .to_owned(),
            );
        }
        Ok(())
    }
}

pub(crate) const NAME_RULE: &str = "must be 1 to 64 letters, digits, `_` or `-`";

pub(crate) fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}
