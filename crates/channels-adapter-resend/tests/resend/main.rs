#![allow(clippy::unwrap_used, missing_docs)]

mod bodies;
mod outbound;
mod published;
mod senders;
mod setup;
mod support;
mod threads;

mod suite {
    channels_testkit::adapter_suite!(channels_adapter_resend::fake::platform());
}
