//! The suite that every adapter passes.

mod in_a_thread {
    channels_testkit::adapter_suite!(channels_adapter_discord::fake::platform());
}

mod in_private_with_presses_by_http {
    channels_testkit::adapter_suite!(channels_adapter_discord::fake::Platform::start(true));
}
