#![allow(clippy::unwrap_used, missing_docs)]

mod setup;

mod suite {
    channels_testkit::adapter_suite!(channels_adapter_acme_chat::fake::platform());
}
