//! The suite that every adapter passes.

mod app_on_an_issue {
    channels_testkit::adapter_suite!(channels_adapter_github::fake::platform());
}

mod token_in_a_discussion {
    channels_testkit::adapter_suite!(channels_adapter_github::fake::Platform::start(false));
}
