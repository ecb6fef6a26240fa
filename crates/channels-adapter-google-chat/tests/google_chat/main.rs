#![allow(clippy::unwrap_used, missing_docs)]

mod inbound;
mod outbound;
mod published;
mod setup;
mod support;

mod suite_of_an_add_on_in_a_space {
    channels_testkit::adapter_suite!(channels_adapter_google_chat::fake::platform());
}

mod suite_of_a_classic_app_in_a_direct_message {
    use channels_adapter_google_chat::fake::{FakeGoogleChat, Shape};
    channels_testkit::adapter_suite!(in_process: FakeGoogleChat::start(Shape::Classic, true));
}
