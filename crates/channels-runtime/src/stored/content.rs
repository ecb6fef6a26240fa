//! The text and the files in what is stored, for those who show, export or erase it.

use channels_core::adapter::transcript::Item;
use channels_core::admin::FileInfo;
use channels_core::state::{ConversationKey, Log, RecordKey};
use channels_core::{AttachmentSource, EventKind};

use super::{Body, Errand, Inbound, Input, Op, Outgoing, Place, Remembered, StoredLine, decode, record_of, space};

/// A file whose bytes are a record.
pub type StoredFile = (RecordKey, FileInfo);

fn file(record: RecordKey, name: &str, mime_type: &str) -> StoredFile {
    (record, FileInfo { name: name.to_owned(), mime_type: mime_type.to_owned() })
}

impl Body {
    fn file(&self, key: &ConversationKey) -> Option<StoredFile> {
        let Self::File { id, name, mime_type } = self else { return None };
        Some(file(record_of(key, space::FILE, id), name, mime_type))
    }
}

impl Outgoing {
    pub fn errand(&self) -> Option<&Errand> {
        if let Op::Write(write) = &self.op { write.errand.as_deref() } else { None }
    }

    pub fn body(&self) -> Option<&Body> {
        if let Op::Write(write) = &self.op { Some(&write.body) } else { None }
    }
}

impl Inbound {
    pub fn texts(&self) -> Vec<String> {
        match &self.input {
            Input::Event(EventKind::Message(message) | EventKind::Edit(message)) => vec![message.text.clone()],
            Input::Event(EventKind::Command(command)) => {
                vec![format!("/{} {}", command.name, command.text).trim_end().to_owned()]
            }
            Input::Post(body) => vec![body.in_words()],
            Input::Wake(prompt) | Input::Scheduled { prompt, .. } => vec![prompt.clone()],
            Input::Staff(note) => Vec::from_iter(note.body().map(Body::in_words)),
            Input::Resend(sends) => sends.iter().filter_map(Outgoing::body).map(Body::in_words).collect(),
            _ => Vec::new(),
        }
    }

    pub fn files(&self, key: &ConversationKey) -> Vec<StoredFile> {
        match &self.input {
            Input::Event(EventKind::Message(message) | EventKind::Edit(message)) => {
                let uploads = message.attachments.iter().filter_map(|attachment| {
                    let AttachmentSource::Stored(id) = &attachment.source else { return None };
                    Some(file(record_of(key, space::UPLOAD, id), &attachment.name, &attachment.mime_type))
                });
                uploads.collect()
            }
            Input::Post(body) => Vec::from_iter(body.file(key)),
            Input::Staff(note) => Vec::from_iter(note.body().and_then(|body| body.file(key))),
            Input::Resend(sends) => sends.iter().filter_map(|send| send.body()?.file(key)).collect(),
            _ => Vec::new(),
        }
    }
}

/// The files that an entry of a log names.
pub fn files_in(key: &ConversationKey, log: Log, payload: &[u8]) -> Vec<StoredFile> {
    let files = match log {
        Log::Inbox => decode(payload).map(|event: Inbound| event.files(key)),
        Log::Outbox => {
            decode(payload).map(|send: Outgoing| Vec::from_iter(send.body().and_then(|body| body.file(key))))
        }
        Log::Memory => decode(payload).map(|entry: Remembered| {
            let files = entry.files.iter().filter_map(|kept| {
                let Place::Stored { record, .. } = &kept.place else { return None };
                Some(file(RecordKey::new(space::FILE, record), &kept.name, &kept.mime_type))
            });
            files.collect()
        }),
        Log::Transcript => decode(payload).map(|line: StoredLine| match line.item {
            Item::File { id, name, mime_type } => vec![file(record_of(key, space::FILE, &id), &name, &mime_type)],
            _ => Vec::new(),
        }),
    };
    files.unwrap_or_default()
}
