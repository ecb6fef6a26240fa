use std::sync::Arc;
use std::time::Duration;

use channels_core::agent::{RunInfo, Transcriber};
use channels_core::tools::{Approvers, ToolSource};
use channels_core::{
    Action, AgentTool, Channel, Command, ConfigError, Deletion, Destination, Env, Message, Next, Reaction, Responder,
    Result, Turn,
};
use channels_runtime::{
    AgentDefinition, AgentSettings, Concurrency, HandOver, InlineLink, LockScope, Phrase, Resolve, Schedule, Slot,
    ThreadContext,
};

use crate::model::Choice;

/// An agent, ready for a [`crate::Server`].
pub struct Agent(pub(crate) AgentDefinition);

impl std::fmt::Debug for Agent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Agent").field(&self.0.id).finish()
    }
}

impl Agent {
    /// Starts an agent. The id is part of its webhook paths and scopes its state, so keep it stable.
    pub fn builder(id: impl Into<String>) -> AgentBuilder {
        AgentBuilder {
            id: id.into(),
            model: None,
            transcriber: None,
            install_models: Vec::new(),
            env: None,
            changes: Vec::new(),
        }
    }

    /// Its model.
    pub fn responder(&self) -> &dyn Responder {
        &*self.0.responder
    }

    /// Where its tools come from, besides its own.
    pub fn tool_sources(&self) -> &[Arc<dyn ToolSource>] {
        &self.0.tool_sources
    }
}

/// The kinds of event that have a handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum On {
    /// See [`AgentBuilder::on_direct_message`].
    DirectMessage,
    /// See [`AgentBuilder::on_mention`].
    Mention,
    /// See [`AgentBuilder::on_subscribed_message`].
    SubscribedMessage,
    /// See [`AgentBuilder::on_action`]. Approvals are then decided by typed code or by the application.
    Action,
    /// See [`AgentBuilder::on_command`]. Typed commands are then ordinary text.
    Command,
}

/// Builds an [`Agent`].
#[must_use]
pub struct AgentBuilder {
    id: String,
    model: Option<Choice>,
    transcriber: Option<Choice<dyn Transcriber>>,
    pub(crate) install_models: Vec<(String, Choice)>,
    env: Option<Env>,
    changes: Vec<Change>,
}

type Change = Box<dyn FnOnce(&mut AgentDefinition) + Send>;

macro_rules! settings {
    ($($name:ident: $type:ty),* $(,)?) => {$(
        #[doc = concat!("Sets [`AgentSettings::", stringify!($name), "`].")]
        pub fn $name(self, $name: $type) -> Self {
            self.with(move |agent| agent.settings.$name = $name.into())
        }
    )*};
}

macro_rules! converted_settings {
    ($($name:ident: $type:ty),* $(,)?) => {$(
        #[doc = concat!("Sets [`AgentSettings::", stringify!($name), "`].")]
        pub fn $name(self, $name: impl Into<$type>) -> Self {
            let value = Some($name.into());
            self.with(move |agent| agent.settings.$name = value)
        }
    )*};
}

macro_rules! list_settings {
    ($($name:ident: $type:ty),* $(,)?) => {$(
        #[doc = concat!("Sets [`AgentSettings::", stringify!($name), "`].")]
        pub fn $name(self, $name: impl IntoIterator<Item = impl Into<$type>>) -> Self {
            let list = $name.into_iter().map(Into::into).collect();
            self.with(move |agent| agent.settings.$name = list)
        }
    )*};
}

macro_rules! handlers {
    ($($(#[$doc:meta])* $name:ident => $slot:ident: $input:ty,)*) => {$(
        $(#[$doc])*
        ///
        /// The handler is `async |turn, next| { … }`; see [`crate::Handler`].
        pub fn $name<F, Fut>(self, handler: F) -> Self
        where
            F: FnOnce(Turn<$input>, Next<$input>) -> Fut + Clone + Send + Sync + 'static,
            Fut: Future<Output = Result<()>> + Send + 'static,
        {
            self.with(|agent| agent.handlers.$slot = Slot::Custom(Arc::new(handler)))
        }
    )*};
}

macro_rules! resolvers {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name<F, Fut>(self, resolve: F) -> Self
        where
            F: FnOnce(Resolve) -> Fut + Clone + Send + Sync + 'static,
            Fut: Future<Output = Result<String>> + Send + 'static,
        {
            self.with(|agent| agent.$name = Some(Arc::new(move |facts| Box::pin(resolve.clone()(facts)))))
        }
    )*};
}

