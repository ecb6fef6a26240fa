//! The tools that one sender may use.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use channels_core::agent::ToolSpec;
use channels_core::settings::Allow;
use channels_core::{AgentTool, Author, ThreadRef};

use crate::conversation::Conversation;
use crate::{rooms, shield};

/// A run waits no longer than this for a source's list.
const PATIENCE: Duration = Duration::from_secs(20);

pub async fn tools_for(conversation: &Conversation, sender: &Author, thread: &ThreadRef) -> Vec<AgentTool> {
    let (agent, channel) = (conversation.agent(), &conversation.channel);
    let mut tools = agent.tools.clone();
    tools.extend(
        channel.tools.iter().filter(|tool| agent.tools.iter().all(|own| own.spec.name != tool.spec.name)).cloned(),
    );
    if !agent.tool_sources.is_empty() {
        tools.extend(Box::pin(from_sources(conversation, sender, thread, &tools)).await);
        // Providers refuse two tools of one name, which a prefix can still give.
        let mut names = HashSet::new();
        tools.retain(|tool| names.insert(tool.spec.name.clone()));
    }
    let room = channel.settings.room_of(thread);
    tools.retain(|tool| tool.senders.permits(sender, thread) && rooms::offers(room, tool));
    // A customer can write as anyone on a list.
    tools.retain(|tool| !channel.is_install() || tool.senders == Allow::Anyone);
    tools
}

/// A name that every provider takes.
pub fn safe_name(name: &str) -> String {
    let safe = name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    if name.is_empty() { "_".to_owned() } else { safe.collect() }
}

/// A source's tool keeps its name unless another has it too.
async fn from_sources(
    conversation: &Conversation,
    sender: &Author,
    thread: &ThreadRef,
    own: &[AgentTool],
) -> Vec<AgentTool> {
    let (agent, mut lists) = (conversation.agent(), Vec::new());
    for source in &agent.tool_sources {
        let list = async {
            let Some(authorizer) = source.authorizer() else { return source.tools().await };
            let account =
                conversation.shared.account(&conversation.address(thread), &sender.id, source.name(), authorizer);
            authorizer.tools(&account).await
        };
        let why = match tokio::time::timeout(PATIENCE, shield::caught(list)).await {
            Ok(Ok(Ok(list))) => {
                lists.push((source.name(), list));
                continue;
            }
            Ok(Ok(Err(error))) => error.to_string(),
            Ok(Err(panic)) => panic,
            Err(_) => "it did not answer".to_owned(),
        };
        tracing::warn!(agent = agent.id, "the tools of {} are left out of this run: {why}", source.name());
    }
    let mut uses = HashMap::<&str, usize>::new();
    for tool in own.iter().chain(lists.iter().flat_map(|(_, list)| list.iter())) {
        *uses.entry(&tool.spec.name).or_default() += 1;
    }
    let named = |source: &str, tool: &AgentTool| {
        let mut tool = tool.clone();
        tool.source = Some(source.to_owned());
        let clashes = uses.get(tool.spec.name.as_str()) > Some(&1);
        let name = safe_name(&if clashes { format!("{source}_{}", tool.spec.name) } else { tool.spec.name.clone() });
        if name != tool.spec.name {
            tool.spec = Arc::new(ToolSpec { name, ..(*tool.spec).clone() });
        }
        tool
    };
    lists.iter().flat_map(|(source, list)| list.iter().map(|tool| named(source, tool))).collect()
}
