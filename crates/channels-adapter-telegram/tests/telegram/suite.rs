//! The suite that every adapter passes.

use channels_adapter_telegram::Mode;
use channels_adapter_telegram::fake::Platform;

mod webhook_in_a_group {
    channels_testkit::adapter_suite!(super::Platform::start(super::Mode::Webhook, true));
}

mod polling_in_private {
    channels_testkit::adapter_suite!(super::Platform::start(super::Mode::Polling, false));
}
