//! Who asks, as other programs are told.

use channels_core::agent::RunInfo;
use serde_json::{Value, json};

/// What the platform verified. The model cannot write here.
pub(crate) fn verified(run: &RunInfo) -> Value {
    let thread = &run.thread;
    json!({
        "agent": run.agent,
        "channel": run.channel,
        "platform": run.platform,
        "install": thread.id.install,
        "thread": { "room": thread.id.room, "topic": thread.id.topic, "kind": thread.kind },
        "sender": { "id": run.sender.id, "roles": run.sender.roles },
    })
}
