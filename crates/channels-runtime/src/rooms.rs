//! What a room's rule means for a run, and the places that settings name.

use std::sync::Arc;

use channels_core::adapter::Delivery;
use channels_core::settings::ChannelSettings;
use channels_core::{
    Address, AgentTool, Author, Channel, ConfigError, Destination, Result, Room, ThreadKind, ThreadRef, Turn,
};

use crate::AgentDefinition;
use crate::agent::{NAME_RULE, is_name};
use crate::server::Shared;
use crate::staff;

/// Whose rights a turn has. Whoever may talk to the agent has only their own once they mention it or go on in a thread.
pub fn sender(settings: &ChannelSettings, author: &Author, turn: &Turn) -> Author {
    let Some(service) = settings.room_of(&turn.thread).and_then(|room| room.run_as.as_deref()) else {
        return author.clone();
    };
    let first = turn.skipped.first().unwrap_or(&turn.input);
    let is_mention = turn.input.is_mention || turn.skipped.iter().any(|message| message.is_mention);
    let is_stranger = settings.allow.as_ref().is_some_and(|allow| !allow.permits(author, &turn.thread));
    let is_unasked = author.is_bot || (first.starts_thread && (is_stranger || !is_mention));
    if is_unasked && !author.is_service() { Author::service(service) } else { author.clone() }
}

pub fn offers(room: Option<&Room>, tool: &AgentTool) -> bool {
    let names_it = |name: &String| *name == tool.spec.name || Some(name) == tool.source.as_ref();
    room.and_then(|room| room.tools.as_ref()).is_none_or(|names| names.iter().any(names_it))
}

pub fn is_same_install(a: &Address, b: &Address) -> bool {
    (&a.agent, &a.channel, &a.thread.id.install) == (&b.agent, &b.channel, &b.thread.id.install)
}

pub fn is_same_room(a: &Address, b: &Address) -> bool {
    is_same_install(a, b) && a.thread.id.room == b.thread.id.room
}

pub fn is_same_thread(a: &Address, b: &Address) -> bool {
    is_same_install(a, b) && a.thread.id == b.thread.id
}

/// The address of a destination that is a room or a thread.
pub fn room_address(agent: &str, to: &Destination) -> Address {
    let kind = if to.thread.is_some() { ThreadKind::Thread } else { ThreadKind::Room };
    let mut thread = ThreadRef::new(kind, to.room.clone().unwrap_or_default()).with_install(to.install.clone());
    thread.id.topic.clone_from(&to.thread);
    Address::new(agent, &to.adapter, thread)
}

/// The address of any destination. A person's takes a call to the platform.
pub async fn address(shared: &Arc<Shared>, agent: &str, to: &Destination) -> Result<Address> {
    match &to.user {
        Some(user) => shared.control().open_direct(agent, &to.adapter, &to.install, &user.as_str().into()).await,
        None => Ok(room_address(agent, to)),
    }
}

/// Checks that the agent can post at the destination under `key`, and open threads there if `opens_threads`.
pub fn check_destination(
    agent: &AgentDefinition,
    key: &str,
    to: &Destination,
    opens_threads: bool,
) -> Result<(), ConfigError> {
    let Some(Channel { adapter, .. }) = agent.channels.iter().find(|channel| channel.name == to.adapter) else {
        let names: Vec<_> = agent.channels.iter().map(|channel| channel.name.as_str()).collect();
        let message = format!("the agent has no adapter {:?}; it has `{}`", to.adapter, names.join("`, `"));
        return Err(ConfigError::at(format!("{key}.adapter"), message));
    };
    let platform = adapter.profile().name;
    let is_odd = |id: &&String| id.is_empty() || id.trim() != id.as_str();
    let fault = match to {
        _ if to.room.is_some() == to.user.is_some() => "set one of `room` and `user`".to_owned(),
        _ if [&to.room, &to.thread, &to.user].into_iter().flatten().any(|id| is_odd(&id)) => {
            "an id is empty, or has a space at one end".to_owned()
        }
        Destination { user: Some(_), thread: Some(_), .. } => "`thread` goes with `room`, not with `user`".to_owned(),
        _ if adapter.profile().delivery == Delivery::Tailed => format!("{platform} has no room to post in"),
        Destination { user: Some(_), .. } if adapter.direct_messages().is_none() => {
            format!("on {platform} a bot cannot open a direct message")
        }
        _ if opens_threads && (to.user.is_some() || to.thread.is_some()) => {
            "threads are opened here, so it must be a whole room".to_owned()
        }
        _ if opens_threads && adapter.threads().is_none() => {
            format!("threads are opened here, which the {platform} adapter cannot do")
        }
        _ => return Ok(()),
    };
    Err(ConfigError::at(key, fault))
}

pub fn check_rules(agent: &AgentDefinition, channel: &Channel) -> Result<(), ConfigError> {
    for (id, room) in &channel.settings.rooms {
        let key = format!("adapters.{}.rooms.{id}", channel.name);
        if let Some(name) = room.run_as.as_ref().filter(|name| !is_name(name)) {
            return Err(ConfigError::at(key + ".run_as", format!("the name {name:?} {NAME_RULE}")));
        }
        if room.answer_strangers && room.run_as.is_none() {
            return Err(ConfigError::at(
                key + ".answer_strangers",
                "set `run_as` too, which strangers' turns run under",
            ));
        }
        let has_tools = !agent.tools.is_empty() || !agent.tool_sources.is_empty() || agent.settings.hand_over.is_some();
        if room.answer_strangers && has_tools && room.tools.is_none() {
            return Err(ConfigError::at(
                key + ".answer_strangers",
                "set `tools` too, to those that a stranger's text may reach",
            ));
        }
        if room.tools.is_some() && agent.responder.has_tools() {
            return Err(ConfigError::at(key + ".tools", "a remote agent's own tools cannot be limited from here"));
        }
        // A source's tools are known only once it answers.
        if agent.tool_sources.is_empty() {
            let own = agent.tools.iter().cloned().chain(channel.tools());
            let mut known: Vec<_> = own.map(|tool| tool.spec.name.clone()).collect();
            known.extend(agent.settings.hand_over.as_ref().map(|_| staff::TOOL.to_owned()));
            if let Some(name) = room.tools.iter().flatten().find(|name| !known.contains(name)) {
                return Err(ConfigError::at(key + ".tools", format!("the agent has no tool {name:?}")));
            }
        }
    }
    Ok(())
}