impl AgentBuilder {
    pub(crate) fn with(mut self, change: impl FnOnce(&mut AgentDefinition) + Send + 'static) -> Self {
        self.changes.push(Box::new(change));
        self
    }

    /// The model, as `provider/model` or a [`ModelConfig`](crate::providers::ModelConfig). Those of a list are tried in
    /// order while a provider is down.
    #[cfg(feature = "providers")]
    pub fn model(self, model: impl Into<channels_model::Models>) -> Self {
        let models = model.into();
        Self { model: Some(Box::new(|env| crate::model::in_order(models, env).map_err(at("model")))), ..self }
    }

    /// An AG-UI agent in place of a model, as its URL or a [`RemoteConfig`](crate::providers::RemoteConfig).
    #[cfg(feature = "providers")]
    pub fn remote(self, agent: impl Into<channels_model::RemoteConfig>) -> Self {
        let agent = channels_model::RemoteAgent::new(agent).map_err(at("remote"));
        Self { model: Some(Box::new(|_| Ok(Arc::new(agent?)))), ..self }
    }

    /// Has voice notes written down by a model, as `provider/model` or a
    /// [`TranscriptionConfig`](crate::providers::TranscriptionConfig).
    #[cfg(feature = "providers")]
    pub fn transcribe(self, model: impl Into<channels_model::TranscriptionConfig>) -> Self {
        let config = model.into();
        let make = |env: &Env| channels_model::Transcription::new(config, env).map_err(at("transcribe"));
        Self { transcriber: Some(Box::new(|env| Ok(Arc::new(make(env)?)))), ..self }
    }

    /// Has voice notes written down by your own code.
    pub fn transcriber(self, transcriber: impl Transcriber) -> Self {
        Self { transcriber: Some(Box::new(|_| Ok(Arc::new(transcriber)))), ..self }
    }

    /// Your own agent or model, in place of a named one.
    pub fn responder(self, responder: impl Responder) -> Self {
        Self { model: Some(Box::new(|_| Ok(Arc::new(responder)))), ..self }
    }

    /// Where the models' keys are looked up, in place of the process's environment.
    pub fn env(self, env: Env) -> Self {
        Self { env: Some(env), ..self }
    }

    /// What the model is told first.
    pub fn instructions(self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.instructions_with(move |_| text.clone())
    }

    /// Instructions that depend on the sender or the request context.
    pub fn instructions_with(self, write: impl Fn(&RunInfo) -> String + Send + Sync + 'static) -> Self {
        self.with(|agent| agent.instructions = Some(Arc::new(write)))
    }

    /// Adds a place where the agent can be reached.
    pub fn adapter(self, adapter: impl Into<Channel>) -> Self {
        let channel = adapter.into();
        self.with(|agent| agent.channels.push(channel))
    }

    /// Adds a tool.
    pub fn tool(self, tool: AgentTool) -> Self {
        self.tools([tool])
    }

    /// Adds several tools.
    pub fn tools(self, tools: impl IntoIterator<Item = AgentTool>) -> Self {
        let tools = Vec::from_iter(tools);
        self.with(|agent| agent.tools.extend(tools))
    }

    /// Adds the tools of an MCP server or another source.
    pub fn tool_source(self, source: impl ToolSource) -> Self {
        self.with(|agent| agent.tool_sources.push(Arc::new(source)))
    }

    /// Chooses by MIME type which attachments go to the model as files, in place of `inline_media`.
    pub fn inline_media_if(self, rule: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.with(|agent| agent.inline_media = Some(Arc::new(rule)))
    }

    /// Replaces one of the runtime's own phrases, for a locale or for `default`.
    pub fn phrase(self, locale: impl Into<String>, phrase: Phrase, text: impl Into<String>) -> Self {
        let (locale, text) = (locale.into(), text.into());
        self.with(move |agent| agent.settings.phrases.set(locale, phrase, text))
    }

