//! What the fake holds.

use std::collections::HashMap;
use std::time::Duration;

use channels_core::Timestamp;
use serde_json::{Value, json};

use super::{App, BOT, MACHINE, Person};

/// Where something is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// An issue.
    Issue,
    /// A pull request.
    Pull,
    /// A discussion.
    Discussion,
    /// A comment on the issue or pull request with this number.
    Comment(u64),
    /// The summary of a review of this pull request.
    Review(u64),
    /// A comment on this pull request's diff, perhaps in reply to the one with this id.
    Diff(u64, Option<u64>),
    /// A comment in this discussion, perhaps in reply to the one with this id.
    Talk(u64, Option<u64>),
}

/// Something that was written.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its id. For an issue, a pull request or a discussion, also its number.
    pub id: u64,
    /// Where it is.
    pub place: Place,
    /// Who wrote it.
    pub by: Person,
    /// Its Markdown.
    pub body: String,
    /// When it was written.
    pub at: Timestamp,
}

/// A reaction.
#[derive(Clone, Debug)]
pub struct Reaction {
    /// Its id.
    pub id: u64,
    /// The id of the entry that it is on.
    pub on: u64,
    /// Whose it is.
    pub by: Person,
    /// Its name in the REST API.
    pub content: String,
}

/// A request that came.
#[derive(Clone, Debug)]
pub struct Call {
    /// The method and the path, as in `GET /repos/acme/app/issues/1`, or the name of a GraphQL operation.
    pub name: String,
    /// Its JSON.
    pub body: Value,
    /// The token that came with it.
    pub token: Option<String>,
}

/// What goes wrong with one call.
#[derive(Clone, Debug)]
pub enum Fault {
    /// It has no effect, and gets this status, these headers and this body.
    Answer(u16, Vec<(&'static str, String)>, Value),
    /// It has its effect, and the connection breaks.
    ResetAfterEffect,
    /// It has its effect, and is never answered.
    HangAfterEffect,
    /// Nothing, so that a later fault meets a later call.
    Pass,
}

impl Fault {
    /// A refusal with this message.
    pub fn status(status: u16, message: &str) -> Self {
        Self::Answer(status, Vec::new(), json!({ "message": message }))
    }

    /// Adds a header to a refusal.
    #[must_use]
    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        if let Self::Answer(_, headers, _) = &mut self {
            headers.push((name, value.to_string()));
        }
        self
    }
}

/// The fake's state.
#[derive(Debug)]
#[non_exhaustive]
pub struct World {
    /// Where it listens.
    pub origin: String,
    /// The App's settings.
    pub app: App,
    /// The repository's name. Any earlier one redirects.
    pub repository: String,
    /// All that is written, oldest first.
    pub entries: Vec<Entry>,
    /// All reactions.
    pub reactions: Vec<Reaction>,
    /// Every request so far.
    pub calls: Vec<Call>,
    /// Uploads, by the last part of their link, each with its extension and bytes. They are private: only a signed
    /// link leads to one.
    pub assets: HashMap<String, (String, Vec<u8>)>,
    /// The numbers that are locked.
    pub locked: Vec<u64>,
    /// The permissions that the App lacks, such as `issues`.
    pub withheld: Vec<&'static str>,
    /// How long the next installation token lasts.
    pub token_lifetime: Duration,
    /// The installation tokens that were given, and when each ends. Remove one to revoke it.
    pub tokens: HashMap<String, Timestamp>,
    pub(super) faults: Vec<(String, Fault)>,
    last_id: u64,
}

pub(super) fn time(at: Timestamp) -> String {
    jiff::Timestamp::from_second((at.0 / 1000).cast_signed()).unwrap_or_default().to_string()
}

impl World {
    pub(super) fn new(origin: String) -> Self {
        Self {
            origin,
            app: App::default(),
            repository: "acme/app".to_owned(),
            entries: Vec::new(),
            reactions: Vec::new(),
            calls: Vec::new(),
            assets: HashMap::new(),
            locked: Vec::new(),
            withheld: Vec::new(),
            token_lifetime: Duration::from_secs(3600),
            tokens: HashMap::new(),
            faults: Vec::new(),
            last_id: 0,
        }
    }

