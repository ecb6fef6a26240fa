//! Who a chat is with.
//!
//! A person is known by their phone number, which is what a business has to reach them by. One who hides it behind a
//! username is known by their business-scoped id, such as `US.1349`.

use channels_core::adapter::{DirectMessages, Failure, PlatformResult};
use channels_core::{InstallId, ThreadKind, ThreadRef, UserId, async_trait};
use serde_json::{Value, json};

use super::Number;

/// The route's key for the message that is being answered, which the typing indicator needs.
pub(super) const LATEST: &str = "message";

/// Starts the room of a group, whose own id is opaque and so might be a person's.
pub(super) const GROUP: &str = "group:";

fn is_phone(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_digit())
}

/// A number has its plus here and not in its room's id, so `allow` takes either form.
pub(super) fn user(id: &str) -> UserId {
    if is_phone(id) { format!("+{id}").into() } else { id.into() }
}

/// A message to the thread, with no content yet.
pub(super) fn envelope(thread: &ThreadRef) -> Value {
    let room = &*thread.id.room;
    let (kind, field, to) = match thread.is_direct() {
        // Without the plus, Meta may put the business's own country code before it.
        true if is_phone(room) => ("individual", "to", format!("+{room}")),
        true => ("individual", "recipient", room.to_owned()),
        false => ("group", "to", room.trim_start_matches(GROUP).to_owned()),
    };
    json!({ "messaging_product": "whatsapp", "recipient_type": kind, field: to })
}

#[async_trait]
impl DirectMessages for Number {
    async fn open(&self, _install: &InstallId, user: &UserId) -> PlatformResult<ThreadRef> {
        let digits = user.trim().trim_start_matches('+').replace([' ', '-', '(', ')', '.'], "");
        let is_scoped = user.split_once('.').is_some_and(|(country, id)| {
            country.len() == 2 && country.bytes().all(|byte| byte.is_ascii_uppercase()) && !id.is_empty()
        });
        let is_number = is_phone(&digits) && (7..=15).contains(&digits.len()) && !digits.starts_with('0');
        match (is_scoped, is_number) {
            (true, _) => Ok(ThreadRef::new(ThreadKind::Direct, &**user)),
            (_, true) => Ok(ThreadRef::new(ThreadKind::Direct, digits)),
            _ => Err(Failure::Rejected.because("expected a phone number with its country code, or a WhatsApp user id")),
        }
    }
}
