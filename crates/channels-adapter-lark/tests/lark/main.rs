#![allow(clippy::unwrap_used, missing_docs)]

mod inbound;
mod outbound;
mod runtime;
mod sdk;
mod setup;
mod socket;
mod support;

mod webhook_in_a_thread {
    channels_testkit::adapter_suite!(channels_adapter_lark::fake::platform());
}

mod socket_in_private {
    channels_testkit::adapter_suite!(channels_adapter_lark::fake::FakeLark::start(true, true));
}
