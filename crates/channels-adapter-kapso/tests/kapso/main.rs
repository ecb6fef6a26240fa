#![allow(clippy::unwrap_used, missing_docs)]

mod facts;

mod suite {
    channels_testkit::adapter_suite!(channels_adapter_kapso::fake::platform());
}
