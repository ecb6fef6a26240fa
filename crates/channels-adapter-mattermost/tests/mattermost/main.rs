#![allow(clippy::unwrap_used, missing_docs)]

mod buttons;
mod inbound;
mod outages;
mod outbound;
mod setup;
mod support;
mod vendor;

mod in_a_thread {
    channels_testkit::adapter_suite!(channels_adapter_mattermost::fake::platform());
}

mod in_a_dm {
    channels_testkit::adapter_suite!(in_process: channels_adapter_mattermost::fake::direct());
}
