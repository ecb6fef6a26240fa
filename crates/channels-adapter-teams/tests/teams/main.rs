#![allow(clippy::unwrap_used, missing_docs)]

mod conversations;
mod inbound;
mod outbound;
mod published;
mod setup;
mod support;

mod suite_in_a_personal_chat {
    channels_testkit::adapter_suite!(channels_adapter_teams::fake::platform());
}

mod suite_in_a_channel {
    use channels_adapter_teams::fake::{FakeTeams, Place};
    channels_testkit::adapter_suite!(in_process: FakeTeams::start(Place::Channel));
}
