#![allow(clippy::unwrap_used, missing_docs)]

mod inbound;
mod outbound;
mod rooms;
mod setup;
mod support;
mod synapse;

mod in_a_thread {
    channels_testkit::adapter_suite!(channels_adapter_matrix::fake::platform());
}

mod in_a_direct_room {
    channels_testkit::adapter_suite!(in_process: channels_adapter_matrix::fake::direct());
}
