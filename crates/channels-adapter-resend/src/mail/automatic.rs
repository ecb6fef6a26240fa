//! Mail that no person wrote, by RFC 3834 and by what common servers do in its place.

use super::address::Address;
use super::headers::Headers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Person,
    /// A list or a notification.
    Machine,
    /// An automatic reply or a bounce. Answering one could go on for ever.
    Response,
}

pub fn origin(headers: Headers<'_>, from: &Address) -> Origin {
    let has = |name| headers.entries(name).next().is_some();
    let is_response = headers.any("auto-submitted", |value| value.starts_with("auto-replied"))
        || headers.any("precedence", |value| value == "auto_reply")
        || headers.any("return-path", |value| matches!(value, "<>" | ""))
        || headers.any("content-type", |value| value.contains("multipart/report"))
        || ["x-autoreply", "x-autorespond", "x-failed-recipients"].into_iter().any(has)
        || headers.any("subject", |value| value.starts_with("automatic reply:") || value.starts_with("auto:"))
        || from.user() == "mailer-daemon";
    let user = from.user().replace(['-', '_', '.'], "");
    let is_machine = headers.any("auto-submitted", |value| value.split([';', ' ', '(']).next() != Some("no"))
        || headers.any("precedence", |value| matches!(value, "bulk" | "junk" | "list"))
        || headers.any("x-auto-response-suppress", |value| value.contains("all") || value.contains("autoreply"))
        // Resend gathers the `List-` headers under the last name.
        || ["list-id", "list-unsubscribe", "list"].into_iter().any(has)
        || ["noreply", "donotreply", "postmaster"].iter().any(|start| user.starts_with(start));
    match (is_response, is_machine) {
        (true, _) => Origin::Response,
        (_, true) => Origin::Machine,
        _ => Origin::Person,
    }
}
