use std::sync::Arc;
use std::time::Duration;

use crate::agent::ModelError;
use crate::display::{Activity, ToolDisplay, ToolDisplayChoice};
use crate::settings::{Allow, ChannelSettings, Cors, Respond, TextDisplay, TextFormat};
use crate::{Adapter, AgentTool, Postable, Room};

/// Chooses the status for what the agent is doing. `None` leaves it as it is.
pub type StatusFn = Arc<dyn Fn(Activity<'_>) -> Option<String> + Send + Sync>;

/// Turns a failed run into the message that people see.
pub type ErrorFormatter = Arc<dyn Fn(&ModelError) -> Postable + Send + Sync>;

/// An adapter with its name and settings: one place where an agent can be reached.
#[derive(Clone)]
#[non_exhaustive]
pub struct Channel {
    /// Its name in the webhook's path. The adapter's kind by default.
    pub name: String,
    /// The adapter.
    pub adapter: Arc<dyn Adapter>,
    /// The settings that can be written in a file.
    pub settings: ChannelSettings,
    /// Replaces the built-in tool display.
    pub custom_display: Option<Arc<dyn ToolDisplay>>,
    /// Replaces [`crate::display::default_typing_status`].
    pub status: Option<StatusFn>,
    /// Replaces the default error message.
    pub format_error: Option<ErrorFormatter>,
}

impl std::fmt::Debug for Channel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Channel").field("name", &self.name).field("settings", &self.settings).finish_non_exhaustive()
    }
}

impl Channel {
    /// `add_reaction` and `remove_reaction`, to give to the agent. Empty if the platform has no reactions or
    /// [`ChannelSettings::tools`] is off.
    pub fn tools(&self) -> Vec<AgentTool> {
        if self.settings.tools && self.adapter.reactions().is_some() {
            crate::tools::reaction_tools()
        } else {
            Vec::new()
        }
    }
}

impl<A: Adapter> From<A> for Channel {
    fn from(adapter: A) -> Self {
        let mut settings = ChannelSettings::default();
        adapter.adjust_defaults(&mut settings);
        let name = adapter.profile().kind.to_owned();
        Self { name, adapter: Arc::new(adapter), settings, custom_display: None, status: None, format_error: None }
    }
}

fn changed(channel: impl Into<Channel>, change: impl FnOnce(&mut Channel)) -> Channel {
    let mut channel = channel.into();
    change(&mut channel);
    channel
}

macro_rules! setters {
    ($($name:ident: $type:ty),* $(,)?) => {$(
        #[doc = concat!("Sets [`ChannelSettings::", stringify!($name), "`].")]
        fn $name(self, $name: $type) -> Channel {
            changed(self, |channel| channel.settings.$name = $name.into())
        }
    )*};
}

/// The settings that every channel has, as methods on any adapter. Call the adapter's own methods first.
pub trait ChannelExt: Into<Channel> {
    /// Names the channel, so that one agent can hold the same platform twice.
    fn named(self, name: impl Into<String>) -> Channel {
        changed(self, |channel| channel.name = name.into())
    }

    /// Sets [`ChannelSettings::allow`].
    fn allow(self, allow: impl Into<Allow>) -> Channel {
        changed(self, |channel| channel.settings.allow = Some(allow.into()))
    }

    /// Adds a rule to [`ChannelSettings::rooms`].
    fn in_room(self, id: impl Into<String>, rule: Room) -> Channel {
        changed(self, |channel| drop(channel.settings.rooms.insert(id.into(), rule)))
    }

    /// Sets [`ChannelSettings::tools`].
    fn offer_tools(self, offer: bool) -> Channel {
        changed(self, |channel| channel.settings.tools = offer)
    }

    /// Sets [`ChannelSettings::placeholder`].
    fn placeholder(self, text: impl Into<String>) -> Channel {
        changed(self, |channel| channel.settings.placeholder = Some(text.into()))
    }

    /// Shows tool calls in a built-in way, or with a [`ToolDisplay`].
    fn tool_display(self, display: impl Into<ToolDisplayChoice>) -> Channel {
        changed(self, |channel| match display.into() {
            ToolDisplayChoice::Mode(mode) => channel.settings.tool_display = Some(mode),
            ToolDisplayChoice::Custom(custom) => channel.custom_display = Some(custom),
        })
    }

    /// Chooses the status text. Fall back on [`crate::display::default_typing_status`].
    fn typing_status_with(self, status: impl Fn(Activity<'_>) -> Option<String> + Send + Sync + 'static) -> Channel {
        changed(self, |channel| channel.status = Some(Arc::new(status)))
    }

    /// Chooses the message for a failed run. The error's `Display` is safe to show; its `detail` is not.
    fn format_error<P: Into<Postable>>(self, format: impl Fn(&ModelError) -> P + Send + Sync + 'static) -> Channel {
        changed(self, |channel| channel.format_error = Some(Arc::new(move |error| format(error).into())))
    }

    setters! {
        respond: Respond,
        allow_bots: bool,
        max_bot_turns: u32,
        allow_mass_mentions: bool,
        pacing: bool,
        gateway: bool,
        streaming: bool,
        update_interval: Duration,
        text_format: TextFormat,
        text_display: TextDisplay,
        typing_status: bool,
        dedupe_ttl: Duration,
        cors: Cors,
    }
}

impl<T: Into<Channel>> ChannelExt for T {}
