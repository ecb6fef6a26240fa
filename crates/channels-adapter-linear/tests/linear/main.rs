#![allow(clippy::unwrap_used, missing_docs)]

mod comments;
mod installs;
mod published;
mod sessions;
mod setup;
mod support;

mod suite_in_comments {
    channels_testkit::adapter_suite!(channels_adapter_linear::fake::platform());
}

mod suite_in_sessions {
    use channels_adapter_linear::{Mode, fake::FakeLinear};

    channels_testkit::adapter_suite!(FakeLinear::start(Mode::AgentSessions));
}
