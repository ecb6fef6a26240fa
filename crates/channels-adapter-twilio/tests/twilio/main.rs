#![allow(clippy::unwrap_used, missing_docs)]

mod catch_up;
mod delivery;
mod inbound;
mod published;
mod setup;
mod support;

mod suite {
    channels_testkit::adapter_suite!(channels_adapter_twilio::fake::platform());
}
