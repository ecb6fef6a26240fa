//! What takes a look-up once an event is stored: people's names, a file's details, a message's thread.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use channels_adapter_kit::lookups::{Lookups, briefly};
use channels_core::adapter::PlatformResult;
use channels_core::{AttachmentSource, Author, Event, EventKind, InstallId, Message};
use futures_util::future::join_all;

use crate::decode::{Fields, attachment};
use crate::{Slack, thread};

const KEEP: Duration = Duration::from_secs(3600);
/// The most people looked up for one event or one page of history. `users.info` allows 100 calls a minute.
const MAX_PEOPLE: usize = 25;

#[derive(Default)]
pub(crate) struct Person {
    name: Option<String>,
    locale: Option<String>,
}

pub(crate) type Names = Lookups<(InstallId, String), Arc<Person>>;

pub(crate) fn cache() -> Names {
    Lookups::new(KEEP)
}

/// The id and the rest, if `text` is what follows the `<@` of a mention.
fn mentioned(text: &str) -> Option<(&str, &str)> {
    let (id, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric())?);
    Some((id, rest.strip_prefix('>')?)).filter(|_| id.starts_with(['U', 'W']))
}

impl Slack {
    pub(crate) async fn look_up(&self, event: &mut Event) -> PlatformResult<()> {
        let install = &event.thread.id.install;
        let text = match &mut event.kind {
            EventKind::Message(message) | EventKind::Edit(message) => {
                self.complete_files(install, message).await;
                &mut message.text
            }
            EventKind::Command(command) => &mut command.text,
            _ => &mut String::new(),
        };
        self.name(install, vec![(&mut event.author, text)]).await;
        if let EventKind::Reaction(reaction) = &event.kind
            && thread::root(&event.thread).is_none_or(|root| root == &*reaction.message)
        {
            // It may be a reply that this process never saw.
            let arguments = [("channel", &*event.thread.id.room), ("ts", &reaction.message), ("limit", "1")];
            let found = self.query(install, "conversations.replies", &arguments).await?;
            let root = found["messages"][0].given("thread_ts").filter(|&root| root != &*reaction.message);
            event.thread.route.extend(root.map(|root| (thread::ROOT.to_owned(), root.to_owned())));
        }
        Ok(())
    }

    /// Names these authors, and the people whom their texts mention.
    pub(crate) async fn name(&self, install: &InstallId, written: Vec<(&mut Author, &mut String)>) {
        let authors = written.iter().filter(|(author, _)| author.name == *author.id).map(|(author, _)| &*author.id);
        let mentions = written.iter().flat_map(|(_, text)| text.split("<@").skip(1).filter_map(mentioned));
        let mut ids = BTreeSet::new();
        let wanted =
            authors.chain(mentions.map(|(id, _)| id)).filter(|id| id.starts_with(['U', 'W']) && ids.insert(*id));
        let found: Vec<_> = wanted.take(MAX_PEOPLE).map(|id| self.person(install, id.to_owned())).collect();
        let people: HashMap<_, _> = join_all(found).await.into_iter().collect();
        for (author, text) in written {
            if let Some(person) = people.get(&*author.id) {
                author.name = person.name.clone().unwrap_or_else(|| author.name.clone());
                author.locale.clone_from(&person.locale);
            }
            if let Some((first, rest)) = text.split_once("<@") {
                let pieces = rest.split("<@").flat_map(|piece| match mentioned(piece) {
                    Some((id, rest)) => ["@", people.get(id).and_then(|one| one.name.as_deref()).unwrap_or(id), rest],
                    None => ["<@", piece, ""],
                });
                *text = [first].into_iter().chain(pieces).collect();
            }
        }
    }

    async fn person(&self, install: &InstallId, id: String) -> (String, Arc<Person>) {
        let key = (install.clone(), id);
        let ask = || async {
            let found = self.query(install, "users.info", &[("user", &key.1), ("include_locale", "true")]).await?;
            let (user, profile) = (&found["user"], &found["user"]["profile"]);
            let name = profile.given("display_name").or(profile.given("real_name")).or(user.given("name"));
            Ok(Arc::new(Person { name: name.map(str::to_owned), locale: user.given("locale").map(str::to_owned) }))
        };
        let person = self.names.briefly(&key, ask).await.unwrap_or_default();
        (key.1, person)
    }

    /// Fills in the files of which Slack sent only the id.
    pub(crate) async fn complete_files(&self, install: &InstallId, message: &mut Message) {
        for file in &mut message.attachments {
            if let AttachmentSource::Handle(id) = &file.source
                && !id.contains(':')
                && let Ok(found) =
                    briefly(async { Ok(self.query(install, "files.info", &[("file", id)]).await?) }).await
                && let Some(whole) = attachment(&found["file"])
            {
                *file = whole;
            }
        }
    }
}
