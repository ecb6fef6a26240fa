//! What Microsoft's refusals mean, where their status does not say.

use channels_adapter_kit::api::{Answer, Reason};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::Failure;

/// The Bot Connector's.
pub(crate) fn reason(answer: &Answer) -> Option<Reason> {
    if answer.status.is_success() {
        return None;
    }
    let body = answer.value();
    // A blocked bot is told so in JSON within the text of a `message` at the top.
    let is_blocked = body.string("message").contains("MessageWritesBlocked");
    let code = if is_blocked { "MessageWritesBlocked" } else { body["error"].string("code") };
    let (reason, words) = (Reason::code(code), body["error"].string("message").to_lowercase());
    let rejected = |why| Reason::code(code).means(Failure::Rejected).says(why);
    Some(match (answer.status.as_u16(), code) {
        // One code stands for all that can end a stream, and only the words tell them apart.
        (_, "ContentStreamNotAllowed") if words.contains("cancel") => reason.means(Failure::Stopped),
        (_, "ContentStreamNotAllowed") if words.contains("too large") => reason.means(Failure::TooLong),
        (_, "ContentStreamNotAllowed") => reason.means(Failure::StreamEnded),
        (_, "ActivityNotFoundInConversation") => reason.means(Failure::MessageGone),
        (_, "ConversationNotFound") => rejected("the conversation is gone"),
        (_, "BotNotInConversationRoster") => rejected("add the app to the chat or team"),
        (_, "BotDisabledByAdmin") => rejected("an admin has blocked the app"),
        (_, "ConversationBlockedByUser" | "MessageWritesBlocked") => {
            rejected("the person has blocked or removed the bot")
        }
        (_, "ForbiddenOperationException") => rejected("the person has not installed the app"),
        (401, _) => reason.says("check TEAMS_APP_ID, TEAMS_APP_TENANT_ID and `app_type` against the Azure Bot"),
        (400, "BadSyntax") => reason.means(Failure::BadFormatting),
        // Two changes to one conversation met.
        (412, _) => reason.means(Failure::Transient),
        _ => reason,
    })
}

/// Graph's.
pub(crate) fn of_graph(answer: &Answer) -> Option<Reason> {
    let reason = (!answer.status.is_success()).then(|| Reason::code(answer.value()["error"].string("code")))?;
    const GRANT: &str = "grant ChannelMessage.Read.Group and ChatMessage.Read.Chat in the app's manifest, and \
        Chat.Read.All for personal chats; or set `graph = false`";
    Some(if answer.status == 403 { reason.says(GRANT) } else { reason })
}
