#![allow(clippy::unwrap_used, missing_docs)]

mod bluebubbles;
mod setup;

mod suite_through_linq {
    channels_testkit::adapter_suite!(channels_adapter_imessage::fake::platform());
}

mod suite_through_bluebubbles {
    channels_testkit::adapter_suite!(channels_adapter_imessage::fake::FakeBlueBubbles::start());
}
