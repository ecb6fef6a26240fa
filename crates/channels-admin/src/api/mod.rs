//! The API's resources, one to a file. A new one is a file with a `routes` function, named in [`routes`].

mod approvals;
mod conversations;
mod duties;
mod events;
mod installs;
mod paging;
mod parked;
mod people;
mod sending;
mod server;

use std::sync::Arc;

use channels_core::Address;
use channels_core::admin::{Admin, ConversationId};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Playground;
use crate::table::{Accepted, Route};

/// What every handler is given.
pub struct Cx {
    pub admin: Arc<dyn Admin>,
    pub playgrounds: Vec<Playground>,
}

pub fn routes() -> Vec<Route> {
    let resources = [
        server::routes,
        conversations::routes,
        sending::routes,
        approvals::routes,
        duties::routes,
        parked::routes,
        people::routes,
        installs::routes,
        events::routes,
    ];
    resources.into_iter().flat_map(|routes| routes()).collect()
}

/// Where a change was stored.
#[derive(Serialize, JsonSchema)]
struct Receipt {
    /// The conversation that it is for.
    conversation: ConversationId,
}

fn accepted(at: &Address) -> Accepted<Receipt> {
    Accepted(Receipt { conversation: at.into() })
}
