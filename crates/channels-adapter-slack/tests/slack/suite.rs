//! The suite that every adapter passes.

mod webhook_in_a_thread {
    channels_testkit::adapter_suite!(channels_adapter_slack::fake::platform());
}

mod socket_in_private {
    channels_testkit::adapter_suite!(channels_adapter_slack::fake::Platform::start(true, true));
}
