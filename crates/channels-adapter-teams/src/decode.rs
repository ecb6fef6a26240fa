//! From activities to events.

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::{adaptive_card, content};
use channels_core::{Author, Deletion, Event, EventKind, Message, Reaction, ThreadKind, ThreadRef};
use serde_json::Value;

use crate::{Teams, files, reactions};

/// Route: the service URL.
pub(crate) const SERVICE: &str = "service";
/// Route: the team that a channel is in.
pub(crate) const TEAM: &str = "team";
/// Route: the person in a personal chat. In a receipt, the id that messages to them take.
pub(crate) const USER: &str = "user";
/// Comes between a channel's id and that of a thread's first message.
pub(crate) const ROOT: &str = ";messageid=";

pub(crate) fn tenant(activity: &Value) -> &str {
    activity["conversation"].given("tenantId").unwrap_or(activity["channelData"]["tenant"].string("id"))
}

/// A person goes by their Entra object id, which Graph uses too and an admin can look up.
fn user_id(activity: &Value) -> Option<&str> {
    activity["from"].given("aadObjectId").or(activity["from"].given("id"))
}

impl Teams {
    /// `None` for an activity that has no place or no sender.
    pub(crate) fn events(&self, activity: &Value) -> Option<Vec<Event>> {
        let (thread, author, id) = (self.thread(activity)?, self.author(activity)?, activity.given("id")?);
        let (time, change) = (activity.string("timestamp"), activity["channelData"].string("eventType"));
        // A message's id is a time in milliseconds, so it is unique only in its room.
        let event = |detail: &str, kind| {
            Event::new(format!("{}/{id}{detail}", thread.id.room), thread.clone(), author.clone(), kind)
        };
        Some(match (activity.string("type"), change) {
            ("message", _) if activity["value"].is_object() && activity.given("text").is_none() => {
                let mut action = adaptive_card::action(&activity["value"])?;
                action.message = activity.given("replyToId").map(Into::into);
                action.receipt.insert(USER.to_owned(), activity["from"].string("id").to_owned());
                vec![event("", EventKind::Action(action))]
            }
            ("message", _) => vec![event("", EventKind::Message(self.message(activity, &thread)))],
            ("messageUpdate", "editMessage") => {
                vec![event(&format!("/edit/{time}"), EventKind::Edit(self.message(activity, &thread)))]
            }
            ("messageDelete", _) => vec![event("/delete", EventKind::Delete(Deletion { message: id.into() }))],
            ("messageReaction", _) => {
                let target = activity.given("replyToId").unwrap_or(id);
                let of = |field, added| activity.list(field).iter().map(move |it| (it.string("type"), added));
                let reaction = |(name, added): (&str, bool)| {
                    let reaction = Reaction { message: target.into(), emoji: reactions::emoji(name), added };
                    event(&format!("/{}/{name}/{added}/{time}", author.id), EventKind::Reaction(reaction))
                };
                of("reactionsRemoved", false).chain(of("reactionsAdded", true)).map(reaction).collect()
            }
            _ => Vec::new(),
        })
    }

    /// Only the declared type makes a chat personal: a group chat's id can look the same.
    pub(crate) fn thread(&self, activity: &Value) -> Option<ThreadRef> {
        let conversation = &activity["conversation"];
        let id = conversation.given("id")?;
        let mut thread = match (conversation.string("conversationType"), id.split_once(ROOT)) {
            (_, Some((channel, root))) => ThreadRef::new(ThreadKind::Thread, channel).with_topic(root),
            ("personal", _) => ThreadRef::new(ThreadKind::Direct, id).with_route(USER, user_id(activity)?),
            _ => ThreadRef::new(ThreadKind::Room, id),
        };
        if let Some(team) = activity["channelData"]["team"].given("id") {
            thread = thread.with_route(TEAM, team);
        }
        let install = if self.serves_any_tenant { tenant(activity) } else { "" };
        Some(thread.with_route(SERVICE, activity.string("serviceUrl")).with_install(install))
    }

    fn author(&self, activity: &Value) -> Option<Author> {
        let from = &activity["from"];
        let mut author = Author::new(user_id(activity)?, from.string("name"));
        author.is_bot = from.string("id").starts_with("28:") || from["role"] == "bot";
        author.is_self = self.is_me(from.string("id"));
        author.locale = activity.given("locale").map(str::to_owned);
        if self.serves_any_tenant {
            author.roles.push(format!("tenant:{}", tenant(activity)));
        }
        Some(author)
    }

    fn message(&self, activity: &Value, thread: &ThreadRef) -> Message {
        let raw = activity.string("text");
        let mut message = Message::new(activity.string("id"), readable(raw));
        message.starts_thread = thread.id.topic.as_deref() == Some(&message.id);
        for entity in activity.list("entities") {
            let quoted = &entity["quotedReply"];
            let (who, leads) = match entity.string("type") {
                "mention" => {
                    let leads = entity.given("text").is_some_and(|mention| raw.trim_start().starts_with(mention));
                    (entity["mentioned"].string("id"), leads)
                }
                "quotedReply" => (quoted.string("senderId"), true),
                _ => continue,
            };
            message.quote = message.quote.or(quoted.given("preview").map(str::to_owned));
            message.is_mention |= self.is_me(who);
            message.addresses_others |= leads && who != activity["from"].string("id");
        }
        message.addresses_others &= !message.is_mention;
        for attachment in activity.list("attachments") {
            match (files::attachment(attachment), attachment.string("contentType")) {
                (Some(file), _) => message.attachments.push(file),
                // The text again, and the only trace of a file that is shared outside a personal chat.
                (_, "text/html") if attachment.string("content").contains("<attachment ") => {
                    if message.attachments.is_empty() && activity.list("attachments").len() == 1 {
                        content::add_line(&mut message.text, &content::unreadable("attachment"));
                    }
                }
                (_, "text/html") => {}
                (_, kind) => content::add_line(&mut message.text, &content::label("Attachment", &[kind])),
            }
        }
        if message.text.is_empty() && message.attachments.is_empty() {
            message.text = content::unreadable("");
        }
        message
    }
}

/// The text with each `<at>Ann Lee</at>` as `@AnnLee`. As one word, a mention can stand before a typed command.
fn readable(raw: &str) -> String {
    let mut text = String::with_capacity(raw.len());
    let mut pieces = raw.split('<').peekable();
    text.extend(pieces.next());
    while let Some(piece) = pieces.next() {
        let name = piece.split_once('>').filter(|(tag, _)| *tag == "at" || tag.starts_with("at id="));
        let after_name = name.and_then(|_| pieces.next_if(|next| next.starts_with("/at>")));
        let after_quote = piece.strip_prefix("quoted messageId=").and_then(|rest| rest.split_once("/>"));
        match (name.zip(after_name), after_quote) {
            (Some(((_, name), after)), _) => {
                text.extend(["@"].into_iter().chain(name.split_whitespace()).chain([&after["/at>".len()..]]));
            }
            (_, Some((_, after))) => text.push_str(after),
            _ => text.extend(["<", piece]),
        }
    }
    text.replace("&nbsp;", " ").trim().to_owned()
}
