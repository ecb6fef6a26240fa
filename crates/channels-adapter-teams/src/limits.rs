//! Teams' limits, as data.

use std::time::Duration;

use channels_core::adapter::{Call, Profile, Rate, RateScope, StatusKind};
use channels_core::markdown::{CommonMark, Limit};

/// A mention needs an entity beside the text, and we send none, so no text notifies anybody.
pub(crate) const DIALECT: CommonMark =
    CommonMark { tables: false, headings: false, images: false, joins_lines: true, mass_mentions: &[] };

/// A whole activity holds 100 KB as UTF-16. This fits even if JSON escapes every character.
pub(crate) const TEXT: Limit = Limit::utf16(24_000);
/// Teams ends a stream after two minutes.
pub(crate) const STREAM_LIFETIME: Duration = Duration::from_secs(100);
/// Characters in an informative update, which holds 1 KB.
pub(crate) const NOTE: usize = 250;
/// A picture that goes in the message itself.
pub(crate) const PICTURE_BYTES: u64 = 1 << 20;
/// A file waits in the store for its consent, and is uploaded while Teams waits for our answer.
pub(crate) const FILE_BYTES: u64 = 10 << 20;

pub(crate) const TYPING: StatusKind =
    StatusKind { refresh: Some(Duration::from_secs(3)), needs_clearing: false, shows_text: false };

pub(crate) fn profile(serves_any_tenant: bool) -> Profile {
    use Call::{CloseStream, Edit, OpenStream, Post, React, Status, UpdateStream};
    const SENDS: &[Call] = &[Post, Edit, OpenStream, UpdateStream, CloseStream, React, Status];
    let rate = |scope, count, seconds, burst| Rate {
        calls: SENDS,
        scope,
        shared_only: false,
        count,
        per: Duration::from_secs(seconds),
        burst,
    };
    let mut profile = Profile::new("teams", "Microsoft Teams");
    profile.open_to_strangers = serves_any_tenant;
    profile.streams_by_default = true;
    profile.update_interval = Duration::from_millis(1500);
    // A bucket lets its burst through on top of its rate. These keep to 7 in 1 s, 8 in 2 s, 60 in 30 s and 1,800
    // an hour for a conversation, and to 50 a second for a tenant.
    profile.rates = vec![
        rate(RateScope::Room, 55, 30, 4),
        rate(RateScope::Room, 1200, 3600, 600),
        rate(RateScope::Install, 40, 1, 10),
    ];
    profile
}
