//! Carries a message's files to another conversation.

use std::time::Duration;

use channels_core::{Address, Author, Bytes, Message};
use tokio::time::Instant;

use crate::Phrase;
use crate::conversation::{Conversation, Ledger};
use crate::present::Scene;
use crate::run::{download, label};
use crate::stored::{self, Body, space};

/// A turn waits no longer than this for all of its files.
const PATIENCE: Duration = Duration::from_secs(60);
/// The most files of one turn that are carried. The others are named.
const MOST_FILES: usize = 10;

/// Something to post, with the bytes that its record will hold if it is a file.
pub struct Parcel {
    body: Body,
    bytes: Option<Bytes>,
}

/// The messages' texts, each as `text` makes it, and their files.
pub async fn pack(scene: &Scene, messages: &[&Message], text: impl Fn(&Message) -> Body) -> Vec<Parcel> {
    let (deadline, most) = (Instant::now() + PATIENCE, scene.conversation.agent().settings.max_attachment_bytes);
    let (mut parcels, mut files) = (Vec::new(), 0);
    for message in messages {
        if !message.text.trim().is_empty() {
            parcels.push(Parcel { body: text(message), bytes: None });
        }
        for file in &message.attachments {
            files += 1;
            let mut bytes = None;
            if files <= MOST_FILES && file.size.is_none_or(|size| size <= most) {
                bytes = download(scene, file, most, deadline).await.ok().filter(|bytes| bytes.len() as u64 <= most);
            }
            let body = match bytes {
                Some(_) => {
                    Body::File { id: stored::unique(), name: file.name.clone(), mime_type: file.mime_type.clone() }
                }
                None => Body::Plain(scene.conversation.say_to_staff(Phrase::FileNotSent, &[("name", &file.name)])),
            };
            parcels.push(Parcel { body, bytes });
        }
    }
    parcels
}

impl Parcel {
    /// Stores its file where the conversation at `to` finds it.
    pub fn hand_to(self, from: &Conversation, ledger: &mut Ledger, to: &Address) -> Body {
        if let (Body::File { id, .. }, Some(bytes)) = (&self.body, self.bytes) {
            // A page keeps showing its files. Elsewhere a send deletes its own, unless it is never made.
            let is_sent = from.shared.channel_of(&to.agent, &to.channel).is_ok_and(|channel| !channel.is_tailed());
            let expires = is_sent.then(|| from.now() + from.shared.settings.max_age);
            ledger.put(stored::record_of(&stored::key_at(to), space::FILE, id), bytes, expires, None);
        }
        self.body
    }
}

/// What to call someone in another room.
pub fn name_of(author: &Author) -> String {
    Some(label(&author.name)).filter(|name| !name.is_empty()).unwrap_or_else(|| label(&author.id))
}
