//! What an operator sees and does: conversations, fates, figures, export, erasure and retention.

mod conversations;
mod erasure;
mod events;
mod fates;
mod figures;
mod installs;
mod retention;

use channels_agent::admin::*;
use channels_agent::prelude::*;
use channels_agent::{Runtime, StateAdapter};
use channels_testkit::TestThread;
use channels_testkit::state_suite::exported;

use crate::behaviour::support::*;

fn id(thread: &TestThread) -> ConversationId {
    ConversationId::from(&address(thread))
}

fn operator() -> Author {
    Author::new("operator", "Operator")
}

/// Oldest first.
async fn fates(server: &Runtime) -> Vec<Fate> {
    let query = FateQuery { limit: Some(LARGEST_PAGE), ..FateQuery::default() };
    server.admin().fates(query).await.unwrap().items.into_iter().rev().collect()
}

async fn outcomes(server: &Runtime) -> Vec<Outcome> {
    fates(server).await.iter().map(|fate| fate.outcome).collect()
}

async fn transcript(server: &Runtime, thread: &TestThread) -> Vec<String> {
    let lines = server.admin().transcript(&id(thread), None, LARGEST_PAGE).await.unwrap().lines;
    lines.into_iter().map(|line| line.text).collect()
}

/// The items of the store that hold this text, in a name or a payload.
async fn holding(store: &dyn StateAdapter, text: &str) -> Vec<String> {
    let items = exported(store).await.unwrap();
    items.iter().map(|item| format!("{item:?}")).filter(|item| item.contains(text)).collect()
}