    pub(super) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Someone writes. Nothing is delivered.
    pub fn write(&mut self, by: Person, place: Place, body: &str) -> Entry {
        let entry = Entry { id: self.next_id(), place, by, body: body.to_owned(), at: Timestamp::now() };
        self.entries.push(entry.clone());
        entry
    }

    /// The entry with this id.
    pub fn entry(&self, id: u64) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.id == id)
    }

    /// What the bot has written, as the App or as [`MACHINE`].
    pub fn replies(&self) -> Vec<Entry> {
        self.entries.iter().filter(|entry| [BOT, MACHINE].contains(&entry.by)).cloned().collect()
    }

    /// How many calls had this method, or any if it is empty, and a name that ends so.
    pub fn count(&self, method: &str, ending: &str) -> usize {
        self.calls.iter().filter(|call| call.name.starts_with(method) && call.name.ends_with(ending)).count()
    }

    /// Has the next call whose name is this, with one `*` for anything, go wrong: `POST */comments`.
    pub fn inject(&mut self, name: &str, fault: Fault) {
        self.faults.push((name.to_owned(), fault));
    }

    /// Adds a reaction unless it is there, and gives its id.
    pub fn react(&mut self, by: Person, on: u64, content: &str) -> u64 {
        let same = self.reactions.iter().find(|known| (known.by, known.on, &*known.content) == (by, on, content));
        same.map(|known| known.id).unwrap_or_else(|| {
            let id = self.next_id();
            self.reactions.push(Reaction { id, on, by, content: content.to_owned() });
            id
        })
    }

    /// Why GitHub would not take this as a comment.
    pub(super) fn check_body(body: &Value) -> Result<&str, &'static str> {
        match body.as_str() {
            Some(text) if text.chars().count() > 65_536 => Err("Body is too long (maximum is 65536 characters)"),
            Some(text) if !text.trim().is_empty() => Ok(text),
            _ => Err("Body cannot be blank"),
        }
    }

    /// Gives one of `by`'s own entries a new body, or deletes it. Says whether it was theirs.
    pub(super) fn change(&mut self, by: Person, id: u64, body: Option<&str>) -> bool {
        let Some(at) = self.entries.iter().position(|entry| entry.id == id && entry.by == by) else { return false };
        match body {
            Some(body) => body.clone_into(&mut self.entries[at].body),
            None => drop(self.entries.remove(at)),
        }
        true
    }
}

impl Entry {
    /// Its text, less a hidden comment at the end.
    pub fn visible(&self) -> &str {
        self.body.rsplit_once("\n\n<!--").filter(|_| self.body.ends_with("-->")).map_or(&self.body, |(text, _)| text)
    }

    /// The number of the issue, pull request or discussion that it is, or is in.
    pub fn number(&self) -> u64 {
        match self.place {
            Place::Issue | Place::Pull | Place::Discussion => self.id,
            Place::Comment(number) | Place::Review(number) | Place::Diff(number, _) | Place::Talk(number, _) => number,
        }
    }

    /// As REST and webhooks have it.
    pub(super) fn json(&self) -> Value {
        let mut json = json!({
            "id": self.id, "node_id": format!("N_{}", self.id), "body": self.body, "user": self.by.json(),
            "author_association": self.by.association, "created_at": time(self.at), "updated_at": time(self.at),
        });
        match self.place {
            Place::Issue | Place::Pull | Place::Discussion => {
                // Calls take the number, so the id must not do in its place.
                (json["id"], json["number"], json["title"]) =
                    (json!(self.id + 9_000_000), json!(self.id), json!("Crash"));
                if self.place == Place::Pull {
                    json["pull_request"] = json!({});
                }
            }
            Place::Comment(_) => {}
            Place::Review(_) => json["state"] = json!("changes_requested"),
            Place::Diff(_, root) => {
                (json["path"], json["line"], json["in_reply_to_id"]) = (json!("src/main.rs"), json!(2), json!(root));
                json["diff_hunk"] = json!("@@ -1,2 +1,2 @@\n fn main() {\n-    old();\n+    new();");
            }
            Place::Talk(_, parent) => json["parent_id"] = json!(parent),
        }
        json
    }
}
