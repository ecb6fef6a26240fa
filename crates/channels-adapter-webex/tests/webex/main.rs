#![allow(clippy::unwrap_used, missing_docs)]

mod inbound;
mod outbound;
mod setup;
mod support;
mod vendor;

mod suite_in_direct_messages {
    channels_testkit::adapter_suite!(channels_adapter_webex::fake::platform());
}

/// The cases in which a space differs. Those that need a read-back cannot hold there.
mod suite_in_a_space {
    channels_testkit::adapter_suite!(@tests channels_adapter_webex::fake::FakeWebex::start(false);
        a_message_reaches_the_model_and_is_answered
        the_echo_of_a_reply_is_not_answered
        an_outage_delays_a_reply
        a_streamed_reply_shows_early_and_ends_whole
        a_call_is_approved_with_a_button
        a_call_is_approved_by_typed_code
        a_posted_file_arrives_whole
        history_gives_earlier_messages_in_order
    );
}
