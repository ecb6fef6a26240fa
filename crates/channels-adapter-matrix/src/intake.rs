//! Which conversation an event belongs to, and the look-ups that complete it.

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::lookups::briefly;
use channels_core::adapter::PlatformResult;
use channels_core::{Author, Deletion, Event, EventKind, Reaction, ThreadKind, ThreadRef};
use ruma::UserId;
use serde_json::Value;

use crate::Matrix;
use crate::api::read;
use crate::decode::{self, RELATION, related, replied_to};

/// In a route: the thread of a direct room that replies go to. The room stays one conversation.
pub(crate) const ROOT: &str = "root";
/// In a route: the message that is being answered.
pub(crate) const LATEST: &str = "latest";
/// In a route: the message that it replies to.
const QUOTE: &str = "quote";
/// Clients make a key of one emoji, but it can be any text.
const MOST_KEY_CHARS: usize = 64;

/// What later events need to know of an earlier one.
#[derive(Clone)]
pub(crate) struct Known {
    sender: String,
    root: Option<String>,
    /// If it is a reaction: to what, and with what.
    reaction: Option<(String, String)>,
}

impl Known {
    fn of(event: &Value) -> Self {
        let key = || event["content"][RELATION].string("key").chars().take(MOST_KEY_CHARS).collect();
        let target = |kind| related(event, kind).filter(|id| id.len() <= 255).map(str::to_owned);
        let reaction = target("m.annotation").map(|message| (message, key()));
        Self { sender: event.string("sender").to_owned(), root: target("m.thread"), reaction }
    }
}

/// A room, as its events are read.
#[derive(Clone, Copy)]
pub(crate) struct Room<'a> {
    pub id: &'a str,
    pub is_direct: bool,
}

impl Matrix {
    pub(crate) async fn fetch(&self, room: &str, event: &str) -> PlatformResult<Value> {
        Ok(read(self.server.get(&["rooms", room, "event", event])).await?)
    }

    async fn recall(&self, room: Room<'_>, event: &str) -> Option<Known> {
        let ask = || async { Ok(Known::of(&self.fetch(room.id, event).await?)) };
        self.known.briefly(&(room.id.to_owned(), event.to_owned()), ask).await
    }

    /// The conversation of a message, which is in the thread on `root` if it has one.
    fn place(&self, room: Room<'_>, message: Option<&str>, root: Option<&str>) -> ThreadRef {
        match (room.is_direct, root, message.filter(|_| self.config.threads)) {
            (true, Some(root), _) => ThreadRef::new(ThreadKind::Direct, room.id).with_route(ROOT, root),
            (true, None, _) => ThreadRef::new(ThreadKind::Direct, room.id),
            (false, Some(root), _) | (false, None, Some(root)) => {
                ThreadRef::new(ThreadKind::Thread, room.id).with_topic(root)
            }
            (false, None, None) => ThreadRef::new(ThreadKind::Room, room.id),
        }
    }

    /// The event for the runtime, if this is one that it knows.
    pub(crate) async fn translate(&self, room: Room<'_>, event: &Value, me: &UserId) -> Option<Event> {
        let (id, author) = (event.given("event_id")?, decode::author(event, me).filter(|author| !author.is_self)?);
        let (known, content) = (Known::of(event), &event["content"]);
        self.known.insert((room.id.to_owned(), id.to_owned()), known.clone());
        let (target, kind) = match (event.string("type"), known.reaction) {
            _ if decode::is_message(event) => return Some(self.message(room, event, known.root, author, me).await),
            ("m.room.message", _) => {
                let target = related(event, "m.replace")?;
                // Anyone can send a replacement, and only the author's counts.
                self.recall(room, target).await.filter(|original| original.sender == *author.id)?;
                let new = Some(&content["m.new_content"]).filter(|new| new.is_object())?;
                (target.to_owned(), EventKind::Edit(decode::message(target, "m.room.message", new, me)))
            }
            ("m.reaction", Some(reaction)) => reacted(reaction, true),
            ("m.room.redaction", _) => {
                // Room version 11 moved the field.
                let target = event.given("redacts").or(content.given("redacts"))?;
                match self.recall(room, target).await?.reaction {
                    Some(reaction) => reacted(reaction, false),
                    None => (target.to_owned(), EventKind::Delete(Deletion { message: target.into() })),
                }
            }
            _ => return None,
        };
        let root = self.recall(room, &target).await?.root;
        Some(Event::new(id, self.place(room, Some(&target), root.as_deref()), author, kind))
    }

    async fn message(&self, room: Room<'_>, event: &Value, root: Option<String>, author: Author, me: &UserId) -> Event {
        let (id, content) = (event.string("event_id"), &event["content"]);
        let mut message = decode::message(id, event.string("type"), content, me);
        let root = match (root, replied_to(content)) {
            // A client without threads goes on with one by replying to a message in it.
            (None, Some(earlier)) => self.recall(room, earlier).await.and_then(|earlier| earlier.root),
            (root, _) => root,
        };
        // No thread can start from an event that has a relation of its own.
        let can_be_root = content[RELATION]["rel_type"].is_null();
        let mut thread = self.place(room, Some(id).filter(|_| can_be_root), root.as_deref());
        message.starts_thread = thread.id.topic.as_deref() == Some(id);
        if root.is_some() {
            thread = thread.with_route(LATEST, id);
        }
        if let Some(earlier) = replied_to(content) {
            thread = thread.with_route(QUOTE, earlier);
        }
        Event::new(id, thread, author, EventKind::Message(message))
    }

    /// Gives an author the name that they have in this room.
    pub(crate) async fn name(&self, room: &str, author: &mut Author) {
        let ask = || async {
            let member = read(self.server.get(&["rooms", room, "state", "m.room.member", &author.id])).await?;
            Ok(member.string("displayname").to_owned())
        };
        let name = self.names.briefly(&(room.to_owned(), author.id.to_string()), ask).await;
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            author.name = name;
        }
    }

    /// Adds the message that this one replies to.
    pub(crate) async fn quote(&self, event: &mut Event) {
        if let (EventKind::Message(message), Some(earlier)) = (&mut event.kind, event.thread.route(QUOTE))
            && let (Ok(earlier), Ok(account)) =
                (briefly(self.fetch(&event.thread.id.room, earlier)).await, self.live.get())
            && decode::is_message(&earlier)
        {
            message.quote = Some(decode::current(&earlier, &account.me).text).filter(|text| !text.is_empty());
        }
    }
}

fn reacted((message, emoji): (String, String), added: bool) -> (String, EventKind) {
    (message.clone(), EventKind::Reaction(Reaction { message: message.into(), emoji, added }))
}
