#![allow(clippy::unwrap_used, missing_docs)]

mod inbound;
mod outbound;
mod published;
mod setup;
mod support;
mod window;

mod suite {
    channels_testkit::adapter_suite!(channels_adapter_whatsapp::fake::platform());
}
