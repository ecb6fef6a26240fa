//! What a message holds besides its text, in the same words on every platform.

use channels_core::adapter::{Failure, HistoryMessage, HistoryPage, PlatformResult};
use channels_core::{Action, Attachment, AttachmentSource};

/// Comes between a button's id and its value.
const SEPARATOR: char = '\u{1f}';

/// Describes something that is no text, as `[Location: 48.1, 11.5]`. Empty details are left out.
pub fn label(kind: &str, details: &[&str]) -> String {
    let details = details.iter().copied().filter(|detail| !detail.is_empty()).collect::<Vec<_>>().join(", ");
    if details.is_empty() { format!("[{kind}]") } else { format!("[{kind}: {details}]") }
}

/// Stands in for content that the adapter cannot read, so that the message is still answered. `kind` is the
/// platform's word for it, and may be empty.
pub fn unreadable(kind: &str) -> String {
    label("A kind of message that this bot cannot read", &[kind])
}

/// Adds a line to a text, unless the line is empty.
pub fn add_line(text: &mut String, line: &str) {
    text.extend([if text.is_empty() || line.is_empty() { "" } else { "\n" }, line]);
}

/// A file that `Downloads` fetches by this handle. The handle is stored, so it holds no long-lived secret.
pub fn attachment(name: Option<&str>, mime_type: Option<&str>, size: Option<u64>, handle: &str) -> Attachment {
    let bare = mime_type.and_then(|kind| kind.split(';').next()).map(str::trim).filter(|kind| !kind.is_empty());
    Attachment {
        name: name.filter(|name| !name.is_empty()).unwrap_or("file").to_owned(),
        mime_type: bare.unwrap_or("application/octet-stream").to_ascii_lowercase(),
        size,
        source: AttachmentSource::Handle(handle.to_owned()),
    }
}

/// A button's id and value, for a platform that gives a button one string. It takes one byte more than the two, so
/// `Abilities::action_bytes` is the platform's limit less one.
pub fn pack_action(id: &str, value: Option<&str>) -> PlatformResult<String> {
    if id.contains(SEPARATOR) {
        return Err(Failure::BadFormatting.because("a button's id cannot hold U+001F"));
    }
    Ok(value.map_or_else(|| id.to_owned(), |value| format!("{id}{SEPARATOR}{value}")))
}

/// The action that [`pack_action`] wrote. The string of a button that something else made is the id.
pub fn unpack_action(data: &str) -> Action {
    let (id, value) = data.split_once(SEPARATOR).map_or((data, None), |(id, value)| (id, Some(value.to_owned())));
    Action { id: id.to_owned(), value, ..Action::default() }
}

/// The roles by which access lists can name the owner of an address that the platform has verified:
/// `email:ann@example.com` and `domain:example.com`.
pub fn address_roles(address: &str) -> Vec<String> {
    let address = address.to_ascii_lowercase();
    let roles = |(_, domain)| vec![format!("email:{address}"), format!("domain:{domain}")];
    address.rsplit_once('@').map(roles).unwrap_or_default()
}

/// What `History::read` gives of these messages, which are oldest first: the first, and the latest `limit - 1`.
pub fn history_page(mut messages: Vec<HistoryMessage>, limit: usize) -> HistoryPage {
    if limit == 0 {
        return HistoryPage::default();
    }
    let omitted = messages.len().saturating_sub(limit);
    if omitted > 0 {
        messages.drain(1..=omitted);
    }
    HistoryPage { messages, omitted, partial: false }
}
