//! A platform and a store that outlive the servers started on them.

use channels_agent::{AgentBuilder, Runtime, Server};
use channels_core::ChannelExt;
use channels_testkit::{MemoryAdapter, MemoryState, TestThread};

use crate::support::eventually;

pub struct Stage {
    pub chat: MemoryAdapter,
    pub state: MemoryState,
}

impl Stage {
    pub fn new() -> Self {
        Self { chat: MemoryAdapter::new(), state: MemoryState::new() }
    }

    pub fn server(&self, agent: AgentBuilder) -> Server {
        Server::new().agent(agent.adapter(self.chat.clone().pacing(false)).build().unwrap()).state(self.state.clone())
    }

    pub async fn start(&self, agent: AgentBuilder) -> Runtime {
        self.server(agent).start().await.unwrap()
    }

    /// Waits until nothing is left to do.
    pub async fn settle(&self) {
        eventually(|| self.state.is_idle()).await;
    }

    /// Stops a server where it stands, as `kill -9` does.
    pub async fn crash(&self, runtime: Runtime) {
        drop(runtime);
        self.state.restart();
        tokio::task::yield_now().await;
    }
}

/// How many of the bot's messages hold these words.
pub fn count(thread: &TestThread, words: &str) -> usize {
    thread.seen().iter().filter(|text| text.contains(words)).count()
}

/// The first of the bot's messages that holds these words, once there is one.
pub async fn sees(thread: &TestThread, words: &str) -> String {
    let find = || thread.seen().into_iter().find(|text| text.contains(words));
    let found = tokio::time::timeout(std::time::Duration::from_secs(20), eventually(|| find().is_some())).await;
    assert!(found.is_ok(), "{words:?} is not in {:#?}", thread.seen());
    find().unwrap()
}