    /// Adds one of [`AgentSettings::schedules`]. Keep its name stable, since what it has done is stored under that.
    pub fn schedule(self, name: impl Into<String>, schedule: Schedule) -> Self {
        let name = name.into();
        self.with(|agent| drop(agent.settings.schedules.insert(name, schedule)))
    }

    /// Replaces all settings so far.
    pub fn settings(self, settings: AgentSettings) -> Self {
        self.with(|agent| agent.settings = settings)
    }

    /// Ignores a kind of event.
    pub fn disable(self, on: On) -> Self {
        self.with(move |agent| match on {
            On::DirectMessage => agent.handlers.direct_message = Slot::Disabled,
            On::Mention => agent.handlers.mention = Slot::Disabled,
            On::SubscribedMessage => agent.handlers.subscribed_message = Slot::Disabled,
            On::Action => agent.handlers.action = Slot::Disabled,
            On::Command => agent.handlers.command = Slot::Disabled,
        })
    }

    handlers! {
        /// Handles direct messages. The default runs the agent.
        on_direct_message => direct_message: Message,
        /// Handles mentions outside subscribed threads. The default runs the agent.
        on_mention => mention: Message,
        /// Handles messages in subscribed threads. The default runs the agent.
        on_subscribed_message => subscribed_message: Message,
        /// Handles every other message. Without this they are ignored; `next` runs the agent.
        on_message => message: Message,
        /// Handles buttons and selects. The default handles Approve and Deny, and ignores other ids.
        ///
        /// For a decision, the turn's author is whoever decides, and the request context starts with the
        /// [`PendingApproval`](crate::PendingApproval). Fill it for that `requester`, as whom the call runs.
        on_action => action: Action,
        /// Handles commands. The default handles the built-in ones, and treats others as messages.
        on_command => command: Command,
        /// Handles reactions.
        on_reaction => reaction: Reaction,
        /// Handles edited messages.
        on_edit => edit: Message,
        /// Handles deleted messages.
        on_delete => delete: Deletion,
    }

    resolvers! {
        /// Chooses who owns a new conversation's memory. The default is `platform:user_id`.
        resolve_resource_id,
        /// Chooses a new conversation's id. The default, and the fallback for one that is taken, is a random UUID.
        resolve_thread_id,
    }

    converted_settings! { name: String, user_name: String, locale: String, approvers: Approvers, retention: Duration }

    converted_settings! { approvals_to: Destination, hand_over: HandOver }

    list_settings! { inline_media: String, inline_links: InlineLink, trusted_link_hosts: String }

    settings! {
        memory: bool,
        last_messages: usize,
        resource_memory: bool,
        thread_context: ThreadContext,
        max_attachment_bytes: u64,
        concurrency: Concurrency,
        concurrency_window: Duration,
        lock_scope: LockScope,
        sender_turns_per_minute: u32,
        daily_tokens_per_sender: u64,
        daily_tokens_per_install: u64,
        max_steps: u32,
        model_retries: u32,
        model_timeout: Duration,
        tool_timeout: Duration,
        channel_tools: bool,
        approval_ttl: Duration,
        auto_resume_suspended_tools: bool,
    }

    /// Checks the agent. An error's key is relative to the agent's table in a file.
    pub fn build(self) -> Result<Agent, ConfigError> {
        let missing = || format!("the agent {} needs a model, such as \"openai/gpt-5.6-sol\"", self.id);
        let choose = self.model.ok_or_else(|| ConfigError::at("model", missing()))?;
        let env = self.env.unwrap_or_else(Env::process);
        let mut agent = AgentDefinition::new(self.id, choose(&env)?);
        agent.transcriber = self.transcriber.map(|choose| choose(&env)).transpose()?;
        for (name, choose) in self.install_models {
            agent.installs.models.insert(name, choose(&env)?);
        }
        self.changes.into_iter().for_each(|change| change(&mut agent));
        agent.check()?;
        Ok(Agent(agent))
    }
}

/// Lays an error at a key of the agent's table.
#[cfg(feature = "providers")]
fn at(key: &'static str) -> impl Fn(ConfigError) -> ConfigError {
    move |error| ConfigError::at(key, error.to_string())
}
